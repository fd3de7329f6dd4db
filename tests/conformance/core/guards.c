#include "conformance/core/fixture.h"

TEST(a_device_guard_switches_and_restores)
{
    for (int device = 0; device < device_count(); device++) {
        yoke_guard guard;
        assert_ok(yoke_guard_device(&guard, device));
        assert_int_equal(current_device(), device);
        yoke_guard_leave(&guard);
        assert_int_equal(current_device(), 0);
    }
}

static yoke_status add_twice_on(int device, unsigned *words, bool return_early)
{
    YOKE_SCOPED_GUARD(guard);
    assert_ok(yoke_guard_device(&guard, device));
    yoke_status status = add_to(words, 1, NULL);
    if (status != YOKE_OK || return_early)
        return status;
    return add_to(words, 10, NULL);
}

TEST(data_on_another_device_is_reached_under_a_guard_and_refused_without)
{
    needs_two_devices();
    yoke_stream *there = current_stream(1);
    unsigned *words = new_words(100, there);

    assert_ok(add_twice_on(1, words, false));
    assert_int_equal(current_device(), 0);
    assert_words(words, 111, there);

    assert_ok(add_twice_on(1, words, true));
    assert_int_equal(current_device(), 0);
    assert_words(words, 112, there);

    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0, add_to(words, 1000, NULL));
    assert_int_equal(yoke_last_error()->argument, 0);
    assert_non_null(strstr(yoke_last_error()->message, "device 0"));
    assert_non_null(strstr(yoke_last_error()->message, "device 1"));
    assert_words(words, 112, there);
    assert_ok(yoke_free(words));
}

TEST(a_scoped_guard_leaves_on_continue_break_and_goto)
{
    yoke_stream *stream = new_stream(last_device()), *before = current_stream(last_device());
    for (int round = 0;; round++) {
        assert_ptr_equal(current_stream(last_device()), before);
        YOKE_SCOPED_GUARD(guard);
        assert_ok(yoke_guard_stream(&guard, stream));
        if (round == 0)
            continue;
        break;
    }
    assert_ptr_equal(current_stream(last_device()), before);
    {
        YOKE_SCOPED_GUARD(guard);
        assert_ok(yoke_guard_stream(&guard, stream));
        goto outside;
    }
outside:
    assert_ptr_equal(current_stream(last_device()), before);
    yoke_stream_destroy(stream);
}

TEST(a_guard_restores_the_device_that_its_block_changed)
{
    needs_two_devices();
    int targets[] = {YOKE_CURRENT_DEVICE, 0, 1};
    for (size_t i = 0; i < COUNT(targets); i++) {
        yoke_guard guard;
        assert_ok(yoke_guard_device(&guard, targets[i]));
        assert_ok(yoke_device_set(last_device()));
        yoke_guard_leave(&guard);
        assert_int_equal(current_device(), 0);
    }
}

TEST(a_stream_guard_restores_the_stream_of_its_target_device)
{
    int target = last_device();
    yoke_stream *earlier = new_stream(target), *guarded = new_stream(target);
    yoke_stream *intruder = new_stream(target), *original;
    assert_ok(yoke_stream_exchange(earlier, &original));
    yoke_stream *at_home = current_stream(0);

    yoke_guard guard;
    assert_ok(yoke_guard_stream(&guard, guarded));
    assert_int_equal(current_device(), target);
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), guarded);
    assert_ok(yoke_stream_exchange(intruder, NULL));
    assert_ok(yoke_device_set(0));
    yoke_guard_leave(&guard);

    assert_ptr_equal(current_stream(target), earlier);
    assert_ptr_equal(current_stream(0), at_home);
    assert_ok(yoke_stream_exchange(original, NULL));
    yoke_stream_destroy(earlier);
    yoke_stream_destroy(guarded);
    yoke_stream_destroy(intruder);
}

TEST(a_guard_on_the_null_stream_keeps_the_current_one)
{
    yoke_stream *before = current_stream(0), *other = new_stream(0);
    yoke_guard guard;
    assert_ok(yoke_guard_stream(&guard, NULL));
    assert_ptr_equal(current_stream(0), before);
    assert_ok(yoke_stream_exchange(other, NULL));
    yoke_guard_leave(&guard);
    assert_ptr_equal(current_stream(0), before);
    yoke_stream_destroy(other);
}

TEST(guards_nest_to_any_depth)
{
    enum { DEPTH = 1000, STREAMS = 5 };
    static yoke_guard guards[DEPTH];
    yoke_stream *streams[STREAMS];
    for (int i = 0; i < STREAMS; i++)
        streams[i] = new_stream(i % device_count());
    for (int i = 0; i < DEPTH; i++)
        assert_ok(yoke_guard_stream(&guards[i], streams[i % STREAMS]));
    for (int i = 0; i < STREAMS; i++)
        yoke_stream_destroy(streams[i]);
    for (int i = DEPTH - 1; i >= 0; i--) {
        assert_int_equal(current_device(), i % STREAMS % device_count());
        assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), streams[i % STREAMS]);
        yoke_guard_leave(&guards[i]);
    }
}

TEST(leaving_a_zeroed_failed_or_left_guard_changes_nothing)
{
    yoke_stream *stream = new_stream(last_device());
    yoke_guard zeroed = {{0}}, failed, left, outer;
    memset(&failed, 0xff, sizeof failed);
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "", yoke_guard_device(&failed, device_count()));
    assert_ok(yoke_guard_stream(&left, stream));
    yoke_guard_leave(&left);

    assert_ok(yoke_guard_stream(&outer, stream));
    yoke_guard_leave(NULL);
    yoke_guard_leave(&zeroed);
    yoke_guard_leave(&failed);
    yoke_guard_leave(&left);
    assert_int_equal(current_device(), last_device());
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), stream);
    yoke_guard_leave(&outer);
    yoke_stream_destroy(stream);
}

TEST(leaving_a_guard_keeps_the_last_error)
{
    assert_fails(YOKE_ERROR_LAUNCH_REFUSED, "",
                 yoke_launch(core.add, &(yoke_launch_config){0}, NULL, 0));
    yoke_guard guard;
    assert_ok(yoke_guard_device(&guard, last_device()));
    yoke_guard_leave(&guard);
    assert_int_equal(yoke_last_error()->status, YOKE_ERROR_LAUNCH_REFUSED);
}

CORE_GROUP(guards, CORE_TEST(a_device_guard_switches_and_restores),
           CORE_TEST(data_on_another_device_is_reached_under_a_guard_and_refused_without),
           CORE_TEST(a_scoped_guard_leaves_on_continue_break_and_goto),
           CORE_TEST(a_guard_restores_the_device_that_its_block_changed),
           CORE_TEST(a_stream_guard_restores_the_stream_of_its_target_device),
           CORE_TEST(a_guard_on_the_null_stream_keeps_the_current_one),
           CORE_TEST(guards_nest_to_any_depth),
           CORE_TEST(leaving_a_zeroed_failed_or_left_guard_changes_nothing),
           CORE_TEST(leaving_a_guard_keeps_the_last_error))
