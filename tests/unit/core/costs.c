/* Warm calls take no heap memory, and long runs stay bounded. */
#include "unit/core/fixture.h"

static struct {
    yoke_stream *streams[2];
    yoke_event *event;
    yoke_prepared *prepared;
    yoke_graph *graph;
    unsigned *word, *pinned;
} fixed;

static void start(unsigned offers)
{
    start_stepped(offers);
    fixed.streams[0] = new_stream(1);
    fixed.streams[1] = new_stream(2);
    fixed.event = new_event(0);
    fixed.word = new_block(sizeof *fixed.word, fixed.streams[0]);
    fixed.pinned = new_pinned(sizeof *fixed.pinned);
    yoke_launch_config config = on(fixed.streams[0]);
    assert_ok(yoke_prepared_create(kernels.add, &config, &fixed.prepared));
    assert_ok(yoke_graph_begin(fixed.streams[0]));
    assert_ok(add_one(fixed.word, fixed.streams[0]));
    assert_ok(yoke_graph_end(fixed.streams[0], &fixed.graph));
}

static void launch(void)
{
    assert_ok(add_one(fixed.word, fixed.streams[0]));
    assert_ok(yoke_prepared_launch(fixed.prepared, fixed.streams[0], YOKE_ARGS(fixed.word, 1, 1)));
    assert_ok(yoke_graph_launch(fixed.graph, fixed.streams[0]));
    assert_ok(yoke_copy(fixed.pinned, fixed.word, sizeof *fixed.word, fixed.streams[0]));
}

static void launch_a_batch(void)
{
    static unsigned value;
    assert_ok(yoke_batch_begin(NULL));
    for (int i = 0; i < 100; i++)
        assert_ok(note(kernels.note, value++, NULL));
    assert_ok(yoke_batch_end(NULL));
}

static void guard(void)
{
    YOKE_SCOPED_GUARD(outer);
    YOKE_SCOPED_GUARD(inner);
    assert_ok(yoke_guard_device(&outer, 3));
    assert_ok(yoke_guard_stream(&inner, fixed.streams[1]));
}

static void record_and_wait(void)
{
    give_work(fixed.streams[0]);
    assert_ok(yoke_event_record(fixed.event, fixed.streams[0]));
    assert_ok(yoke_stream_wait(fixed.streams[1], fixed.event));
}

static void allocate_in_stream_order(void)
{
    void *small = new_block(300, fixed.streams[0]), *large = new_block(3 * MIB, fixed.streams[0]);
    give_work(fixed.streams[1]);
    assert_ok(yoke_free_on(small, fixed.streams[0]));
    assert_ok(yoke_free_on(large, fixed.streams[0]));
}

static void allocate_beside_a_busy_stream(void)
{
    void *block = new_block(64 * KIB, fixed.streams[0]);
    give_work(fixed.streams[1]);
    assert_ok(yoke_free(block));
}

static void make_and_destroy_everything(void)
{
    stepped_kernels own = load_kernels();
    yoke_stream *stream = new_stream(0);
    yoke_graph *graph;
    void *block = new_block(KIB, stream);
    assert_ok(yoke_graph_begin(stream));
    assert_ok(note(own.note, 0, stream));
    assert_ok(yoke_graph_end(stream, &graph));
    assert_ok(yoke_graph_launch(graph, stream));
    yoke_event_destroy(recorded_event(stream));
    yoke_graph_destroy(graph);
    yoke_module_destroy(own.module);
    assert_ok(yoke_free_on(block, stream));
    yoke_stream_destroy(stream);
}

/* The devices keep up, a little behind. */
static void repeat(void (*action)(void), int times)
{
    for (int i = 1; i <= times; i++) {
        action();
        if (i % 20 == 0)
            stepped_run_all();
    }
}

static void count_warm_allocations(const void *offers)
{
    void (*actions[])(void) = {launch, launch_a_batch, guard, record_and_wait,
                               allocate_in_stream_order};
    start(*(const unsigned *)offers);
    for (size_t i = 0; i < COUNT(actions); i++) {
        repeat(actions[i], 40);
        long before = heap_allocations();
        repeat(actions[i], 200);
        assert_int_equal(heap_allocations(), before);
    }
}

TEST(warm_launches_batches_guards_events_and_allocations_take_no_heap_memory)
{
    in_child(count_warm_allocations, &(unsigned){0});
    in_child(count_warm_allocations, &(unsigned){WITH_EVERYTHING});
}

TEST(a_launch_asks_the_driver_for_its_device_and_the_launch_alone)
{
    start(WITH_EVERYTHING);
    repeat(launch, 2);
    long before = stepped_calls(ANY_SLOT);
    assert_ok(add_one(fixed.word, fixed.streams[0]));
    assert_int_equal(stepped_calls(ANY_SLOT) - before, 2);
}

static long driver_objects(void)
{
    long sum = 0;
    for (stepped_kind kind = 0; kind < KIND_COUNT; kind++)
        sum += stepped_alive(kind);
    return sum;
}

static void check_bounded(void (*action)(void), int times)
{
    start(WITH_EVERYTHING);
    repeat(action, times < 20000 ? times : 20000);
    long bytes = heap_live_bytes(), objects = driver_objects();
    repeat(action, times);
    assert_true(heap_live_bytes() <= bytes + 64 * (long)KIB);
    assert_true(driver_objects() <= objects + 32);
    assert_int_equal(stepped_waits(), 0);
}

TEST(a_million_records_and_waits_stay_bounded)
{
    check_bounded(record_and_wait, 1000000);
}

TEST(frees_beside_a_busy_stream_stay_bounded)
{
    check_bounded(allocate_beside_a_busy_stream, 50000);
}

TEST(making_and_destroying_things_without_ever_waiting_stays_bounded)
{
    check_bounded(make_and_destroy_everything, 1000);
}

UNIT_GROUP(costs,
           UNIT_TEST(warm_launches_batches_guards_events_and_allocations_take_no_heap_memory),
           UNIT_TEST(a_launch_asks_the_driver_for_its_device_and_the_launch_alone),
           UNIT_TEST(a_million_records_and_waits_stay_bounded),
           UNIT_TEST(frees_beside_a_busy_stream_stay_bounded),
           UNIT_TEST(making_and_destroying_things_without_ever_waiting_stays_bounded))
