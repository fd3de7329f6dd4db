#include "conformance/graphs/graphs.h"

/* A fill that changes nothing, so that launches and nodes are numbered apart; then +1 and +10. */
static yoke_graph *record_two_additions(unsigned *words)
{
    assert_ok(yoke_graph_begin(NULL));
    if (suite_offers(FILLS))
        assert_ok(yoke_fill((char *)words + 3, "", 1, 1, NULL));
    assert_ok(add_to(words, 1, NULL));
    assert_ok(add_to(words, 10, NULL));
    return end_recording(NULL);
}

TEST(new_arguments_reach_only_the_runs_to_come)
{
    unsigned *words = new_words(0, NULL), wanted = 0;
    yoke_launch_config config = over_words(WORDS, NULL);
    yoke_graph *graph = record_two_additions(words);
    gate_close(NULL);
    for (unsigned amount = 1; amount <= 20; amount++) {
        assert_ok(yoke_graph_update(graph, 1, core.add, &config, YOKE_ARGS(words, amount, WORDS)));
        assert_ok(yoke_graph_launch(graph, NULL));
        wanted += 1 + amount;
    }
    yoke_graph_destroy(graph);
    gate_open();
    assert_words(words, wanted, NULL);
    assert_ok(yoke_free(words));
}

TEST(an_update_can_change_the_grid_the_kernel_the_shared_memory_and_the_attributes)
{
    unsigned *words = new_words(0, NULL), seen[WORDS];
    yoke_graph *graph = record_two_additions(words);
    yoke_launch_config narrow = over_words(BLOCK, NULL), shared = narrow, urgent = narrow;
    shared.shared_bytes = 8 * KIB;
    urgent.priority = -1;
    assert_ok(yoke_graph_update(graph, 0, core.add, &narrow, YOKE_ARGS(words, 100, WORDS)));
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_ok(yoke_graph_update(graph, 0, core.add, &urgent, YOKE_ARGS(words, 1000, 1)));
    assert_ok(yoke_graph_update(graph, 1, core.mirror, &shared, YOKE_ARGS(words, 2048)));
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_ok(yoke_copy(seen, words, sizeof seen, NULL));
    for (int i = 0; i < WORDS; i++)
        assert_int_equal(seen[i], i == BLOCK - 1 ? 1110 : i < BLOCK ? 110 : 10);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
}

TEST(a_refused_update_changes_nothing)
{
    unsigned *words = new_words(0, NULL);
    yoke_graph *graph = record_two_additions(words);
    yoke_launch_config config = over_words(WORDS, NULL), empty = config, from_memory = config;
    empty.grid.x = 0;
    empty.flags = YOKE_LAUNCH_ALLOW_EMPTY;
    from_memory.device_grid = words;
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 8, 4,
                   yoke_graph_update(graph, 0, core.add, &config, YOKE_ARGS(words, 5L, WORDS)));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "empty",
                 yoke_graph_update(graph, 0, core.add, &empty, YOKE_ARGS(words, 5, WORDS)));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "device grid",
                 yoke_graph_update(graph, 0, core.add, &from_memory, YOKE_ARGS(words, 5, WORDS)));
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_words(words, 11, NULL);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
}

TEST(an_update_is_checked_against_the_graphs_device_whatever_is_current)
{
    needs_two_devices();
    yoke_stream *stream = new_recording(0);
    unsigned *near = new_words(0, NULL), *far = new_block(2 * WORD_BYTES, current_stream(1));
    yoke_launch_config config = over_words(WORDS, current_stream(1));
    assert_ok(add_to(near, 1, stream));
    yoke_graph *graph = end_recording(stream);
    {
        YOKE_SCOPED_GUARD(guard);
        assert_ok(yoke_guard_device(&guard, 1));
        assert_refused(
            YOKE_RULE_POINTER_DEVICE, 1, 0,
            yoke_graph_update(graph, 0, core.add, &config, YOKE_ARGS(far + 1, 5, WORDS)));
        assert_ok(yoke_graph_update(graph, 0, core.add, &config, YOKE_ARGS(near, 7, WORDS)));
    }
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_words(near, 7, NULL);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(near));
    assert_ok(yoke_free(far));
    yoke_stream_destroy(stream);
}

CORE_GROUP(graph_updates, CORE_TEST(new_arguments_reach_only_the_runs_to_come),
           CORE_TEST(an_update_can_change_the_grid_the_kernel_the_shared_memory_and_the_attributes),
           CORE_TEST(a_refused_update_changes_nothing),
           CORE_TEST(an_update_is_checked_against_the_graphs_device_whatever_is_current))
