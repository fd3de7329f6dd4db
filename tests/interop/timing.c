/* What yoke.hpp and following a host's stream add to a launch. An empty grid passes every check and
 * runs nothing, so its rows show nanoseconds that the driver's microseconds would hide. */
#include "timing.h"

#include "add.kernel.h"
#include "benchmarks/measure.h"

static yoke_kernel *kernel;
static yoke_launch_config config = {.block = YOKE_DIM(32), .flags = YOKE_LAUNCH_ALLOW_EMPTY};
static float *x;
static yoke_stream *known;
static void *native;

static void launch_on(yoke_stream *stream, size_t count)
{
    config.stream = stream;
    for (size_t i = 0; i < count; i++)
        MUST(yoke_launch(kernel, &config, YOKE_ARGS(x, 1.0F, 1U)));
}

static void from_c(size_t count)
{
    launch_on(known, count);
}

static void from_cpp(size_t count)
{
    config.stream = known;
    launch_from_cpp(kernel, &config, x, count);
}

static void following(size_t count)
{
    launch_on(NULL, count);
}

static yoke_host_hook *hosts_hook;

static void *ask_for_device_too(int *device)
{
    *device = YOKE_CURRENT_DEVICE;
    return hosts_hook(device);
}

static void hook_alone(size_t count)
{
    int device;
    for (size_t i = 0; i < count; i++)
        ask_for_device_too(&device);
}

static void wrapping(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        yoke_stream *wrapped;
        MUST(yoke_stream_wrap(0, native, &wrapped));
        launch_on(wrapped, 1);
        yoke_stream_destroy(wrapped);
    }
}

static void finish(void)
{
    MUST(yoke_device_synchronize(0));
}

static void compare_with_c(const char *work, work_function *ours, double slack)
{
    compare(&(comparison){.work = work,
                          .against = "C, stream given",
                          .yoke = ours,
                          .peer = from_c,
                          .count = config.grid.x ? 500 : 20000,
                          .target = slack > 0 ? 1 : 0,
                          .slack = slack,
                          .tidy = finish,
                          .rounds = 51});
}

/* `unknown_stream` is one of the host's, and not its current one. */
void time_launches(yoke_host_hook *hook, void *unknown_stream)
{
    yoke_module *module;
    MUST(yoke_module_compile(add_kernel, NULL, &module));
    MUST(yoke_module_kernel(module, "add", &kernel));
    yoke_follow_host(hook);
    MUST(yoke_stream_get(0, &known));
    MUST(yoke_alloc(sizeof *x, known, (void **)&x));
    native = unknown_stream;

    config.grid = (yoke_dim)YOKE_DIM(0);
    compare_with_c("Empty launch from C++", from_cpp, 5);
    compare_with_c("Empty launch, following the host", following, 100);
    /* With several GPUs and no guard, the host must also find its device. */
    hosts_hook = hook;
    yoke_follow_host(ask_for_device_too);
    compare_with_c("The same, asking the host for its device too", following, 0);
    compare_with_c("That question alone, without yoke", hook_alone, 0);
    yoke_follow_host(hook);
    config.grid = (yoke_dim)YOKE_DIM(1);
    compare_with_c("Launch from C++", from_cpp, 50);
    compare_with_c("Launch, following the host", following, 100);
    compare_with_c("Launch, wrapping the stream each time", wrapping, 0);

    MUST(yoke_free(x));
    yoke_module_destroy(module);
}
