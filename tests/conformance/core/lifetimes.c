/* Things are destroyed at the worst moment, and the work must still be done. */
#include "conformance/core/fixture.h"
#include "support/threads.h"

static void add_with(yoke_kernel *add, unsigned *words, int times, yoke_stream *stream)
{
    yoke_launch_config config = over_words(WORDS, stream);
    for (int i = 0; i < times; i++)
        assert_ok(yoke_launch(add, &config, YOKE_ARGS(words, 1, WORDS)));
}

TEST(a_module_can_be_destroyed_with_launches_in_flight_and_held)
{
    yoke_kernel *add;
    yoke_module *module = new_add_module(&add);
    unsigned *words = new_words(0, NULL);
    add_with(add, words, 1, NULL);
    gate_close(NULL);
    add_with(add, words, 2, NULL);
    assert_ok(yoke_batch_begin(NULL));
    add_with(add, words, 37, NULL);
    yoke_module_destroy(module);
    gate_open();
    add_with(core.add, words, 40, NULL);
    assert_ok(yoke_batch_end(NULL));
    assert_words(words, 80, NULL);

    /* Whatever carried that batch now carries one without the module. */
    assert_ok(yoke_memory_trim(0));
    assert_ok(yoke_batch_begin(NULL));
    add_with(core.add, words, 80, NULL);
    assert_ok(yoke_batch_end(NULL));
    assert_words(words, 160, NULL);
    assert_ok(yoke_free(words));
}

TEST(a_prepared_launch_keeps_its_module_and_needs_no_particular_stream)
{
    yoke_kernel *add;
    yoke_module *module = new_add_module(&add);
    yoke_launch_config config = over_words(WORDS, new_stream(0));
    yoke_prepared *prepared;
    unsigned *words = new_words(0, NULL);
    assert_ok(yoke_prepared_create(add, &config, &prepared));
    yoke_module_destroy(module);
    yoke_stream_destroy(config.stream);
    assert_ok(yoke_device_synchronize(0));
    assert_ok(yoke_batch_begin(NULL));
    assert_ok(yoke_prepared_launch(prepared, NULL, YOKE_ARGS(words, 6, WORDS)));
    yoke_prepared_destroy(prepared);
    assert_ok(yoke_batch_end(NULL));
    assert_words(words, 6, NULL);
    assert_ok(yoke_free(words));
}

TEST(a_destroyed_stream_finishes_its_work_and_its_events_stay_usable)
{
    yoke_stream *stream = new_stream(last_device());
    unsigned *words = new_pinned_words();
    gate_close(stream);
    add_with(core.add, words, 5, stream);
    yoke_event *event = recorded_event(stream);
    yoke_stream_destroy(stream);
    assert_false(event_is_done(event) && gate_holds());
    gate_open();
    assert_ok(yoke_event_synchronize(event));
    assert_true(words_are(words, 5));
    assert_ok(yoke_device_synchronize(last_device()));
    assert_true(event_is_done(event));
    yoke_event_destroy(event);
    assert_ok(yoke_free(words));
}

TEST(a_stream_destroyed_inside_a_batch_still_runs_what_was_held)
{
    yoke_stream *stream = new_stream(0);
    unsigned *words = new_pinned_words();
    assert_ok(yoke_batch_begin(stream));
    add_with(core.add, words, 21, stream);
    yoke_stream_destroy(stream);
    assert_ok(yoke_device_synchronize(0));
    assert_true(words_are(words, 21));
    assert_ok(yoke_free(words));
}

static void check_current_stream_works(void)
{
    assert_ok(yoke_device_synchronize(0));
    assert_ok(yoke_memory_trim(0));
    unsigned *words = new_words(1, NULL);
    add_with(core.add, words, 1, NULL);
    assert_words(words, 2, NULL);
    assert_ok(yoke_free(words));
}

TEST(a_stream_saved_in_a_guard_outlives_its_destruction)
{
    yoke_stream *saved = new_stream(0), *inner = new_stream(0);
    yoke_guard guards[2];
    assert_ok(yoke_guard_stream(&guards[0], saved));
    assert_ok(yoke_guard_stream(&guards[1], inner));
    yoke_stream_destroy(saved);
    yoke_stream_destroy(inner);
    check_current_stream_works();
    yoke_guard_leave(&guards[1]);
    assert_ptr_equal(current_stream(0), saved);
    check_current_stream_works();
    yoke_guard_leave(&guards[0]);
}

TEST(the_stream_that_an_exchange_returns_can_be_put_back_after_its_destruction)
{
    yoke_stream *first = new_stream(0), *original, *previous;
    assert_ok(yoke_stream_exchange(first, &original));
    assert_ok(yoke_stream_exchange(original, &previous));
    yoke_stream_destroy(first);
    check_current_stream_works();
    assert_ok(yoke_stream_exchange(previous, NULL));
    check_current_stream_works();
    assert_ok(yoke_stream_exchange(original, NULL));
}

static void destroy_stream(__attribute__((unused)) int index, void *stream)
{
    yoke_stream_destroy(stream);
}

TEST(a_stream_current_on_one_thread_can_be_destroyed_by_another)
{
    yoke_stream *stream = new_stream(0), *original;
    assert_ok(yoke_stream_exchange(stream, &original));
    assert_ok(yoke_batch_begin(NULL));
    run_threads(1, destroy_stream, stream);
    check_current_stream_works();
    assert_ok(yoke_batch_end(NULL));
    assert_ok(yoke_stream_exchange(original, NULL));
}

static void end_inside_a_batch(__attribute__((unused)) int index, void *words)
{
    yoke_stream *stream;
    require_ok(yoke_stream_create(0, 0, &stream));
    require_ok(yoke_stream_exchange(stream, NULL));
    yoke_stream_destroy(stream);
    require_ok(yoke_batch_begin(NULL));
    for (int i = 0; i < 5; i++)
        require_ok(add_to(words, 1, NULL));
}

TEST(a_thread_that_ends_inside_a_batch_loses_no_launch)
{
    unsigned *words = new_pinned_words();
    run_threads(1, end_inside_a_batch, words);
    assert_ok(yoke_device_synchronize(0));
    assert_true(words_are(words, 5));
    assert_ok(yoke_free(words));
}

TEST(memory_outlives_the_stream_that_allocated_it)
{
    yoke_stream *stream = new_stream(0);
    unsigned *words = new_words(7, stream);
    order_streams(stream, NULL);
    yoke_stream_destroy(stream);
    check_current_stream_works();
    assert_words(words, 7, NULL);
    assert_ok(yoke_free_on(words, NULL));
}

CORE_GROUP(lifetimes, CORE_TEST(a_module_can_be_destroyed_with_launches_in_flight_and_held),
           CORE_TEST(a_prepared_launch_keeps_its_module_and_needs_no_particular_stream),
           CORE_TEST(a_destroyed_stream_finishes_its_work_and_its_events_stay_usable),
           CORE_TEST(a_stream_destroyed_inside_a_batch_still_runs_what_was_held),
           CORE_TEST(a_stream_saved_in_a_guard_outlives_its_destruction),
           CORE_TEST(the_stream_that_an_exchange_returns_can_be_put_back_after_its_destruction),
           CORE_TEST(a_stream_current_on_one_thread_can_be_destroyed_by_another),
           CORE_TEST(a_thread_that_ends_inside_a_batch_loses_no_launch),
           CORE_TEST(memory_outlives_the_stream_that_allocated_it))
