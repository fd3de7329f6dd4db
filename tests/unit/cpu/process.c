/* Start, fork and exit. Each case runs in a child, since this process never starts yoke. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"

static const char source[] = "YOKE_KERNEL void add(YOKE_GLOBAL float *x) {\n"
                             "    YOKE_SHARED float scratch[YOKE_BLOCK_SCRATCH];\n"
                             "    x[0] = yoke_block_sum(x[1], scratch);\n"
                             "}";

#define require(...) ((__VA_ARGS__) ? (void)0 : give_up(#__VA_ARGS__))

static void give_up(const char *what)
{
    fprintf(stderr, "not true: %s\n  last error: %s\n", what, yoke_last_error()->message);
    _exit(1);
}

static int status_of_child(void (*body)(void))
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

static void start_alone(void)
{
    int count;
    require(yoke_device_count(&count) == YOKE_OK && count == 3);
    require(strstr(yoke_library_path(0), "libpocl") && !yoke_library_path(1));
    require(!dlopen("libigdrcl.so", RTLD_NOW | RTLD_NOLOAD));
    require(!dlopen("libnvidia-opencl.so.1", RTLD_NOW | RTLD_NOLOAD));
}

TEST(starting_loads_no_gpu_vendors_opencl)
{
    assert_int_equal(status_of_child(start_alone), 0);
}

static void start_with_too_many_devices(void)
{
    const char *name;
    setenv("YOKE_CPU_DEVICES", "65", 1);
    require(yoke_accelerator(&name) == YOKE_ERROR_INVALID_ARGUMENT);
    require(strstr(yoke_last_error()->message, "YOKE_CPU_DEVICES"));
}

TEST(a_device_count_out_of_range_names_the_variable)
{
    assert_int_equal(status_of_child(start_with_too_many_devices), 0);
}

static yoke_status compile_ahead(void)
{
    yoke_image_set *set;
    yoke_status status = yoke_image_set_build(source, NULL, (const char *[]){"cpu"}, 1, 0, &set);
    yoke_image_set_destroy(set);
    return status;
}

static void compile_in_a_fork(void)
{
    require(compile_ahead() == YOKE_ERROR_FORKED);
    _exit(0);
}

static void compile_then_fork(void)
{
    require(compile_ahead() == YOKE_OK);
    require(status_of_child(compile_in_a_fork) == 0);
}

TEST(a_child_forked_after_compiling_is_told_so)
{
    assert_int_equal(status_of_child(compile_then_fork), 0);
}

static yoke_module *module;
static yoke_kernel *add;
static void *memory;

static yoke_status launch(unsigned threads)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(threads)};
    return yoke_launch(add, &config, YOKE_ARGS(memory));
}

static void release_everything(void)
{
    require(launch(1) == YOKE_ERROR_DRIVER && strstr(yoke_last_error()->message, "exiting"));
    yoke_module_destroy(module);
    require(yoke_free(memory) == YOKE_OK && yoke_memory_trim(0) == YOKE_OK);
}

static void exit_while_compiling(void)
{
    atexit(release_everything);
    /* Each new block shape is then compiled, whatever earlier runs have left. */
    setenv("POCL_KERNEL_CACHE", "0", 1);
    require(yoke_module_compile(source, NULL, &module) == YOKE_OK);
    require(yoke_module_kernel(module, "add", &add) == YOKE_OK);
    require(yoke_alloc(64, NULL, &memory) == YOKE_OK);
    require(launch(2) == YOKE_OK && yoke_stream_synchronize(NULL) == YOKE_OK);
    require(launch(3) == YOKE_OK && launch(4) == YOKE_OK);
}

TEST(exit_outlasts_launches_in_flight_and_its_handlers_can_release)
{
    assert_int_equal(status_of_child(exit_while_compiling), 0);
}

static void compile_beside_handlers(void)
{
    signal(SIGINT, _exit);
    signal(SIGTERM, SIG_DFL);
    signal(SIGUSR1, SIG_IGN);
    require(yoke_module_compile(source, NULL, &module) == YOKE_OK);
    require(signal(SIGINT, SIG_DFL) == _exit);
    require(signal(SIGTERM, SIG_DFL) == SIG_DFL);
    require(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
    yoke_module_destroy(module);
}

TEST(the_hosts_signal_handlers_stay)
{
    assert_int_equal(status_of_child(compile_beside_handlers), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(starting_loads_no_gpu_vendors_opencl),
        cmocka_unit_test(a_device_count_out_of_range_names_the_variable),
        cmocka_unit_test(the_hosts_signal_handlers_stay),
        cmocka_unit_test(a_child_forked_after_compiling_is_told_so),
        cmocka_unit_test(exit_outlasts_launches_in_flight_and_its_handlers_can_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
