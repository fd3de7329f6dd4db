/* Life beside a host that calls the driver itself, on a simulated GPU. Built once for each vendor,
 * and makes the host's calls through the backend's own table. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/mman.h>

#include DRIVER_HEADER
#include "drivers/gpu/control.h"
#include "support/check.h"

#ifdef YK_CUDA_DRIVER_H
#define EITHER(cuda, hip) cuda
#else
#define EITHER(cuda, hip) hip
#endif

enum { GLOBAL_MODE = 0, BLOCKING = 0 };

static sim_gpu *gpu;
static yoke_module *module;
static yoke_kernel *add;
static gpu_result (*begin_capture)(gpu_stream, gpu_enum);
static gpu_result (*end_capture)(gpu_stream, gpu_graph *);
static const yoke_backend *backend;

static void find_in_driver(const char *name, void *slot)
{
    yk_library library = {.handle = dlopen(yoke_library_path(0), RTLD_NOW | RTLD_NOLOAD)};
    assert_true(yk_library_symbol(&library, name, slot));
}

static int start(void **state)
{
    extern const yoke_backend EITHER(yk_cuda_backend, yk_hip_backend);
    (void)state;
    backend = &EITHER(yk_cuda_backend, yk_hip_backend);
    gpu = sim_gpu_of(EITHER(SIM_NVIDIA, SIM_AMD));
    assert_ok(yoke_module_compile("YOKE_KERNEL void add(YOKE_GLOBAL int *x, int a) { *x += a; }",
                                  NULL, &module));
    assert_ok(yoke_module_kernel(module, "add", &add));
    assert_ok(yoke_device_set(0));
    find_in_driver(EITHER("cuStreamBeginCapture_v2", "hipStreamBeginCapture"), &begin_capture);
    find_in_driver(EITHER("cuStreamEndCapture", "hipStreamEndCapture"), &end_capture);
    return 0;
}

static yoke_status launch_add(int *x, int a, yoke_stream *stream)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1), .stream = stream};
    return yoke_launch(add, &config, YOKE_ARGS(x, a));
}

static int *new_number(void)
{
    void *number;
    assert_ok(yoke_alloc(sizeof(int), NULL, &number));
    assert_ok(yoke_copy(number, &(int){0}, sizeof(int), NULL));
    assert_ok(yoke_stream_synchronize(NULL));
    return number;
}

static int value_of(const int *number, yoke_stream *stream)
{
    int value;
    assert_ok(yoke_copy(&value, number, sizeof value, stream));
    return value;
}

static gpu_stream new_native_stream(unsigned flags)
{
    gpu_stream native;
    assert_int_equal(driver.stream_create(&native, flags, 0), 0);
    return native;
}

static void on_another_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    void *failed;
    assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
    assert_int_equal(pthread_join(thread, &failed), 0);
    assert_null(failed);
}

TEST(null_and_the_legacy_handle_are_one_stream)
{
    yoke_stream *by_null, *by_handle;
    assert_ok(yoke_stream_wrap(0, NULL, &by_null));
    assert_ok(yoke_stream_wrap(0, (void *)GPU_STREAM_LEGACY, &by_handle));
    assert_ptr_equal(by_null, by_handle);
    yoke_stream_destroy(by_null);
    yoke_stream_destroy(by_handle);
}

typedef struct visit {
    yoke_stream *theirs;
    int *number;
} visit;

static void *use_their_per_thread_stream(void *argument)
{
    const visit *to = argument;
    yoke_stream *own = NULL;
    void *native = &own;
    bool right = yoke_stream_wrap(0, (void *)GPU_STREAM_PER_THREAD, &own) == YOKE_OK &&
                 own != to->theirs && yoke_stream_native(to->theirs, &native) == YOKE_OK &&
                 native == NULL;
    int value = 0;
    right = right && yoke_copy(&value, to->number, sizeof value, to->theirs) == YOKE_OK &&
            value == 5 && launch_add(to->number, 2, to->theirs) == YOKE_OK;
    yoke_stream_destroy(own);
    return right ? NULL : argument;
}

TEST(a_per_thread_stream_stays_its_adopters_and_keeps_its_order_from_other_threads)
{
    visit shared = {.number = new_number()};
    assert_ok(yoke_stream_wrap(0, (void *)GPU_STREAM_PER_THREAD, &shared.theirs));
    assert_ok(launch_add(shared.number, 5, shared.theirs));
    on_another_thread(use_their_per_thread_stream, &shared);
    assert_int_equal(value_of(shared.number, shared.theirs), 7);
    yoke_stream_destroy(shared.theirs);
    assert_ok(yoke_free(shared.number));
}

/* Each of these would break a capture in global mode, were the thread not in relaxed mode. */
static void *keep_house(void *failed)
{
    void *block, *pinned;
    yoke_stream *stream = NULL;
    yoke_event *event = NULL;
    yoke_module *loaded = NULL;
    bool done;
    bool right =
        yoke_stream_create(0, -1, &stream) == YOKE_OK &&
        yoke_alloc(64 << 20, stream, &block) == YOKE_OK &&
        yoke_alloc_pinned(1 << 20, &pinned) == YOKE_OK &&
        yoke_copy(block, &(int){1}, sizeof(int), stream) == YOKE_OK &&
        yoke_event_create(0, &event) == YOKE_OK && yoke_event_record(event, stream) == YOKE_OK &&
        yoke_event_query(event, &done) == YOKE_OK && yoke_event_synchronize(event) == YOKE_OK &&
        yoke_stream_query(stream, &done) == YOKE_OK &&
        yoke_module_compile("YOKE_KERNEL void k(void) {}", NULL, &loaded) == YOKE_OK &&
        yoke_module_preload(loaded, 0) == YOKE_OK && yoke_free(block) == YOKE_OK &&
        yoke_free(pinned) == YOKE_OK && yoke_stream_synchronize(stream) == YOKE_OK;
    yoke_module_destroy(loaded);
    yoke_event_destroy(event);
    yoke_stream_destroy(stream);
    return right && yoke_memory_trim(0) == YOKE_OK ? NULL : failed;
}

TEST(housekeeping_breaks_no_capture_and_leaves_the_threads_mode)
{
    gpu_stream native = new_native_stream(GPU_STREAM_NON_BLOCKING);
    gpu_graph graph;
    assert_int_equal(begin_capture(native, GLOBAL_MODE), 0);
    on_another_thread(keep_house, &graph);
    assert_null(keep_house(&graph));
    gpu_enum mode = GLOBAL_MODE;
    assert_int_equal(driver.capture_mode(&mode), 0);
    assert_int_equal(mode, GLOBAL_MODE);
    assert_int_equal(end_capture(native, &graph), 0);
    assert_int_equal(driver.graph_destroy(graph) | driver.stream_destroy(native), 0);
}

TEST(the_default_stream_is_left_alone_while_a_blocking_stream_is_captured)
{
    gpu_stream native = new_native_stream(BLOCKING);
    gpu_graph graph;
    assert_int_equal(begin_capture(native, GLOBAL_MODE), 0);
    assert_fails(YOKE_ERROR_UNSUPPORTED, "", yoke_stream_synchronize(NULL));
    assert_int_equal(end_capture(native, &graph), 0);
    assert_int_equal(driver.graph_destroy(graph) | driver.stream_destroy(native), 0);
    assert_ok(yoke_stream_synchronize(NULL));
}

static void count_release(void *count)
{
    sem_post(count);
}

TEST(a_capture_releases_what_it_keeps_with_its_graph_and_nothing_that_it_failed_to_keep)
{
    const yoke_guard_table *guard = backend->guard;
    gpu_stream native = new_native_stream(GPU_STREAM_NON_BLOCKING);
    gpu_graph graph;
    void *stream;
    yoke_failure failure;
    static sem_t kept, lost;
    assert_int_equal(sem_init(&kept, 0, 0) | sem_init(&lost, 0, 0), 0);
    assert_int_equal(guard->stream_adopt(0, native, &stream, &failure), YOKE_OK);
    assert_int_equal(begin_capture(native, GLOBAL_MODE), 0);
    assert_int_equal(guard->capture_keep(stream, count_release, &kept, &failure), YOKE_OK);
    sim_fail(gpu, "*GraphRetainUserObject", 1, true);
    assert_int_equal(guard->capture_keep(stream, count_release, &lost, &failure),
                     YOKE_ERROR_OUT_OF_MEMORY);
    assert_non_null(sim_fail_end(gpu));
    assert_int_equal(end_capture(native, &graph), 0);
    assert_int_equal(sem_trywait(&kept), -1);
    assert_int_equal(driver.graph_destroy(graph) | driver.stream_destroy(native), 0);
    assert_int_equal(sem_wait(&kept), 0); /* the driver's thread calls destructors in order */
    assert_int_equal(sem_trywait(&lost), -1);
    guard->stream_destroy(stream);
}

TEST(a_foreign_pointer_passes_once_the_host_has_enabled_peer_access)
{
    gpu_address foreign;
    void *context = NULL;
    assert_ok(yoke_device_set(1));
    assert_int_equal(driver.allocate(&foreign, sizeof(int)), 0);
    assert_ok(yoke_device_native(1, NULL, &context));
    assert_ok(yoke_device_set(0));
    for (int attempt = 0; attempt < 2; attempt++)
        assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0, launch_add((int *)foreign, 1, NULL));
    assert_int_equal(driver.peer_enable(EITHER(context, 1), 0), 0);
    assert_ok(launch_add((int *)foreign, 1, NULL));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(driver.release(foreign), 0);
}

TEST(rows_may_lie_further_apart_than_the_drivers_allow)
{
    const size_t pitch = (size_t)3 << 30;
    char *far = mmap(NULL, pitch + 4096, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(far != MAP_FAILED);
    int *number = new_number();
    far[0] = 1, far[1] = 2, far[pitch] = 3, far[pitch + 1] = 4;
    yoke_backend_copy rows = {number, far, 2, pitch, 2, 2, .to_place = {YOKE_SPACE_DEVICE, 0}};
    void *stream;
    yoke_failure failure;
    assert_int_equal(backend->guard->stream_adopt(0, NULL, &stream, &failure), YOKE_OK);
    assert_int_equal(backend->memory->copy(stream, &rows, &failure), YOKE_OK);
    assert_int_equal(value_of(number, NULL), 0x04030201);
    backend->guard->stream_destroy(stream);
    munmap(far, pitch + 4096);
    assert_ok(yoke_free(number));
}

TEST(a_float_for_an_integer_is_refused_with_or_without_the_drivers_sizes)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    assert_refused(YOKE_RULE_ARGUMENT_KIND, YOKE_KIND_FLOAT, YOKE_KIND_INTEGER,
                   yoke_launch(add, &config, YOKE_ARGS(NULL, 1.0F)));
}

TEST(a_guard_on_the_current_device_switches_nothing)
{
    uint64_t before = sim_count_calls(gpu, EITHER("cuCtxSetCurrent", "hipSetDevice"));
    yoke_guard guard;
    assert_ok(yoke_guard_device(&guard, 0));
    yoke_guard_leave(&guard);
    assert_int_equal(sim_count_calls(gpu, EITHER("cuCtxSetCurrent", "hipSetDevice")), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(null_and_the_legacy_handle_are_one_stream),
        cmocka_unit_test(
            a_per_thread_stream_stays_its_adopters_and_keeps_its_order_from_other_threads),
        cmocka_unit_test(housekeeping_breaks_no_capture_and_leaves_the_threads_mode),
        cmocka_unit_test(the_default_stream_is_left_alone_while_a_blocking_stream_is_captured),
        cmocka_unit_test(
            a_capture_releases_what_it_keeps_with_its_graph_and_nothing_that_it_failed_to_keep),
        cmocka_unit_test(a_foreign_pointer_passes_once_the_host_has_enabled_peer_access),
        cmocka_unit_test(rows_may_lie_further_apart_than_the_drivers_allow),
        cmocka_unit_test(a_float_for_an_integer_is_refused_with_or_without_the_drivers_sizes),
        cmocka_unit_test(a_guard_on_the_current_device_switches_nothing),
    };
    return cmocka_run_group_tests(tests, start, NULL);
}
