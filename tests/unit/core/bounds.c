/* What a long-running program must not meet: growth without end, and waits for unrelated work. */
#include "unit/core/fixture.h"

static long bytes_to_record_forks(int rounds, yoke_stream *trunk, yoke_stream *branch)
{
    long before = heap_live_bytes();
    assert_ok(yoke_graph_begin(trunk));
    for (int round = 0; round < rounds; round++) {
        order_streams(trunk, branch);
        give_work(branch);
        order_streams(branch, trunk);
    }
    long bytes = heap_live_bytes() - before;
    assert_ok(yoke_graph_end(trunk, NULL));
    settle();
    return bytes;
}

TEST(a_recording_whose_first_stream_only_forks_and_joins_grows_linearly)
{
    start_stepped(0);
    yoke_stream *trunk = new_stream(0), *branch = new_stream(0);
    long few = bytes_to_record_forks(500, trunk, branch);
    assert_in_range(bytes_to_record_forks(4000, trunk, branch), few, 16 * few);
}

TEST(updates_keep_only_the_modules_that_a_graph_still_names)
{
    enum { MODULES = 20 };
    start_stepped(WITH_CHAINS);
    yoke_graph *graph;
    assert_ok(yoke_graph_begin(NULL));
    give_work(NULL);
    assert_ok(yoke_graph_end(NULL, &graph));
    yoke_launch_config config = on(NULL);
    for (int i = 0; i < MODULES; i++) {
        yoke_module_destroy(kernels.module);
        kernels = load_kernels();
        assert_ok(yoke_graph_update(graph, 0, kernels.note, &config, YOKE_ARGS(1U)));
        assert_ok(yoke_graph_launch(graph, NULL));
    }
    settle();
    assert_int_equal(stepped_calls(SLOT_GRAPH_CREATE), 1);
    assert_int_equal(stepped_alive(KIND_MODULE), 1);
    yoke_graph_destroy(graph);
}

static void trim(__attribute__((unused)) int index, __attribute__((unused)) void *none)
{
    require_ok(yoke_memory_trim(0));
}

/* A wait for the trim's lock makes the test hang. */
TEST(an_allocation_does_not_wait_for_a_device_behind_another_threads_trim)
{
    start_stepped(0);
    lane owner = new_lane(0), other = new_lane(0);
    void *block = new_block(300 * MIB, owner.stream);
    test_thread trimmer;
    give_work(other.stream);
    assert_ok(yoke_free(block));
    stepped_pause(SLOT_EVENT_SYNCHRONIZE);
    thread_start(&trimmer, trim, 0, NULL);
    stepped_await_pause();
    assert_ptr_not_equal(new_block(30 * MIB, owner.stream), block);
    stepped_resume();
    assert_true(thread_join(&trimmer));
}

UNIT_GROUP(bounds, UNIT_TEST(a_recording_whose_first_stream_only_forks_and_joins_grows_linearly),
           UNIT_TEST(updates_keep_only_the_modules_that_a_graph_still_names),
           UNIT_TEST(an_allocation_does_not_wait_for_a_device_behind_another_threads_trim))
