/* Each driver call and each host allocation of a full workload fails in turn. */
#include <sys/mman.h>

#include "base/error.h"
#include "unit/core/fixture.h"

enum { HOME = STEPPED_FOREIGN_CONTEXT + 3, LAUNCHES = 9 };

typedef struct workload {
    yoke_module *module;
    yoke_kernel *add;
    yoke_stream *own, *wrapped;
    yoke_event *event;
    yoke_prepared *prepared;
    yoke_graph *graph;
    unsigned *word, *far, *pinned, *temporary, result;
} workload;

static yoke_status add(const workload *w, unsigned *word, unsigned amount, yoke_stream *stream)
{
    yoke_launch_config config = on(stream);
    return yoke_launch(w->add, &config, YOKE_ARGS(word, amount, 1));
}

static yoke_status make_things(workload *w)
{
    YK_TRY(yoke_module_load("stepped", sizeof "stepped", &w->module));
    YK_TRY(yoke_module_kernel(w->module, "add", &w->add));
    YK_TRY(yoke_stream_create(1, 0, &w->own));
    YK_TRY(yoke_stream_wrap(2, stepped_foreign_queue(2), &w->wrapped));
    YK_TRY(yoke_event_create(0, &w->event));
    YK_TRY(yoke_alloc(sizeof *w->word, w->own, (void **)&w->word));
    YK_TRY(yoke_alloc(3 * MIB, w->wrapped, (void **)&w->far));
    YK_TRY(yoke_alloc_pinned(sizeof *w->pinned, (void **)&w->pinned));
    yoke_launch_config config = on(w->own);
    YK_TRY(yoke_prepared_create(w->add, &config, &w->prepared));
    return yoke_fill(w->word, "", 1, sizeof *w->word, w->own);
}

static yoke_status launch_in_batches(workload *w)
{
    YOKE_SCOPED_GUARD(guard);
    YK_TRY(yoke_guard_stream(&guard, w->own));
    for (unsigned round = 1; round <= 5; round++) {
        yoke_status status = YOKE_OK;
        YK_TRY(yoke_batch_begin(NULL));
        for (int i = 0; i < LAUNCHES && status == YOKE_OK; i++)
            status = yoke_prepared_launch(w->prepared, NULL, YOKE_ARGS(w->word, round, 1));
        yoke_status ended = yoke_batch_end(w->own);
        YK_TRY(status != YOKE_OK ? status : ended);
    }
    return YOKE_OK;
}

static yoke_status record(workload *w)
{
    YK_TRY(yoke_alloc(KIB, w->own, (void **)&w->temporary));
    YK_TRY(add(w, w->temporary, 1, w->own));
    YK_TRY(yoke_free_on(w->temporary, w->own));
    w->temporary = NULL;
    YK_TRY(yoke_event_record(w->event, w->own));
    return add(w, w->word, 100, w->own);
}

static yoke_status run_a_graph(workload *w)
{
    YK_TRY(yoke_graph_begin(w->own));
    yoke_status status = record(w);
    yoke_status ended = yoke_graph_end(w->own, status == YOKE_OK ? &w->graph : NULL);
    YK_TRY(status != YOKE_OK ? status : ended);
    YK_TRY(yoke_graph_launch(w->graph, w->own));
    yoke_launch_config config = on(NULL);
    YK_TRY(yoke_graph_update(w->graph, 1, w->add, &config, YOKE_ARGS(w->word, 1000, 1)));
    return yoke_graph_launch(w->graph, w->own);
}

static yoke_status fetch_the_result(workload *w)
{
    bool done;
    YK_TRY(yoke_event_record(w->event, w->own));
    YK_TRY(yoke_event_query(w->event, &done));
    YK_TRY(yoke_stream_wait(w->wrapped, w->event));
    YK_TRY(yoke_copy(w->far, w->word, sizeof *w->word, w->wrapped));
    YK_TRY(add(w, w->far, 10000, w->wrapped));
    YK_TRY(yoke_copy(w->pinned, w->far, sizeof *w->far, w->wrapped));
    YK_TRY(yoke_copy(&w->result, w->far, sizeof *w->far, w->wrapped));
    YK_TRY(yoke_memory_trim(1));
    /* This one is still queued when everything is destroyed. */
    return add(w, w->word, 1, w->own);
}

static yoke_status work(workload *w)
{
    YK_TRY(make_things(w));
    YK_TRY(launch_in_batches(w));
    YK_TRY(run_a_graph(w));
    YK_TRY(fetch_the_result(w));
    assert_int_equal(w->result, 11100 + 15 * LAUNCHES);
    return YOKE_OK;
}

static void clean_up(const workload *w)
{
    yoke_graph_destroy(w->graph);
    yoke_prepared_destroy(w->prepared);
    yoke_event_destroy(w->event);
    yoke_stream_destroy(w->own);
    yoke_stream_destroy(w->wrapped);
    yoke_module_destroy(w->module);
    void *blocks[] = {w->word, w->far, w->pinned, w->temporary};
    for (size_t i = 0; i < COUNT(blocks); i++)
        assert_ok(yoke_free(blocks[i]));
}

static void assert_nothing_is_left(void)
{
    stepped_kind kinds[] = {KIND_MEMORY, KIND_MODULE, KIND_FUNCTION, KIND_GRAPH};
    for (size_t i = 0; i < COUNT(kinds); i++)
        assert_int_equal(stepped_alive(kinds[i]), 0);
    assert_in_range(stepped_alive(KIND_STREAM), 0, 1);
}

typedef struct trial {
    unsigned offers;
    bool on_the_heap;
    long passes;
} trial;

/* A failure in housekeeping is no failure of the call, so the workload may still succeed. */
static long run_with_one_failure(const trial *given)
{
    register_stepped(given->offers);
    assert_ok(yoke_device_set(3));
    yoke_stream *at_home = current_stream(3);
    stepped_set_context(HOME);
    long before = given->on_the_heap ? heap_allocations() : stepped_calls(ANY_SLOT);
    if (given->on_the_heap)
        heap_fail((uint64_t)(given->passes + 1));
    else
        stepped_fail(ANY_SLOT, given->passes, given->passes >= 0, YOKE_ERROR_DRIVER);

    workload first = {0}, second = {0};
    yoke_status status = work(&first);
    if (status != YOKE_OK && given->on_the_heap)
        assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "host memory", status);
    else if (status != YOKE_OK)
        assert_fails(YOKE_ERROR_DRIVER, "injected failure 1", status);
    clean_up(&first);
    for (int device = 0; device < STEPPED_DEVICES; device++)
        yoke_memory_trim(device);
    long chances = (given->on_the_heap ? heap_allocations() : stepped_calls(ANY_SLOT)) - before;
    heap_fail_end();
    stepped_fail(ANY_SLOT, 0, 0, YOKE_OK);
    assert_int_equal(stepped_context(), HOME);
    assert_int_equal(current_device(), 3);
    assert_ptr_equal(current_stream(3), at_home);

    assert_ok(work(&second));
    clean_up(&second);
    settle();
    assert_nothing_is_left();
    return chances;
}

static long *chances_counted;

static void run_trial(const void *given)
{
    long chances = run_with_one_failure(given);
    if (((const trial *)given)->passes < 0)
        *chances_counted = chances;
}

static void fail_each_in_turn(unsigned offers, bool on_the_heap)
{
    chances_counted =
        mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(chances_counted != MAP_FAILED);
    in_child(run_trial, &(trial){offers, on_the_heap, -1});
    assert_true(*chances_counted > 20);
    for (long passes = 0; passes < *chances_counted; passes++)
        in_child(run_trial, &(trial){offers, on_the_heap, passes});
}

TEST(a_failed_driver_call_is_survived_where_the_driver_offers_everything)
{
    fail_each_in_turn(WITH_EVERYTHING, false);
}

TEST(a_failed_driver_call_is_survived_where_the_driver_offers_little)
{
    fail_each_in_turn(WITH_FILL, false);
}

TEST(a_failed_host_allocation_is_survived)
{
    fail_each_in_turn(WITH_EVERYTHING, true);
    fail_each_in_turn(WITH_FILL, true);
}

/* A faulted device drops its work, and every later call fails with a message of its own. */
TEST(the_first_fault_of_a_device_stays_the_cause_and_cleaning_up_completes)
{
    register_stepped(WITH_FILL | WITH_CHAINS);
    workload w = {0};
    bool done;
    assert_ok(work(&w));
    stepped_run_all();
    stepped_fail(ANY_SLOT, 0, 1000000, YOKE_ERROR_DEVICE_FAULT);
    const char *cause = "injected failure 1,";
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_stream_synchronize(w.own));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, add(&w, w.word, 1, w.own));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_stream_query(w.own, &done));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_device_synchronize(1));
    assert_ok(yoke_batch_begin(w.own));
    assert_ok(add(&w, w.word, 1, w.own));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_batch_end(w.own));
    assert_int_equal(yoke_last_error()->vendor_code, 1001);

    clean_up(&w);
    for (int device = 0; device < STEPPED_DEVICES; device++)
        assert_ok(yoke_memory_trim(device));
    assert_ok(yoke_memory_trim(YOKE_PINNED_MEMORY));
    assert_nothing_is_left();
}

TEST(a_large_copy_that_fails_on_any_thread_reports_it_and_the_next_one_works)
{
    static char host[2][8 * MIB];
    start_stepped(0);
    char *block = new_block(sizeof host[0], NULL);
    memset(host[0], 7, sizeof host[0]);
    stepped_slot slots[] = {SLOT_COPY, SLOT_EVENT_RECORD, SLOT_EVENT_SYNCHRONIZE};
    for (size_t i = 0; i < 2 * COUNT(slots); i++) {
        stepped_fail(slots[i / 2], 3, 1, YOKE_ERROR_DRIVER);
        yoke_status status = i % 2 ? yoke_copy(host[1], block, sizeof host[0], NULL)
                                   : yoke_copy(block, host[0], sizeof host[0], NULL);
        if (stepped_failures())
            assert_fails(YOKE_ERROR_DRIVER, "injected", status);
        stepped_fail(ANY_SLOT, 0, 0, YOKE_OK);
        memset(host[1], 0, sizeof host[1]);
        assert_ok(yoke_copy(block, host[0], sizeof host[0], NULL));
        assert_ok(yoke_copy(host[1], block, sizeof host[0], NULL));
        assert_int_equal(memcmp(host[0], host[1], sizeof host[0]), 0);
    }
}

UNIT_GROUP(failures, UNIT_TEST(a_failed_driver_call_is_survived_where_the_driver_offers_everything),
           UNIT_TEST(a_failed_driver_call_is_survived_where_the_driver_offers_little),
           UNIT_TEST(a_failed_host_allocation_is_survived),
           UNIT_TEST(the_first_fault_of_a_device_stays_the_cause_and_cleaning_up_completes),
           UNIT_TEST(a_large_copy_that_fails_on_any_thread_reports_it_and_the_next_one_works))
