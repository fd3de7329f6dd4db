#include <sched.h>

#include "conformance/core/fixture.h"
#include "support/threads.h"

static void add_ones(unsigned *words, int count, yoke_stream *stream)
{
    for (int i = 0; i < count; i++)
        assert_ok(add_to(words, 1, stream));
}

TEST(a_batch_of_any_length_runs_each_launch_once)
{
    unsigned *words = new_words(0, NULL), total = 0;
    int lengths[] = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 3000};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        assert_ok(yoke_batch_begin(NULL));
        for (int launch = 1; launch <= lengths[i]; launch++) {
            assert_ok(add_to(words, launch, NULL));
            total += launch;
        }
        assert_ok(yoke_batch_end(NULL));
        assert_words(words, total, NULL);
    }
    assert_ok(yoke_free(words));
}

TEST(batches_nest_and_each_end_needs_its_begin)
{
    yoke_stream *stream = new_stream(last_device());
    unsigned *words = new_words(0, stream);
    assert_ok(yoke_batch_flush(stream));
    for (int depth = 0; depth < 100; depth++) {
        assert_ok(yoke_batch_begin(stream));
        add_ones(words, 1, stream);
    }
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "batch", yoke_batch_end(NULL));
    for (int depth = 0; depth < 100; depth++) {
        add_ones(words, 1, stream);
        assert_ok(yoke_batch_end(stream));
    }
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "batch", yoke_batch_end(stream));
    assert_words(words, 200, stream);
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

TEST(one_thread_may_have_batches_open_on_many_streams_and_end_them_in_any_order)
{
    enum { STREAMS = 20 };
    yoke_stream *streams[STREAMS];
    unsigned *words[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        streams[i] = new_stream(i % device_count());
        words[i] = new_words(0, streams[i]);
        assert_ok(yoke_batch_begin(streams[i]));
    }
    for (int launch = 0; launch < 20 * STREAMS; launch++)
        assert_ok(add_to(words[launch % STREAMS], launch % STREAMS, streams[launch % STREAMS]));
    for (int step = 0; step < STREAMS; step++) {
        int i = step * 7 % STREAMS;
        assert_ok(yoke_batch_end(streams[i]));
        assert_words(words[i], 20 * i, streams[i]);
        assert_ok(yoke_free(words[i]));
        yoke_stream_destroy(streams[i]);
    }
}

TEST(large_arguments_are_copied_at_the_call)
{
    enum { LAUNCHES = 300 };
    unsigned *words = new_words(0, NULL), seen[WORDS];
    yoke_launch_config config = over_words(AMOUNTS, NULL);
    amounts given;
    yoke_arg args[] = {{&words, sizeof words, YOKE_KIND_POINTER},
                       {&given, sizeof given, YOKE_KIND_STRUCT}};
    assert_ok(yoke_batch_begin(NULL));
    for (unsigned launch = 1; launch <= LAUNCHES; launch++) {
        for (unsigned i = 0; i < AMOUNTS; i++)
            given.each[i] = launch * i;
        assert_ok(yoke_launch(core.add_each, &config, args, COUNT(args)));
    }
    assert_ok(yoke_batch_end(NULL));
    assert_ok(yoke_copy(seen, words, sizeof seen, NULL));
    for (unsigned i = 0; i < AMOUNTS; i++)
        assert_int_equal(seen[i], LAUNCHES * (LAUNCHES + 1) / 2 * i);
    assert_ok(yoke_free(words));
}

TEST(a_launch_in_a_batch_is_refused_at_the_call_and_spoils_nothing)
{
    unsigned *words = new_words(0, NULL);
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_ok(yoke_batch_begin(NULL));
    add_ones(words, 10, NULL);
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 8, 4,
                   yoke_launch(core.add, &config, YOKE_ARGS(words, 1.0, WORDS)));
    add_ones(words, 10, NULL);
    assert_ok(yoke_batch_end(NULL));
    assert_words(words, 20, NULL);
    assert_ok(yoke_free(words));
}

/* Each use must see the launches held before it: `words` is pinned, and `wanted` their result. */
typedef struct held {
    yoke_stream *stream, *other;
    yoke_event *event;
    unsigned *words, wanted;
    bool seen_by_callback;
} held;

static void synchronise_the_stream(__attribute__((unused)) int index, void *context)
{
    held *work = context;
    require_ok(yoke_stream_synchronize(work->stream));
    require(words_are(work->words, work->wanted));
}

static void synchronise_the_device(__attribute__((unused)) int index, void *context)
{
    held *work = context;
    require_ok(yoke_device_synchronize(0));
    require(words_are(work->words, work->wanted));
}

static void poll_the_stream(__attribute__((unused)) int index, void *context)
{
    held *work = context;
    for (bool done = false; !done; sched_yield())
        require_ok(yoke_stream_query(work->stream, &done));
    require(words_are(work->words, work->wanted));
}

static void wait_through_an_event(__attribute__((unused)) int index, void *context)
{
    held *work = context;
    require_ok(yoke_event_record(work->event, work->stream));
    require_ok(yoke_stream_wait(work->other, work->event));
    require_ok(yoke_stream_synchronize(work->other));
    require(words_are(work->words, work->wanted));
}

static void copy_the_words(__attribute__((unused)) int index, void *context)
{
    held *work = context;
    unsigned seen[WORDS];
    require_ok(yoke_copy(seen, work->words, sizeof seen, work->stream));
    require(words_are(seen, work->wanted));
}

static void fill_the_words(int index, void *context)
{
    held *work = context;
    work->wanted = 1000;
    require_ok(yoke_fill(work->words, &work->wanted, 4, WORD_BYTES, work->stream));
    synchronise_the_stream(index, work);
}

static void launch_outside_the_batch(int index, void *context)
{
    held *work = context;
    yoke_launch_config config = over_words(WORDS, work->stream);
    require_ok(yoke_launch(core.stir, &config, YOKE_ARGS(work->words, work->words, 0, WORDS)));
    work->wanted = work->wanted * 31 + work->wanted / 2;
    synchronise_the_stream(index, work);
}

static void look(void *context)
{
    held *work = context;
    work->seen_by_callback = words_are(work->words, work->wanted);
}

static void call_back(int index, void *context)
{
    held *work = context;
    require_ok(yoke_stream_call(work->stream, look, work));
    synchronise_the_stream(index, work);
    require(work->seen_by_callback);
}

static void check_uses(thread_body *runner)
{
    thread_body *uses[] = {synchronise_the_stream,
                           synchronise_the_device,
                           poll_the_stream,
                           wait_through_an_event,
                           copy_the_words,
                           launch_outside_the_batch,
                           suite_offers(FILLS) ? fill_the_words : NULL,
                           suite_offers(HOST_CALLBACKS) ? call_back : NULL};
    held work = {new_stream(0), new_stream(0), new_event(0), new_pinned_words(), 0, false};
    for (size_t i = 0; i < COUNT(uses); i++)
        if (uses[i])
            run_threads(1, runner, (void *[]){&work, &uses[i]});
    assert_ok(yoke_free(work.words));
    yoke_event_destroy(work.event);
    yoke_stream_destroy(work.stream);
    yoke_stream_destroy(work.other);
}

static void hold_and_use(void **pair, bool on_another_thread)
{
    held *work = pair[0];
    thread_body *use = *(thread_body **)pair[1];
    test_thread other;
    require_ok(yoke_batch_begin(work->stream));
    for (int i = 0; i < 21; i++, work->wanted++)
        require_ok(add_to(work->words, 1, work->stream));
    if (on_another_thread) {
        thread_start(&other, use, 0, work);
        require(thread_join(&other));
    } else {
        use(0, work);
    }
    require_ok(yoke_batch_end(work->stream));
}

static void use_here(__attribute__((unused)) int index, void *pair)
{
    hold_and_use(pair, false);
}

static void use_elsewhere(__attribute__((unused)) int index, void *pair)
{
    hold_and_use(pair, true);
}

TEST(any_other_use_of_the_stream_comes_after_the_held_launches)
{
    check_uses(use_here);
}

TEST(any_use_from_another_thread_comes_after_the_held_launches)
{
    check_uses(use_elsewhere);
}

static void end_another_threads_batch(__attribute__((unused)) int index, void *stream)
{
    require(yoke_batch_end(stream) == YOKE_ERROR_INVALID_ARGUMENT);
    require_ok(yoke_batch_begin(stream));
    require_ok(yoke_batch_end(stream));
}

TEST(a_batch_belongs_to_the_thread_that_opened_it)
{
    assert_ok(yoke_batch_begin(NULL));
    run_threads(1, end_another_threads_batch, current_stream(0));
    assert_ok(yoke_batch_end(NULL));
}

TEST(a_block_freed_inside_a_batch_is_not_written_by_its_next_owner_first)
{
    unsigned *total = new_words(0, NULL), wanted = 0;
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_ok(yoke_batch_begin(NULL));
    for (unsigned round = 0; round < 20; round++) {
        unsigned *scratch = new_words(2 * round, NULL);
        for (int i = 0; i < 20; i++) {
            assert_ok(yoke_launch(core.stir, &config, YOKE_ARGS(total, scratch, 0, WORDS)));
            wanted = wanted * 31 + round;
        }
        assert_ok(round % 2 ? yoke_free(scratch) : yoke_free_on(scratch, NULL));
    }
    assert_ok(yoke_batch_end(NULL));
    assert_words(total, wanted, NULL);
    assert_ok(yoke_free(total));
}

CORE_GROUP(batches, CORE_TEST(a_batch_of_any_length_runs_each_launch_once),
           CORE_TEST(batches_nest_and_each_end_needs_its_begin),
           CORE_TEST(one_thread_may_have_batches_open_on_many_streams_and_end_them_in_any_order),
           CORE_TEST(large_arguments_are_copied_at_the_call),
           CORE_TEST(a_launch_in_a_batch_is_refused_at_the_call_and_spoils_nothing),
           CORE_TEST(any_other_use_of_the_stream_comes_after_the_held_launches),
           CORE_TEST(any_use_from_another_thread_comes_after_the_held_launches),
           CORE_TEST(a_batch_belongs_to_the_thread_that_opened_it),
           CORE_TEST(a_block_freed_inside_a_batch_is_not_written_by_its_next_owner_first))
