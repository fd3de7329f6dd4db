/* Forks, exits and unloading, on each vendor's face. */
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

#include "drivers/suite/fixture.h"

static sem_t arrived, may_go_on;

static void pause_here(void)
{
    sem_post(&arrived);
    sem_wait(&may_go_on);
}

static void prepare_pause(void)
{
    sem_init(&arrived, 0, 0);
    sem_init(&may_go_on, 0, 0);
}

static yoke_stream *stream;
static yoke_event *event;
static unsigned *words;

static void make_things(void)
{
    kernels_compile();
    stream = new_stream(1);
    words = new_words(1, stream);
    assert_ok(launch_on(stream, kernels.add, words, 1));
    event = recorded_event(stream);
}

static void destroy_things(void)
{
    yoke_event_destroy(event);
    yoke_module_destroy(kernels.module);
    yoke_stream_destroy(stream);
}

/* ---- Forks. The faces abort if a child calls them. ---- */

/* Skips the exit handlers, where a leak checker would miss the parent's other threads. */
static void expect_a_refusal_to_start(void)
{
    int count;
    assert_fails(YOKE_ERROR_FORKED, "fork", yoke_device_count(&count));
    _exit(0);
}

static void expect_refusals(void)
{
    void *block;
    assert_fails(YOKE_ERROR_FORKED, "fork", yoke_alloc(1, stream, &block));
    assert_fails(YOKE_ERROR_FORKED, "fork", launch_on(stream, kernels.add, words, 1));
    assert_fails(YOKE_ERROR_FORKED, "fork", yoke_event_synchronize(event));
    assert_fails(YOKE_ERROR_FORKED, "fork", yoke_free(words));
    destroy_things();
    expect_a_refusal_to_start();
}

static void fork_while_paused_in(const char *call, thread_body *body, void (*child)(void))
{
    test_thread thread;
    prepare_pause();
    sim_intercept(gpu(), call, pause_here);
    thread_start(&thread, body, 0, NULL);
    sem_wait(&arrived);
    assert_child_ends_silently(child);
    sem_post(&may_go_on);
    assert_true(thread_join(&thread));
}

static void launch_in_a_batch(int index, void *context)
{
    (void)index, (void)context;
    require_ok(yoke_batch_begin(stream));
    require_ok(launch_on(stream, kernels.add, words, 1));
    require_ok(yoke_batch_end(stream));
}

TEST(a_child_is_refused_at_once_though_a_parent_thread_is_inside_a_launch)
{
    make_things();
    fork_while_paused_in("*LaunchKernel*", launch_in_a_batch, expect_refusals);
    assert_words(words, 3, stream);
}

static void start_yoke(int index, void *context)
{
    (void)index, (void)context;
    int count;
    require_ok(yoke_device_count(&count));
}

TEST(a_child_is_refused_at_once_though_a_parent_thread_is_starting_the_driver)
{
    fork_while_paused_in("@(cuInit|hipInit|zeDeviceGet)", start_yoke, expect_a_refusal_to_start);
    assert_int_equal(device_count(), 2);
}

/* ---- Exits ---- */

static void release_at_exit(void)
{
    assert_ok(yoke_free(words));
    destroy_things();
    assert_ok(yoke_device_synchronize(1));
    assert_ok(yoke_memory_trim(1));
    assert_int_equal(sim_count_live(gpu(), SIM_MODULE), 0);
}

/* Registered first, the handler runs after those of every library that yoke loads. */
static void exit_with_work_in_flight(void)
{
    atexit(release_at_exit);
    make_things();
}

TEST(releasing_from_an_exit_handler_is_silent)
{
    assert_child_ends_silently(exit_with_work_in_flight);
}

#define SHARED(library, name) (__extension__(__typeof__(name) *) dlsym(library, #name))

static void use_and_outlive(int index, void *library)
{
    (void)index;
    yoke_stream *own;
    void *block;
    require_ok(SHARED(library, yoke_stream_create)(1, 0, &own));
    require_ok(SHARED(library, yoke_stream_exchange)(own, NULL));
    require_ok(SHARED(library, yoke_alloc)(1, own, &block));
    require(SHARED(library, yoke_free)(&block) == YOKE_ERROR_INVALID_ARGUMENT);
    SHARED(library, yoke_stream_destroy)(own);
    pause_here();
}

static void close_yoke_under_a_thread(void)
{
    test_thread thread;
    void *library = dlopen(SHARED_YOKE, RTLD_NOW);
    assert_non_null(library);
    prepare_pause();
    thread_start(&thread, use_and_outlive, 0, library);
    sem_wait(&arrived);
    assert_int_equal(dlclose(library), 0);
    sem_post(&may_go_on);
    assert_true(thread_join(&thread));
}

TEST(a_thread_that_used_yoke_may_end_after_dlclose)
{
    skip_unless(strstr(SHARED_YOKE, ".so"), "only the static library is built");
    assert_child_ends_silently(close_yoke_under_a_thread);
}

/* ---- Compilers ---- */

static int image_file;

static void compile_ahead_of_time(void)
{
    const char *target = BY_VENDOR("sm_90", "gfx90a", "spirv");
    yoke_image_set *set;
    const void *start;
    size_t bytes;
    assert_ok(yoke_image_set_build(kernel_source(), NULL, &target, 1, 0, &set));
    assert_ok(yoke_image_set_bytes(set, &start, &bytes));
    assert_int_equal(write(image_file, start, bytes), bytes);
    yoke_image_set_destroy(set);
}

TEST(precompiled_kernels_load_no_compiler)
{
    image_file = memfd_create("image", 0);
    assert_child_ends_silently(compile_ahead_of_time);
    size_t bytes = (size_t)lseek(image_file, 0, SEEK_END);
    const void *image = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, image_file, 0);
    assert_ok(yoke_module_load(image, bytes, &kernels.module));
    assert_ok(kernels_find(&kernels));
    words = new_words(2, NULL);
    assert_ok(launch_on(NULL, kernels.scale, words, 3));
    assert_words(words, 6, NULL);
    assert_false(has_opened("rtc") || has_opened("ocloc"));
}

SUITE_GROUP(
    process, NULL, NULL,
    cmocka_unit_test(a_child_is_refused_at_once_though_a_parent_thread_is_inside_a_launch),
    cmocka_unit_test(a_child_is_refused_at_once_though_a_parent_thread_is_starting_the_driver),
    cmocka_unit_test(releasing_from_an_exit_handler_is_silent),
    cmocka_unit_test(a_thread_that_used_yoke_may_end_after_dlclose),
    cmocka_unit_test(precompiled_kernels_load_no_compiler))
