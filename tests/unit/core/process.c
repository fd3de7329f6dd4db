/* Being a good guest: forks, exit handlers, unloading, and silence. */
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "unit/core/fixture.h"

static struct {
    yoke_stream *stream;
    yoke_event *event;
    yoke_graph *graph;
    yoke_prepared *prepared;
    unsigned *word;
    yoke_guard guard;
} made;

static void make_things(void)
{
    start_stepped(WITH_EVERYTHING);
    made.stream = new_stream(1);
    made.word = new_block(sizeof *made.word, made.stream);
    made.event = recorded_event(made.stream);
    yoke_launch_config config = on(made.stream);
    assert_ok(yoke_prepared_create(kernels.add, &config, &made.prepared));
    assert_ok(yoke_graph_begin(made.stream));
    assert_ok(add_one(made.word, made.stream));
    assert_ok(yoke_graph_end(made.stream, &made.graph));
    assert_ok(yoke_guard_stream(&made.guard, made.stream));
    assert_ok(yoke_batch_begin(NULL));
    assert_ok(add_one(made.word, NULL));
}

static void destroy_things(void)
{
    yoke_guard_leave(&made.guard);
    yoke_graph_destroy(made.graph);
    yoke_prepared_destroy(made.prepared);
    yoke_event_destroy(made.event);
    yoke_stream_destroy(made.stream);
    yoke_module_destroy(kernels.module);
}

/* The child leaves by _exit, since it has lost the threads that a sanitizer knows of. */
static void assert_in_forked_child(bool (*check)(void))
{
    int wait_status;
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        _exit(!check());
    }
    assert_int_equal(waitpid(child, &wait_status, 0), child);
    assert_int_equal(wait_status, 0);
}

static bool cannot_start(void)
{
    int count;
    return yoke_device_count(&count) == YOKE_ERROR_FORKED &&
           yoke_accelerator_prefer("auto") == YOKE_ERROR_FORKED &&
           strstr(yoke_last_error()->message, "fork");
}

static bool refuses_everything(void)
{
    long calls = stepped_calls(ANY_SLOT);
    yoke_guard guard;
    void *pointer;
    yoke_status statuses[] = {
        add_one(made.word, made.stream),     yoke_alloc(1, made.stream, &pointer),
        yoke_alloc_pinned(1, &pointer),      yoke_free(made.word),
        yoke_guard_device(&guard, 0),        yoke_guard_stream(&guard, made.stream),
        yoke_batch_flush(made.stream),       yoke_batch_end(made.stream),
        yoke_event_synchronize(made.event),  yoke_stream_synchronize(NULL),
        yoke_graph_launch(made.graph, NULL), yoke_memory_trim(1),
    };
    destroy_things();
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (statuses[i] != YOKE_ERROR_FORKED)
            return false;
    return cannot_start() && stepped_calls(ANY_SLOT) == calls;
}

static void flush(__attribute__((unused)) int index, void *stream)
{
    require_ok(yoke_batch_flush(stream));
}

TEST(a_forked_child_is_refused_at_once_though_a_lock_was_held_and_the_parent_goes_on)
{
    test_thread flusher;
    make_things();
    stepped_pause(SLOT_LAUNCH);
    thread_start(&flusher, flush, 0, made.stream);
    stepped_await_pause();
    assert_in_forked_child(refuses_everything);
    stepped_resume();
    assert_true(thread_join(&flusher));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(*made.word, 1);
}

static void start(__attribute__((unused)) int index, __attribute__((unused)) void *none)
{
    require_ok(yoke_device_set(0));
}

TEST(a_child_forked_while_yoke_starts_is_refused_at_once)
{
    test_thread starter;
    register_stepped(0);
    stepped_pause(SLOT_DESCRIBE);
    thread_start(&starter, start, 0, NULL);
    stepped_await_pause();
    assert_in_forked_child(cannot_start);
    stepped_resume();
    assert_true(thread_join(&starter));
}

static bool can_start(void)
{
    return yoke_device_set(1) == YOKE_OK;
}

TEST(a_child_forked_before_the_first_use_of_a_device_can_start)
{
    bool is_accelerator;
    register_stepped(0);
    assert_ok(yoke_accelerator_prefer("auto"));
    assert_ok(yoke_backend_is_accelerator("stepped", &is_accelerator));
    assert_in_forked_child(can_start);
}

static void release_at_exit(void)
{
    destroy_things();
    assert_ok(yoke_free(made.word));
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY) + stepped_alive(KIND_MODULE), 0);
}

/* The handler is older than anything of yoke's, so it runs after all of that. */
static void fail_and_exit(const void *output)
{
    void *pointer;
    dup2(*(const int *)output, STDOUT_FILENO);
    dup2(*(const int *)output, STDERR_FILENO);
    assert_int_equal(atexit(release_at_exit), 0);
    make_things();
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "", yoke_alloc(STEPPED_MEMORY_BYTES, NULL, &pointer));
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "", yoke_device_set(9));
}

TEST(failing_and_releasing_from_an_exit_handler_print_nothing)
{
    int output = memfd_create("output", 0);
    assert_true(output >= 0);
    in_child(fail_and_exit, &output);
    assert_int_equal(lseek(output, 0, SEEK_END), 0);
}

static void destroy_at_thread_end(void *guard)
{
    yoke_guard_leave(guard);
    yoke_stream_destroy(made.stream);
    give_work(NULL);
}

static void end_inside_a_guard(__attribute__((unused)) int index,
                               __attribute__((unused)) void *none)
{
    pthread_key_t later_than_yokes;
    require_ok(yoke_guard_stream(&made.guard, made.stream));
    require(pthread_key_create(&later_than_yokes, destroy_at_thread_end) == 0);
    require(pthread_setspecific(later_than_yokes, &made.guard) == 0);
}

TEST(yoke_can_be_used_from_the_destructors_of_a_thread)
{
    start_stepped(WITH_EVERYTHING);
    made.stream = new_stream(1);
    run_threads(1, end_inside_a_guard, NULL);
    settle();
    assert_int_equal(stepped_calls(SLOT_STREAM_DESTROY), 1);
}

#define LOOK_UP(library, name)                                                                     \
    __typeof__(name) *shared_##name;                                                               \
    memcpy(&shared_##name, &(void *){dlsym(library, #name)}, sizeof shared_##name)

static pthread_barrier_t meeting;

static void use_and_outlive(__attribute__((unused)) int index, void *library)
{
    LOOK_UP(library, yoke_stream_get);
    yoke_stream *stream;
    yoke_status found = shared_yoke_stream_get(0, &stream);
    yoke_status refused = shared_yoke_stream_get(9, &stream);
    pthread_barrier_wait(&meeting);
    pthread_barrier_wait(&meeting);
    require(found == YOKE_OK && refused == YOKE_ERROR_INVALID_DEVICE);
}

TEST(the_shared_library_can_be_closed_before_the_threads_that_used_it_end)
{
    static yoke_backend backend;
    void *library = dlopen(SHARED_YOKE, RTLD_NOW);
    assert_non_null(library);
    LOOK_UP(library, yoke_backend_register);
    backend = stepped_backend(0);
    assert_int_equal(shared_yoke_backend_register(&backend), YOKE_OK);

    test_thread user;
    pthread_barrier_init(&meeting, NULL, 2);
    thread_start(&user, use_and_outlive, 0, library);
    pthread_barrier_wait(&meeting);
    assert_int_equal(dlclose(library), 0);
    pthread_barrier_wait(&meeting);
    assert_true(thread_join(&user));
}

UNIT_GROUP(
    process,
    UNIT_TEST(a_forked_child_is_refused_at_once_though_a_lock_was_held_and_the_parent_goes_on),
    UNIT_TEST(a_child_forked_while_yoke_starts_is_refused_at_once),
    UNIT_TEST(a_child_forked_before_the_first_use_of_a_device_can_start),
    UNIT_TEST(failing_and_releasing_from_an_exit_handler_print_nothing),
    UNIT_TEST(yoke_can_be_used_from_the_destructors_of_a_thread),
    UNIT_TEST(the_shared_library_can_be_closed_before_the_threads_that_used_it_end))
