#include <limits.h>

#include "conformance/core/fixture.h"

TEST(the_stream_decides_the_device_of_its_work)
{
    for (int device = 0; device < device_count(); device++) {
        yoke_stream *stream = new_stream(device);
        unsigned *words = new_words(1, stream);
        int found;
        assert_ok(yoke_stream_device(stream, &found));
        assert_int_equal(found, device);
        assert_ok(yoke_pointer_device(words, &found));
        assert_int_equal(found, device);
        assert_ok(add_to(words, 2, stream));
        assert_words(words, 3, stream);
        assert_int_equal(current_device(), 0);
        assert_ok(yoke_free_on(words, stream));
        yoke_stream_destroy(stream);
    }
}

TEST(any_priority_is_clamped)
{
    int priorities[] = {INT_MIN, -1, 1, INT_MAX};
    for (size_t i = 0; i < COUNT(priorities); i++) {
        yoke_stream *stream;
        assert_ok(yoke_stream_create(YOKE_CURRENT_DEVICE, priorities[i], &stream));
        unsigned *words = new_words(4, stream);
        assert_words(words, 4, stream);
        assert_ok(yoke_free(words));
        yoke_stream_destroy(stream);
    }
}

TEST(exchanging_a_stream_leaves_the_current_device_alone)
{
    yoke_stream *stream = new_stream(last_device()), *before = current_stream(last_device());
    yoke_stream *previous;
    assert_ok(yoke_stream_exchange(stream, &previous));
    assert_ptr_equal(previous, before);
    assert_ptr_equal(current_stream(last_device()), stream);
    assert_int_equal(current_device(), 0);
    assert_ok(yoke_stream_exchange(previous, &previous));
    assert_ptr_equal(previous, stream);
    yoke_stream_destroy(stream);
}

TEST(a_stream_is_done_only_once_its_work_is)
{
    yoke_stream *stream = new_stream(0);
    unsigned *words = new_pinned_words();
    assert_true(stream_is_done(stream));
    gate_close(stream);
    assert_ok(add_to(words, 1, stream));
    assert_false(stream_is_done(stream) && gate_holds());
    gate_open();
    assert_ok(yoke_stream_synchronize(stream));
    assert_true(words_are(words, 1));
    assert_true(stream_is_done(stream));
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

typedef struct witness {
    unsigned *words;
    bool saw_earlier_work;
} witness;

static void look_and_overwrite(void *context)
{
    witness *call = context;
    call->saw_earlier_work = words_are(call->words, 5);
    for (int i = 0; i < WORDS; i++)
        call->words[i] = 70;
}

TEST(a_host_callback_runs_between_earlier_and_later_work)
{
    needs(HOST_CALLBACKS);
    yoke_stream *stream = new_stream(last_device());
    witness call = {.words = new_pinned_words()};
    assert_ok(add_to(call.words, 5, stream));
    assert_ok(yoke_stream_call(stream, look_and_overwrite, &call));
    assert_ok(add_to(call.words, 2, stream));
    assert_ok(yoke_stream_synchronize(stream));
    assert_true(call.saw_earlier_work);
    assert_true(words_are(call.words, 72));
    assert_ok(yoke_free(call.words));
    yoke_stream_destroy(stream);
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

TEST(every_host_callback_runs_once)
{
    needs(HOST_CALLBACKS);
    int calls = 0;
    for (int i = 0; i < 300; i++)
        assert_ok(yoke_stream_call(NULL, count_call, &calls));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(calls, 300);
}

TEST(wrapping_a_known_stream_gives_its_handle_and_destroying_the_wrap_keeps_it)
{
    yoke_stream *stream = new_stream(last_device()), *wrapped;
    for (int i = 0; i < 3; i++) {
        assert_ok(yoke_stream_wrap(last_device(), native_of(stream), &wrapped));
        assert_ptr_equal(wrapped, stream);
        yoke_stream_destroy(wrapped);
    }
    unsigned *words = new_words(8, stream);
    assert_words(words, 8, stream);
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

TEST(wrapping_null_gives_the_default_stream_which_outlives_the_wrap)
{
    for (int device = 0; device < device_count(); device++) {
        yoke_stream *wrapped;
        assert_ok(yoke_stream_wrap(device, NULL, &wrapped));
        assert_ptr_equal(wrapped, current_stream(device));
        yoke_stream_destroy(wrapped);
        assert_ok(yoke_stream_wrap(device, native_of(current_stream(device)), &wrapped));
        assert_ptr_equal(wrapped, current_stream(device));
        yoke_stream_destroy(wrapped);

        unsigned *words = new_words(9, current_stream(device));
        assert_words(words, 9, current_stream(device));
        assert_ok(yoke_free(words));
    }
}

TEST(wrapping_a_stream_for_the_wrong_device_is_refused)
{
    needs_two_devices();
    yoke_stream *stream = new_stream(1), *wrapped;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_stream_wrap(0, native_of(stream), &wrapped));
    assert_null(wrapped);
    yoke_stream_destroy(stream);
}

/* The host's stream has to last as long as the process. */
static struct {
    int device;
    yoke_stream *stream;
    void *native;
} host;

static void *ask_host(int *device)
{
    if (*device == YOKE_CURRENT_DEVICE)
        *device = host.device;
    return *device == host.device ? host.native : NULL;
}

static void follow_host(void)
{
    if (!host.stream) {
        host.device = last_device();
        host.stream = new_stream(host.device);
        host.native = native_of(host.stream);
    }
    yoke_follow_host(ask_host);
}

TEST(the_host_hook_supplies_the_current_device_and_stream)
{
    yoke_stream *usual = current_stream(last_device());
    follow_host();
    assert_int_equal(current_device(), host.device);
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), host.stream);

    unsigned *words = new_words(1, NULL);
    assert_ok(add_to(words, 1, NULL));
    assert_words(words, 2, host.stream);
    assert_ok(yoke_free(words));

    yoke_follow_host(NULL);
    assert_int_equal(current_device(), 0);
    assert_ptr_equal(current_stream(last_device()), usual);
}

TEST(a_guard_overrules_the_host_hook_until_it_is_left)
{
    yoke_stream *own = new_stream(0);
    follow_host();
    yoke_guard guard;
    assert_ok(yoke_guard_stream(&guard, own));
    assert_int_equal(current_device(), 0);
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), own);
    yoke_guard_leave(&guard);
    assert_int_equal(current_device(), host.device);
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), host.stream);

    assert_ok(yoke_guard_device(&guard, YOKE_CURRENT_DEVICE));
    assert_int_equal(current_device(), host.device);
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), host.stream);
    yoke_guard_leave(&guard);
    yoke_stream_destroy(own);
}

CORE_GROUP(streams, CORE_TEST(the_stream_decides_the_device_of_its_work),
           CORE_TEST(any_priority_is_clamped),
           CORE_TEST(exchanging_a_stream_leaves_the_current_device_alone),
           CORE_TEST(a_stream_is_done_only_once_its_work_is),
           CORE_TEST(a_host_callback_runs_between_earlier_and_later_work),
           CORE_TEST(every_host_callback_runs_once),
           CORE_TEST(wrapping_a_known_stream_gives_its_handle_and_destroying_the_wrap_keeps_it),
           CORE_TEST(wrapping_null_gives_the_default_stream_which_outlives_the_wrap),
           CORE_TEST(wrapping_a_stream_for_the_wrong_device_is_refused),
           CORE_TEST(the_host_hook_supplies_the_current_device_and_stream),
           CORE_TEST(a_guard_overrules_the_host_hook_until_it_is_left))
