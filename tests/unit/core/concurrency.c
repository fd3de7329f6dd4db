/* Many threads at once, and one that is stuck in the driver. */
#include <dirent.h>
#include <sched.h>
#include <unistd.h>

#include "support/stress.h"
#include "unit/core/fixture.h"

static void stress(const void *offers)
{
    start_stepped(*(const unsigned *)offers);
    stress_shared_streams(kernels.add, 80);
    yoke_module_destroy(kernels.module);
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY) + stepped_alive(KIND_MODULE), 0);
    assert_int_equal(stepped_alive(KIND_GRAPH), 0);
    assert_in_range(stepped_alive(KIND_STREAM), 0, STEPPED_DEVICES);
}

TEST(sixteen_threads_share_streams_on_four_devices)
{
    in_child(stress, &(unsigned){WITH_FILL});
    in_child(stress, &(unsigned){WITH_EVERYTHING});
}

/* Passes through every slot that can take long. */
static void use_everything(__attribute__((unused)) int index, void *shared_stream)
{
    yoke_module *module;
    yoke_kernel *add;
    yoke_stream *stream;
    yoke_event *event;
    unsigned *word;
    require_ok(yoke_module_load("stepped", sizeof "stepped", &module));
    require_ok(yoke_module_kernel(module, "add", &add));
    require_ok(yoke_stream_create(0, 0, &stream));
    require_ok(yoke_event_create(0, &event));
    require_ok(yoke_alloc(30 * MIB, shared_stream, (void **)&word));
    yoke_launch_config config = on(shared_stream);
    require_ok(yoke_launch(add, &config, YOKE_ARGS(word, 1, 1)));
    require_ok(yoke_event_record(event, shared_stream));
    require_ok(yoke_event_synchronize(event));
    require_ok(yoke_stream_synchronize(shared_stream));
    require_ok(yoke_free(word));
    yoke_event_destroy(event);
    yoke_stream_destroy(stream);
    yoke_module_destroy(module);
    require_ok(yoke_device_synchronize(0));
}

static void use_everything_and_trim(int index, void *shared_stream)
{
    use_everything(index, shared_stream);
    require_ok(yoke_memory_trim(0));
}

static void work_beside_a_stuck_thread(const void *slot)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *shared_stream = new_stream(0);
    test_thread stuck;
    stepped_pause(*(const stepped_slot *)slot);
    thread_start(&stuck, use_everything_and_trim, 0, shared_stream);
    stepped_await_pause();
    run_threads(1, use_everything, shared_stream);
    stepped_resume();
    assert_true(thread_join(&stuck));
}

/* A lock held across one of these makes the test hang. */
TEST(a_thread_that_loads_frees_or_waits_holds_up_no_other)
{
    static const stepped_slot slots[] = {SLOT_MODULE_LOAD,
                                         SLOT_MODULE_UNLOAD,
                                         SLOT_ALLOCATE,
                                         SLOT_RELEASE,
                                         SLOT_STREAM_CREATE,
                                         SLOT_EVENT_SYNCHRONIZE,
                                         SLOT_STREAM_SYNCHRONIZE,
                                         SLOT_DEVICE_SYNCHRONIZE,
                                         SLOT_LAUNCH};
    for (size_t i = 0; i < COUNT(slots); i++)
        in_child(work_beside_a_stuck_thread, &slots[i]);
}

static void add_on(__attribute__((unused)) int index, void *pair)
{
    require_ok(add_one(((void **)pair)[0], ((void **)pair)[1]));
}

/* The fence of another block is recorded while the launch is on its way to the driver. */
TEST(a_launch_that_races_with_a_fence_still_protects_its_block)
{
    start_stepped(0);
    lane owner = new_lane(0), other = new_lane(0);
    void *used = new_block(30 * MIB, owner.stream), *earlier = new_block(MIB, owner.stream);
    test_thread launcher;
    give_work(other.stream);
    stepped_pause(SLOT_LAUNCH);
    void *pair[] = {used, other.stream};
    thread_start(&launcher, add_on, 0, pair);
    stepped_await_pause();
    assert_ok(yoke_free(earlier));
    collect();
    stepped_run_all();
    collect();
    stepped_resume();
    assert_true(thread_join(&launcher));
    assert_ok(yoke_free(used));
    assert_ptr_not_equal(new_block(30 * MIB, owner.stream), used);
}

static void synchronise_device(__attribute__((unused)) int index,
                               __attribute__((unused)) void *none)
{
    require_ok(yoke_device_synchronize(0));
}

TEST(work_given_while_a_device_is_waited_for_is_not_taken_as_done)
{
    start_stepped(0);
    lane owner = new_lane(1), other = new_lane(0);
    void *block = new_block(30 * MIB, owner.stream);
    test_thread waiter;
    give_work(other.stream);
    stepped_pause(SLOT_EVENT_SYNCHRONIZE);
    thread_start(&waiter, synchronise_device, 0, NULL);
    stepped_await_pause();
    give_work(other.stream);
    stepped_resume();
    assert_true(thread_join(&waiter));
    assert_ok(yoke_free(block));
    assert_ptr_not_equal(new_block(30 * MIB, owner.stream), block);
}

/* `state` is the kernel's letter for it, or empty for any. */
static int copy_threads(const char *state)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300], line[64], wanted[16];
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        snprintf(wanted, sizeof wanted, "(yoke) %s", state);
        FILE *file = fopen(path, "r");
        count += file && fgets(line, sizeof line, file) && strstr(line, wanted);
        if (file)
            fclose(file);
    }
    if (tasks)
        closedir(tasks);
    return count;
}

static int threads_after_a_copy(size_t bytes)
{
    static char host[16 * MIB];
    void *block = new_block(bytes, NULL);
    assert_ok(yoke_copy(block, host, bytes, NULL));
    assert_ok(yoke_free(block));
    return copy_threads("");
}

TEST(copy_threads_start_at_a_large_copy_within_the_limit_and_the_affinity_and_then_sleep)
{
    cpu_set_t allowed, one;
    setenv("YOKE_THREADS", " 0 ", 1);
    start_stepped(0);
    assert_int_equal(threads_after_a_copy(16 * MIB), 0);
    assert_ok(yoke_limit_threads(2));
    assert_int_equal(threads_after_a_copy(64 * KIB), 0);

    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(threads_after_a_copy(16 * MIB), 0);
    assert_int_equal(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    assert_int_equal(threads_after_a_copy(16 * MIB), CPU_COUNT(&allowed) > 1);
    for (int tries = 0; tries < 10000 && copy_threads("S") < copy_threads(""); tries++)
        usleep(1000);
    assert_int_equal(copy_threads("S"), copy_threads(""));
}

UNIT_GROUP(
    concurrency, UNIT_TEST(sixteen_threads_share_streams_on_four_devices),
    UNIT_TEST(a_thread_that_loads_frees_or_waits_holds_up_no_other),
    UNIT_TEST(a_launch_that_races_with_a_fence_still_protects_its_block),
    UNIT_TEST(work_given_while_a_device_is_waited_for_is_not_taken_as_done),
    UNIT_TEST(copy_threads_start_at_a_large_copy_within_the_limit_and_the_affinity_and_then_sleep))
