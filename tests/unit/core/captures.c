/* Streams that someone else is capturing. The backend ends the test if the core queries one, waits
 * for it or gives it a chain. */
#include "unit/core/fixture.h"

static yoke_stream *begin_capture(void)
{
    yoke_stream *stream;
    stepped_queue *native = stepped_foreign_queue(0);
    assert_ok(yoke_stream_wrap(0, native, &stream));
    give_work(stream);
    stepped_begin_capture(native);
    return stream;
}

static void add_in_a_batch(unsigned *word, int times, yoke_stream *stream)
{
    assert_ok(yoke_batch_begin(stream));
    for (int i = 0; i < times; i++)
        assert_ok(add_one(word, stream));
    assert_ok(yoke_batch_end(stream));
}

TEST(a_capture_gets_each_launch_directly_and_keeps_its_memory_and_module)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *stream = begin_capture();
    unsigned *word = new_block(sizeof *word, stream);
    for (int round = 0; round < 4; round++)
        add_in_a_batch(word, 30, stream);
    assert_ok(yoke_free(word));
    yoke_module_destroy(kernels.module);
    stepped_end_capture();

    settle();
    assert_ptr_not_equal(new_block(sizeof *word, stream), word);
    assert_int_equal(*word, 0);
    stepped_replay_capture();
    assert_int_equal(*word, 120);
    stepped_discard_capture();
    settle();
    assert_int_equal(stepped_alive(KIND_MODULE) + memory_of(0).waiting_bytes, 0);
}

TEST(a_capture_keeps_both_ends_of_a_copy_and_the_target_of_a_fill)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *stream = begin_capture();
    char *from = new_block(30 * MIB, stream), *to = new_pinned(1);
    assert_ok(yoke_fill(from, "x", 1, 1, stream));
    assert_ok(yoke_copy(to, from, 1, stream));
    stepped_end_capture();
    assert_ok(yoke_free(from));
    assert_ok(yoke_free(to));
    settle();
    stepped_replay_capture();
    assert_int_equal(*to, 'x');
    stepped_discard_capture();
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY), 0);
}

TEST(what_would_break_a_capture_is_refused)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *other = new_stream(0), *stream = begin_capture();
    yoke_event *outside = recorded_event(other), *inside = recorded_event(stream);
    char *block = new_block(1, stream), host;
    bool done;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_stream_query(stream, &done));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_stream_synchronize(stream));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_device_synchronize(0));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_copy(&host, block, 1, stream));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_event_query(inside, &done));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_event_synchronize(inside));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_stream_wait(stream, outside));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captur", yoke_graph_begin(stream));
    assert_ok(yoke_stream_wait(stream, inside));
    stepped_end_capture();
    assert_ok(yoke_stream_synchronize(stream));
    yoke_event_destroy(inside);
    yoke_event_destroy(outside);
}

static void keep_house(__attribute__((unused)) int index, void *block)
{
    yoke_stream *stream;
    void *next;
    require_ok(yoke_stream_create(0, 0, &stream));
    require_ok(yoke_free(block));
    require_ok(yoke_alloc(30 * MIB, NULL, &next));
    require(next != block);
    require_ok(yoke_free(next));
    require_ok(yoke_stream_synchronize(stream));
    yoke_stream_destroy(stream);
    require_ok(yoke_device_synchronize(1));
    yoke_status trimmed = yoke_memory_trim(0);
    require(trimmed == YOKE_OK || trimmed == YOKE_ERROR_UNSUPPORTED);
}

TEST(housekeeping_on_another_thread_leaves_a_capture_alone_and_catches_up_afterwards)
{
    start_stepped(WITH_EVERYTHING);
    void *block = new_block(30 * MIB, NULL);
    begin_capture();
    run_threads(1, keep_house, block);
    stepped_end_capture();
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY), 0);
}

TEST(a_stream_unwrapped_during_its_capture_still_protects_its_earlier_work)
{
    start_stepped(WITH_EVERYTHING);
    void *block = new_block(30 * MIB, NULL);
    yoke_stream_destroy(begin_capture());
    stepped_end_capture();
    assert_ok(yoke_free(block));
    void *next = new_block(30 * MIB, NULL);
    assert_ptr_not_equal(next, block);
    assert_ok(yoke_free(next));
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY), 0);
}

UNIT_GROUP(
    captures, UNIT_TEST(a_capture_gets_each_launch_directly_and_keeps_its_memory_and_module),
    UNIT_TEST(a_capture_keeps_both_ends_of_a_copy_and_the_target_of_a_fill),
    UNIT_TEST(what_would_break_a_capture_is_refused),
    UNIT_TEST(housekeeping_on_another_thread_leaves_a_capture_alone_and_catches_up_afterwards),
    UNIT_TEST(a_stream_unwrapped_during_its_capture_still_protects_its_earlier_work))
