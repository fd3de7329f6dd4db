/* Sharing a driver's current device, its streams and its memory with other libraries. */
#include "unit/core/fixture.h"

static bool any_context_but(int device)
{
    for (int other = 0; other < STEPPED_DEVICES; other++)
        if (other != device && stepped_has_had_context(other))
            return true;
    return false;
}

TEST(counting_and_describing_create_no_context)
{
    register_stepped(WITH_EVERYTHING);
    for (int device = 0; device < device_count(); device++) {
        properties_of(device);
        memory_of(device);
    }
    assert_int_equal(current_device(), 0);
    assert_false(any_context_but(STEPPED_NO_CONTEXT));
}

TEST(work_under_a_guard_leaves_no_context_anywhere_else)
{
    register_stepped(WITH_EVERYTHING);
    yoke_guard guard;
    assert_ok(yoke_guard_device(&guard, 1));
    kernels = load_kernels();
    yoke_stream *stream = new_stream(YOKE_CURRENT_DEVICE);
    unsigned *word = new_block(sizeof *word, NULL), *pinned = new_pinned(sizeof *pinned);
    assert_ok(add_one(word, NULL));
    yoke_event *event = recorded_event(NULL);
    yoke_guard_leave(&guard);
    assert_int_equal(stepped_context(), STEPPED_NO_CONTEXT);

    assert_ok(yoke_stream_wait(stream, event));
    assert_ok(yoke_copy(pinned, word, sizeof *word, stream));
    assert_ok(yoke_event_synchronize(event));
    assert_ok(yoke_free(word));
    assert_ok(yoke_free(pinned));
    yoke_event_destroy(event);
    yoke_stream_destroy(stream);
    yoke_module_destroy(kernels.module);
    assert_ok(yoke_device_synchronize(1));
    assert_ok(yoke_memory_trim(0));
    assert_ok(yoke_memory_trim(1));
    assert_ok(yoke_memory_trim(YOKE_PINNED_MEMORY));
    assert_int_equal(stepped_alive(KIND_MEMORY), 0);
    assert_int_equal(stepped_context(), STEPPED_NO_CONTEXT);
    assert_false(any_context_but(1));
}

TEST(a_switch_is_seen_in_both_directions)
{
    start_stepped(WITH_EVERYTHING);
    int owner;
    stepped_set_context(2);
    assert_int_equal(current_device(), 2);
    assert_ok(yoke_pointer_device(new_block(1, NULL), &owner));
    assert_int_equal(owner, 2);
    assert_ok(yoke_device_set(3));
    assert_int_equal(stepped_context(), 3);
}

TEST(a_foreign_context_comes_back_exactly)
{
    start_stepped(WITH_EVERYTHING);
    int foreign = STEPPED_FOREIGN_CONTEXT + 1;
    stepped_set_context(foreign);
    for (int device = 0; device < STEPPED_DEVICES; device++) {
        yoke_stream *stream = new_stream(device);
        give_work(stream);
        assert_int_equal(stepped_context(), foreign);

        yoke_guard guard;
        assert_ok(device % 2 ? yoke_guard_device(&guard, device)
                             : yoke_guard_stream(&guard, stream));
        assert_int_equal(stepped_context(), device);
        stepped_set_context(3 - device);
        yoke_stream_destroy(stream);
        yoke_guard_leave(&guard);
        assert_int_equal(stepped_context(), foreign);
    }
}

TEST(the_driver_is_asked_about_a_foreign_pointer_each_time)
{
    start_stepped(WITH_EVERYTHING);
    unsigned *start = stepped_foreign_memory(1, YOKE_SPACE_DEVICE, 4 * KIB), *word = start + 1;
    unsigned *managed = stepped_foreign_memory(1, YOKE_SPACE_MANAGED, 4 * KIB);
    int owner;
    assert_ok(yoke_pointer_device(managed, &owner));
    assert_int_equal(owner, 1);
    assert_ok(add_one(managed, NULL));
    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0, add_one(word, NULL));
    assert_ok(add_one(word, current_stream(1)));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_free(word));
    stepped_run_all();
    assert_int_equal(*word + *managed, 2);
    stepped_release_memory(start);
    assert_refused(YOKE_RULE_POINTER_HOST, 0, 0, add_one(word, current_stream(1)));
}

TEST(a_wrapped_stream_is_left_alone_once_it_is_destroyed)
{
    start_stepped(WITH_EVERYTHING);
    stepped_queue *native = stepped_foreign_queue(2);
    yoke_stream *stream, *again;
    yoke_guard guard;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_stream_wrap(1, native, &stream));
    assert_ok(yoke_stream_wrap(2, native, &stream));
    assert_ok(yoke_stream_wrap(2, native, &again));
    assert_ptr_equal(again, stream);
    yoke_stream_destroy(again);
    assert_ptr_equal(native_of(stream), native);

    unsigned *word = new_block(sizeof *word, stream);
    assert_ok(yoke_guard_stream(&guard, stream));
    assert_ok(yoke_batch_begin(NULL));
    assert_ok(add_one(word, NULL));
    yoke_stream_destroy(stream);
    stepped_destroy_queue(native);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "destroyed", add_one(word, NULL));
    assert_ok(yoke_batch_end(NULL));
    yoke_guard_leave(&guard);

    assert_ok(yoke_device_synchronize(2));
    assert_int_equal(*word, 1);
    assert_ok(yoke_free(word));
    settle();
    assert_int_equal(stepped_alive(KIND_MEMORY), 0);
}

TEST(wrapping_a_busy_stream_for_every_call_stays_bounded)
{
    start_stepped(WITH_EVERYTHING);
    stepped_queue *native = stepped_foreign_queue(0);
    for (int call = 0; call < 2000; call++) {
        yoke_stream *stream;
        assert_ok(yoke_stream_wrap(0, native, &stream));
        unsigned *word = new_block(MIB, stream);
        assert_ok(add_one(word, stream));
        assert_ok(yoke_free(word));
        yoke_stream_destroy(stream);
    }
    assert_int_equal(stepped_waits(), 0);
    assert_in_range(stepped_alive(KIND_STREAM) + stepped_alive(KIND_EVENT), 1, 8);
    assert_in_range(memory_of(0).reserved_bytes, MIB, 4 * MIB);
}

static stepped_queue *host_queue;

static void *ask_host(int *device)
{
    if (*device == YOKE_CURRENT_DEVICE)
        *device = 2;
    return *device == 2 ? host_queue : NULL;
}

TEST(work_follows_the_host_from_stream_to_stream_without_moving_its_device)
{
    stepped_note notes[2];
    start_stepped(WITH_EVERYTHING);
    yoke_follow_host(ask_host);
    for (unsigned round = 0; round < 3; round++) {
        host_queue = stepped_foreign_queue(2);
        assert_ok(note(kernels.note, round, NULL));
        stepped_run(host_queue);
        assert_int_equal(stepped_take_notes(notes, COUNT(notes)), 1);
        assert_int_equal(notes[0].value, round);
    }
    assert_int_equal(stepped_context(), STEPPED_NO_CONTEXT);
}

TEST(a_stream_chosen_through_yoke_overrules_the_host_until_it_is_put_back)
{
    start_stepped(WITH_EVERYTHING);
    yoke_stream *own = new_stream(2), *previous;
    host_queue = stepped_foreign_queue(2);
    yoke_follow_host(ask_host);
    assert_ok(yoke_stream_exchange(own, &previous));
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), own);
    assert_ok(yoke_stream_exchange(previous, NULL));
    host_queue = stepped_foreign_queue(2);
    assert_ptr_equal(native_of(NULL), host_queue);
}

TEST(what_a_backend_lacks_is_refused_by_name)
{
    start_stepped(0);
    char *block = new_block(KIB, NULL), host[1];
    yoke_event *event;
    void *native;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_fill(block, "", 1, 1, NULL));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_stream_call(NULL, free, NULL));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_event_create(YOKE_EVENT_TIMING, &event));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_event_wrap(0, host, &event));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_host_register(host, 1));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "stepped", yoke_device_native(0, &native, NULL));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "device 1", yoke_peer_enable(0, 1));
}

TEST(a_copy_between_devices_that_cannot_reach_each_other_goes_through_the_host)
{
    enum { PITCH = 9 << 20, ROW = PITCH - 1, ROWS = 3 };
    start_stepped(0);
    char *from = new_block((size_t)PITCH * ROWS, current_stream(1));
    char *to = new_block((size_t)PITCH * ROWS, current_stream(2));
    for (int row = 0; row < ROWS; row++)
        memset(from + (size_t)row * PITCH, row + 1, PITCH);
    assert_ok(add_one((unsigned *)from, current_stream(1)));
    order_streams(current_stream(1), NULL);
    assert_ok(yoke_copy_2d(to, PITCH, from, PITCH, ROW, ROWS, NULL));
    assert_ok(yoke_stream_synchronize(NULL));
    for (size_t row = 0; row < ROWS; row++) {
        assert_int_equal(memcmp(to + row * PITCH, from + row * PITCH, ROW), 0);
        assert_int_equal(to[row * PITCH + ROW], 0);
    }
    assert_int_equal(to[0], 2);
    assert_ok(yoke_copy(to, from, (size_t)PITCH * ROWS, current_stream(2)));
    assert_ok(yoke_stream_synchronize(current_stream(2)));
    assert_int_equal(memcmp(to, from, (size_t)PITCH * ROWS), 0);
}

UNIT_GROUP(contexts, UNIT_TEST(counting_and_describing_create_no_context),
           UNIT_TEST(work_under_a_guard_leaves_no_context_anywhere_else),
           UNIT_TEST(a_switch_is_seen_in_both_directions),
           UNIT_TEST(a_foreign_context_comes_back_exactly),
           UNIT_TEST(the_driver_is_asked_about_a_foreign_pointer_each_time),
           UNIT_TEST(a_wrapped_stream_is_left_alone_once_it_is_destroyed),
           UNIT_TEST(wrapping_a_busy_stream_for_every_call_stays_bounded),
           UNIT_TEST(work_follows_the_host_from_stream_to_stream_without_moving_its_device),
           UNIT_TEST(a_stream_chosen_through_yoke_overrules_the_host_until_it_is_put_back),
           UNIT_TEST(what_a_backend_lacks_is_refused_by_name),
           UNIT_TEST(a_copy_between_devices_that_cannot_reach_each_other_goes_through_the_host))
