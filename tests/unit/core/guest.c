/* yoke beside a host framework: its last error, its memory source, its events and its captures. */
#include "unit/core/fixture.h"

#define LARGE (32 * MIB)

static const char *fail_somehow(void)
{
    yoke_error_set(YOKE_ERROR_COMPILE, "earlier");
    return yoke_last_error()->message;
}

static void assert_error_is_still(const char *message)
{
    assert_int_equal(yoke_last_error()->status, YOKE_ERROR_COMPILE);
    assert_ptr_equal(yoke_last_error()->message, message);
    assert_string_equal(message, "earlier");
}

TEST(calls_that_succeed_at_a_second_attempt_leave_the_last_error_alone)
{
    start_stepped(0);
    char *block = new_block(LARGE, NULL), host;
    const char *message = fail_somehow();
    stepped_fail(SLOT_ALLOCATE, 0, 2, YOKE_ERROR_OUT_OF_MEMORY);
    new_block(LARGE, NULL);
    assert_int_equal(stepped_failures(), 2);
    assert_error_is_still(message);

    stepped_fail(SLOT_STREAM_SYNCHRONIZE, 0, 1, YOKE_ERROR_DRIVER);
    assert_ok(yoke_copy(&host, block, 1, NULL));
    assert_int_equal(stepped_failures(), 1);
    assert_error_is_still(message);
}

TEST(counting_without_an_accelerator_leaves_the_last_error_alone)
{
    const char *message = fail_somehow();
    int backends;
    assert_int_equal(device_count(), 0);
    assert_error_is_still(message);
    assert_ok(yoke_backend_count(&backends));
    assert_error_is_still(message);
}

static void do_nothing(__attribute__((unused)) const stepped_call *call) {}

static void *allocate_in_stream_order(__attribute__((unused)) void *context, int device,
                                      size_t bytes, void *native_stream)
{
    stepped_enqueue(native_stream, (stepped_call){.function = do_nothing});
    return stepped_foreign_memory(device, YOKE_SPACE_DEVICE, bytes);
}

static void release(__attribute__((unused)) void *context, __attribute__((unused)) int device,
                    void *pointer, __attribute__((unused)) size_t bytes)
{
    stepped_release_memory(pointer);
}

TEST(memory_from_a_source_goes_to_no_other_stream_before_it_is_ready)
{
    start_stepped(0);
    assert_ok(yoke_memory_use_source(
        &(yoke_memory_source){.allocate = allocate_in_stream_order, .release = release}));
    yoke_stream *gone = new_stream(0), *heir = new_stream(0);
    void *block = new_block(LARGE, gone);
    assert_ok(yoke_free(block));
    yoke_stream_destroy(gone);
    assert_ptr_not_equal(new_block(LARGE, heir), block);
    stepped_run_all();
    assert_ptr_equal(new_block(LARGE, heir), block);
}

static yoke_event_table events;
static stepped_queue *joining;

static yoke_status adopt(int device, __attribute__((unused)) void *native, void **event,
                         yoke_failure *failure)
{
    return events.create(device, false, event, failure);
}

static yoke_status join_capture(__attribute__((unused)) void *stream,
                                __attribute__((unused)) void *event,
                                __attribute__((unused)) yoke_failure *failure)
{
    stepped_begin_capture(joining);
    return YOKE_OK;
}

TEST(a_stream_that_a_wrapped_event_draws_into_a_capture_is_treated_as_captured)
{
    static yoke_backend backend;
    backend = stepped_backend(WITH_EVERYTHING);
    events = *backend.event;
    events.adopt = adopt;
    events.wait = join_capture;
    backend.event = &events;
    assert_ok(yoke_backend_register(&backend));

    lane side = new_lane(0);
    joining = side.queue;
    yoke_event *event;
    bool done;
    assert_ok(yoke_event_wrap(0, &event, &event));
    assert_ok(yoke_stream_wait(side.stream, event));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captured", yoke_stream_query(side.stream, &done));
    yoke_event_destroy(event);
}

TEST(a_host_that_never_waits_through_yoke_gets_back_what_its_captures_kept)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *stream;
    stepped_queue *native = stepped_foreign_queue(0);
    assert_ok(yoke_stream_wrap(0, native, &stream));
    for (int round = 0; round < 8; round++) {
        unsigned *word = new_block(LARGE, stream);
        stepped_begin_capture(native);
        assert_ok(add_one(word, stream));
        stepped_end_capture();
        assert_ok(yoke_free(word));
        stepped_discard_capture();
    }
    assert_int_equal(memory_of(0).reserved_bytes, LARGE);
}

TEST(a_held_launch_never_reaches_a_native_stream_after_its_unwrapping)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *stream;
    yoke_guard guard;
    stepped_queue *native = stepped_foreign_queue(0);
    assert_ok(yoke_stream_wrap(0, native, &stream));
    assert_ok(yoke_guard_stream(&guard, stream));
    assert_ok(yoke_batch_begin(NULL));
    give_work(NULL);
    stepped_fail(SLOT_DEVICE_EXCHANGE, 0, 2, YOKE_ERROR_DRIVER);
    yoke_stream_destroy(stream);
    stepped_destroy_queue(native);
    stepped_fail(SLOT_DEVICE_EXCHANGE, 0, 0, YOKE_OK);
    assert_fails(YOKE_ERROR_DRIVER, "injected", yoke_batch_end(NULL));
    yoke_guard_leave(&guard);
}

/* Drivers wait for the whole device when they unload or free, which a capture does not survive. */
TEST(nothing_is_unloaded_during_a_capture_even_if_it_was_fenced_before)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *stream;
    stepped_queue *native = stepped_foreign_queue(0);
    assert_ok(yoke_stream_wrap(0, native, &stream));
    give_work(stream);
    yoke_module_destroy(kernels.module);
    collect();
    stepped_run_all();
    stepped_begin_capture(native);
    collect();
    new_block(LARGE, stream);
    assert_fails(YOKE_ERROR_UNSUPPORTED, "captured", yoke_memory_trim(0));
    assert_int_equal(stepped_calls(SLOT_MODULE_UNLOAD), 0);
    stepped_end_capture();
    collect();
    assert_int_equal(stepped_alive(KIND_MODULE), 0);
}

TEST(foreign_work_on_a_stream_unwrapped_in_a_later_capture_holds_memory_until_a_trim)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *owner = new_stream(0), *stream;
    stepped_queue *native = stepped_foreign_queue(0);
    assert_ok(yoke_stream_wrap(0, native, &stream));
    void *block = new_block(LARGE, owner);
    stepped_enqueue(native, (stepped_call){.function = do_nothing});
    stepped_begin_capture(native);
    yoke_stream_destroy(stream);
    stepped_end_capture();
    assert_ok(yoke_free(block));
    assert_ptr_not_equal(new_block(LARGE, owner), block);
    assert_ok(yoke_memory_trim(0));
    assert_int_equal(memory_of(0).reserved_bytes, LARGE);
}

TEST(wrapping_for_each_call_inside_a_capture_holds_nothing_up)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *owner = new_stream(0), *stream;
    stepped_queue *native = stepped_foreign_queue(0);
    void *block = new_block(LARGE, owner);
    stepped_begin_capture(native);
    for (int call = 0; call < 4; call++) {
        assert_ok(yoke_stream_wrap(0, native, &stream));
        give_work(stream);
        yoke_stream_destroy(stream);
    }
    stepped_end_capture();
    assert_ok(yoke_free(block));
    assert_ptr_equal(new_block(LARGE, owner), block);
}

UNIT_GROUP(
    guest,
    UNIT_TEST(foreign_work_on_a_stream_unwrapped_in_a_later_capture_holds_memory_until_a_trim),
    UNIT_TEST(wrapping_for_each_call_inside_a_capture_holds_nothing_up),
    UNIT_TEST(nothing_is_unloaded_during_a_capture_even_if_it_was_fenced_before),
    UNIT_TEST(calls_that_succeed_at_a_second_attempt_leave_the_last_error_alone),
    UNIT_TEST(counting_without_an_accelerator_leaves_the_last_error_alone),
    UNIT_TEST(memory_from_a_source_goes_to_no_other_stream_before_it_is_ready),
    UNIT_TEST(a_stream_that_a_wrapped_event_draws_into_a_capture_is_treated_as_captured),
    UNIT_TEST(a_host_that_never_waits_through_yoke_gets_back_what_its_captures_kept),
    UNIT_TEST(a_held_launch_never_reaches_a_native_stream_after_its_unwrapping))
