#include "conformance/graphs/graphs.h"
#include "support/threads.h"

TEST(launches_copies_and_fills_run_only_when_the_graph_does_and_each_time)
{
    needs(FILLS);
    yoke_stream *stream = new_stream(last_device());
    unsigned *total = new_words(0, stream), *scratch = new_words(0, stream), wanted = 0;
    unsigned *input = new_pinned_words(), *output = new_pinned_words(), pattern = 8;
    assert_ok(yoke_graph_begin(stream));
    assert_ok(yoke_fill(scratch, &pattern, sizeof pattern, WORD_BYTES, stream));
    assert_ok(stir_into(total, scratch, stream));
    assert_ok(yoke_copy(scratch, input, WORD_BYTES, stream));
    assert_ok(stir_into(total, scratch, stream));
    assert_ok(yoke_copy_2d(output, 16, total, 16, 8, WORD_BYTES / 16, stream));
    assert_ok(yoke_copy_2d(output + 2, 16, total, 16, 8, WORD_BYTES / 16, stream));
    yoke_graph *graph = end_recording(stream);
    assert_int_equal(launch_count(graph), 2);
    assert_words(total, 0, stream);

    for (unsigned run = 0; run < 3; run++) {
        for (int i = 0; i < WORDS; i++)
            input[i] = 10 * run;
        wanted = stirred(stirred(wanted, 8), 10 * run);
        assert_ok(yoke_graph_launch(graph, stream));
        assert_ok(yoke_stream_synchronize(stream));
        assert_true(words_are(output, wanted));
    }
    yoke_graph_destroy(graph);
    void *blocks[] = {total, scratch, input, output};
    for (size_t i = 0; i < COUNT(blocks); i++)
        assert_ok(yoke_free(blocks[i]));
    yoke_stream_destroy(stream);
}

TEST(a_recorded_fill_takes_each_width_of_pattern)
{
    needs(FILLS);
    const unsigned char pattern[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    unsigned char *bytes = (unsigned char *)new_words(0, NULL), wanted[WORD_BYTES] = {0};
    unsigned char seen[WORD_BYTES];
    assert_ok(yoke_graph_begin(NULL));
    for (size_t width = 1; width <= sizeof pattern; width *= 2) {
        assert_ok(yoke_fill(bytes + 33 * width, pattern, width, 31 * width, NULL));
        for (size_t at = 0; at < 31 * width; at++)
            wanted[33 * width + at] = pattern[at % width];
    }
    yoke_graph *graph = end_recording(NULL);
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_ok(yoke_copy(seen, bytes, sizeof seen, NULL));
    assert_memory_equal(seen, wanted, sizeof seen);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(bytes));
}

TEST(an_empty_graph_runs_and_an_allowed_empty_grid_records_nothing)
{
    yoke_launch_config empty = {.block = YOKE_DIM(BLOCK), .flags = YOKE_LAUNCH_ALLOW_EMPTY};
    assert_ok(yoke_graph_begin(NULL));
    assert_ok(yoke_launch(core.nothing, &empty, YOKE_NO_ARGS));
    assert_ok(yoke_copy(NULL, NULL, 0, NULL));
    yoke_graph *graph = end_recording(NULL);
    assert_int_equal(launch_count(graph), 0);
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_ok(yoke_stream_synchronize(NULL));
    yoke_graph_destroy(graph);
}

TEST(runs_on_different_streams_follow_one_another)
{
    yoke_stream *first = new_recording(0), *second = new_stream(0);
    unsigned *words = new_pinned_words();
    assert_ok(add_to(words, 2, first));
    assert_ok(stir_into(words, words, first));
    yoke_graph *graph = end_recording(first);
    gate_close(first);
    assert_ok(yoke_graph_launch(graph, first));
    assert_ok(yoke_graph_launch(graph, second));
    assert_false(stream_is_done(second) && gate_holds());
    gate_open();
    assert_ok(yoke_stream_synchronize(second));
    unsigned once = stirred(2, 2);
    assert_true(words_are(words, stirred(once + 2, once + 2)));
    if (device_count() > 1)
        assert_fails(YOKE_ERROR_INVALID_DEVICE, "", yoke_graph_launch(graph, current_stream(1)));
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
    yoke_stream_destroy(first);
    yoke_stream_destroy(second);
}

typedef enum earlier_work { ON_THE_FIRST_STREAM, ON_A_BRANCH, BEHIND_AN_EVENT } earlier_work;

static void check_run_follows(earlier_work where)
{
    yoke_stream *streams[] = {new_stream(0), new_stream(0), new_stream(last_device())};
    unsigned *words = new_pinned_words();
    gate_close(streams[where]);
    assert_ok(yoke_batch_begin(streams[where]));
    assert_ok(add_to(words, 2, streams[where]));
    assert_ok(yoke_graph_begin(streams[ON_THE_FIRST_STREAM]));
    order_streams(streams[ON_THE_FIRST_STREAM], streams[ON_A_BRANCH]);
    order_streams(streams[BEHIND_AN_EVENT], streams[ON_A_BRANCH]);
    assert_ok(stir_into(words, words, streams[ON_A_BRANCH]));
    yoke_graph *graph = end_recording(streams[ON_THE_FIRST_STREAM]);

    assert_ok(yoke_graph_launch(graph, NULL));
    gate_open();
    assert_words(words, stirred(2, 2), NULL);
    assert_ok(yoke_batch_end(streams[where]));
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
    for (size_t i = 0; i < COUNT(streams); i++)
        yoke_stream_destroy(streams[i]);
}

TEST(a_run_follows_the_earlier_work_of_its_streams_and_the_events_it_waited_for)
{
    for (earlier_work where = ON_THE_FIRST_STREAM; where <= BEHIND_AN_EVENT; where++)
        check_run_follows(where);
}

TEST(branches_start_after_their_fork_and_end_before_their_join_or_with_the_graph)
{
    enum { BRANCHES = 8 };
    yoke_stream *branches[BRANCHES];
    unsigned *total = new_words(0, NULL), *parts[BRANCHES], wanted = 6;
    for (int i = 0; i < BRANCHES; i++) {
        branches[i] = new_stream(0);
        parts[i] = new_words(0, NULL);
    }
    assert_ok(yoke_graph_begin(NULL));
    assert_ok(add_to(total, wanted, NULL));
    for (int i = 0; i < BRANCHES; i++) {
        order_streams(NULL, branches[i]);
        assert_ok(yoke_copy(parts[i], total, WORD_BYTES, branches[i]));
        assert_ok(add_to(parts[i], 2 * i, branches[i]));
    }
    for (int i = 0; i < BRANCHES; i++)
        order_streams(branches[i], NULL);
    for (int i = 1; i < BRANCHES; i++) {
        assert_ok(stir_into(total, parts[i], NULL));
        wanted = stirred(wanted, 6 + 2 * i);
    }
    assert_ok(add_to(parts[0], 100, branches[0]));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_graph_end(branches[0], NULL));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_graph_begin(branches[0]));
    yoke_graph *graph = end_recording(NULL);

    assert_ok(yoke_graph_launch(graph, branches[1]));
    assert_words(total, wanted, branches[1]);
    assert_words(parts[0], 106, branches[1]);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(total));
    for (int i = 0; i < BRANCHES; i++) {
        assert_ok(yoke_free(parts[i]));
        yoke_stream_destroy(branches[i]);
    }
}

#define assert_unsupported(...) assert_fails(YOKE_ERROR_UNSUPPORTED, "record", __VA_ARGS__)

TEST(what_cannot_be_recorded_is_refused_and_the_recording_goes_on)
{
    unsigned *words = new_words(1, NULL), host[WORDS] = {0};
    yoke_launch_config from_memory = {.block = YOKE_DIM(BLOCK), .device_grid = words};
    void *native;
    bool done;
    assert_ok(yoke_graph_begin(NULL));
    yoke_graph *inner = end_recording(NULL);
    assert_ok(yoke_graph_begin(NULL));
    assert_ok(add_to(words, 1, NULL));
    yoke_event *inside = recorded_event(NULL);

    assert_unsupported(yoke_stream_synchronize(NULL));
    assert_ok(yoke_device_synchronize(0));
    assert_unsupported(yoke_stream_query(NULL, &done));
    if (suite_offers(HOST_CALLBACKS))
        assert_unsupported(yoke_stream_call(NULL, free, NULL));
    assert_unsupported(yoke_stream_native(NULL, &native));
    assert_unsupported(yoke_copy(words, host, sizeof host, NULL));
    assert_unsupported(yoke_copy(host, words, sizeof host, NULL));
    assert_unsupported(yoke_launch(core.nothing, &from_memory, YOKE_NO_ARGS));
    assert_unsupported(yoke_graph_launch(inner, NULL));
    assert_unsupported(yoke_event_query(inside, &done));
    assert_unsupported(yoke_event_synchronize(inside));
    if (device_count() > 1)
        assert_unsupported(yoke_stream_wait(current_stream(1), inside));
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, 0, 3, yoke_launch(core.add, &config, YOKE_NO_ARGS));

    assert_ok(add_to(words, 10, NULL));
    yoke_graph *graph = end_recording(NULL);
    assert_unsupported(yoke_stream_wait(NULL, inside));
    assert_ok(yoke_event_record(inside, NULL));
    assert_ok(yoke_event_synchronize(inside));
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_words(words, 12, NULL);
    yoke_event_destroy(inside);
    yoke_graph_destroy(inner);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
}

static void add_many(__attribute__((unused)) int index, void *words)
{
    require_ok(yoke_batch_begin(NULL));
    for (int i = 0; i < 500; i++)
        require_ok(add_to(words, 1, NULL));
    require_ok(yoke_batch_end(NULL));
}

TEST(a_recording_takes_thousands_of_launches_from_any_thread_and_from_batches)
{
    unsigned *words = new_words(0, NULL);
    assert_ok(yoke_graph_begin(NULL));
    run_threads(4, add_many, words);
    yoke_graph *graph = end_recording(NULL);
    assert_int_equal(launch_count(graph), 2000);
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_words(words, 2000, NULL);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
}

TEST(a_run_keeps_its_place_in_a_batch)
{
    unsigned *words = new_words(0, NULL);
    assert_ok(yoke_graph_begin(NULL));
    assert_ok(stir_into(words, words, NULL));
    yoke_graph *graph = end_recording(NULL);
    assert_ok(yoke_batch_begin(NULL));
    assert_ok(add_to(words, 4, NULL));
    assert_ok(yoke_graph_launch(graph, NULL));
    assert_ok(add_to(words, 1, NULL));
    assert_ok(yoke_batch_end(NULL));
    assert_words(words, stirred(4, 4) + 1, NULL);
    yoke_graph_destroy(graph);
    assert_ok(yoke_free(words));
}

CORE_GROUP(graphs, CORE_TEST(launches_copies_and_fills_run_only_when_the_graph_does_and_each_time),
           CORE_TEST(a_recorded_fill_takes_each_width_of_pattern),
           CORE_TEST(an_empty_graph_runs_and_an_allowed_empty_grid_records_nothing),
           CORE_TEST(runs_on_different_streams_follow_one_another),
           CORE_TEST(a_run_follows_the_earlier_work_of_its_streams_and_the_events_it_waited_for),
           CORE_TEST(branches_start_after_their_fork_and_end_before_their_join_or_with_the_graph),
           CORE_TEST(what_cannot_be_recorded_is_refused_and_the_recording_goes_on),
           CORE_TEST(a_recording_takes_thousands_of_launches_from_any_thread_and_from_batches),
           CORE_TEST(a_run_keeps_its_place_in_a_batch))
