/* Fails each driver call and each host allocation in turn, through a whole workload. The leak
 * checker of a sanitizer build looks after host memory. */
#include <inttypes.h>
#include <sys/wait.h>

#include "drivers/suite/fixture.h"
#include "support/heap.h"

/* Calls whose failure nobody can mend: they let go of something, keep the thread's own state, or
 * describe another failure. */
#define CALLS_THAT_MAY_FAIL                                                                        \
    "!(*Destroy|*Free*|*Unload|*Release|*Unregister|cuCtx?etCurrent|hipSetDevice|*CaptureMode|"    \
    "*Error*)"

enum { BATCH = 40 };

typedef struct belongings {
    test_kernels kernels;
    yoke_stream *near, *far;
    yoke_event *start, *end;
    yoke_graph *graph;
    void *words, *far_words, *pinned;
} belongings;

#define STEP(...)                                                                                  \
    do {                                                                                           \
        yoke_status status_ = (__VA_ARGS__);                                                       \
        if (status_ != YOKE_OK) {                                                                  \
            assert_int_equal(yoke_last_error()->status, status_);                                  \
            return status_;                                                                        \
        }                                                                                          \
    } while (0)

static void set_flag(void *flag)
{
    *(bool *)flag = true;
}

/* Needs no kernel, so it is quick in a new process. */
static yoke_status move_memory(belongings *own)
{
    static bool called;
    unsigned host[WORDS] = {0};
    double milliseconds;
    bool done;
    called = false;
    STEP(yoke_stream_create(0, -1, &own->near));
    STEP(yoke_stream_create(1, 0, &own->far));
    STEP(yoke_event_create(YOKE_EVENT_TIMING, &own->start));
    STEP(yoke_event_create(YOKE_EVENT_TIMING, &own->end));
    STEP(yoke_alloc(WORDS_BYTES, own->near, &own->words));
    STEP(yoke_alloc(WORDS_BYTES, own->far, &own->far_words));
    STEP(yoke_alloc_pinned(WORDS_BYTES, &own->pinned));
    STEP(yoke_event_record(own->start, own->far));
    STEP(yoke_fill(own->far_words, &(uint64_t){0x500000005}, 8, WORDS_BYTES, own->far));
    STEP(yoke_event_record(own->end, own->far));
    STEP(yoke_stream_wait(own->near, own->end));
    STEP(yoke_copy(own->words, own->far_words, WORDS_BYTES, own->near));
    STEP(yoke_copy_2d(own->pinned, 16, own->words, 16, 16, WORDS_BYTES / 16, own->near));
    STEP(yoke_stream_call(own->near, set_flag, &called));
    STEP(yoke_copy(host, own->words, sizeof host, own->near));
    STEP(yoke_stream_query(own->far, &done));
    STEP(yoke_event_elapsed(own->start, own->end, &milliseconds));
    STEP(yoke_stream_synchronize(own->near));
    assert_true(called);
    assert_int_equal(host[WORDS - 1], 5);
    assert_memory_equal(own->pinned, host, sizeof host);
    return YOKE_OK;
}

static yoke_status add_in_a_batch(const belongings *own)
{
    STEP(yoke_batch_begin(own->near));
    yoke_status status = YOKE_OK;
    for (int i = 0; i < BATCH && status == YOKE_OK; i++)
        status = launch_on(own->near, own->kernels.add, own->words, (unsigned)i);
    yoke_status ended = yoke_batch_end(own->near);
    return status != YOKE_OK ? status : ended;
}

static yoke_status record_graph(belongings *own)
{
    STEP(yoke_graph_begin(own->near));
    yoke_status status = launch_on(own->near, own->kernels.scale, own->words, 2);
    if (status == YOKE_OK)
        status = yoke_copy(own->pinned, own->words, WORDS_BYTES, own->near);
    yoke_status ended = yoke_graph_end(own->near, status == YOKE_OK ? &own->graph : NULL);
    return status != YOKE_OK ? status : ended;
}

static yoke_status relay_under_a_guard(const belongings *own, unsigned *found)
{
    YOKE_SCOPED_GUARD(guard);
    yoke_launch_config config = {YOKE_DIM(1), YOKE_DIM(2), .shared_bytes = 60 * KIB};
    STEP(yoke_guard_stream(&guard, own->near));
    STEP(yoke_launch(own->kernels.relay, &config, YOKE_ARGS(own->words, 100U, 9U)));
    return yoke_copy(found, own->words, sizeof *found, NULL);
}

static yoke_status run_kernels(belongings *own)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(WORDS)};
    unsigned relayed;
    STEP(move_memory(own));
    STEP(yoke_module_compile(kernel_source(), NULL, &own->kernels.module));
    STEP(kernels_find(&own->kernels));
    STEP(launch_on(own->far, own->kernels.add, own->far_words, 1));
    STEP(add_in_a_batch(own));
    STEP(record_graph(own));
    STEP(yoke_graph_launch(own->graph, own->near));
    STEP(yoke_graph_update(own->graph, 0, own->kernels.scale, &config,
                           YOKE_ARGS(own->words, 3U, (unsigned)WORDS)));
    STEP(yoke_graph_launch(own->graph, own->near));
    STEP(relay_under_a_guard(own, &relayed));
    STEP(yoke_device_synchronize(0));
    assert_int_equal(relayed, 9);
    assert_int_equal(((unsigned *)own->pinned)[1], (5 + BATCH * (BATCH - 1) / 2) * 2 * 3);
    STEP(yoke_memory_trim(1));
    return YOKE_OK;
}

static void release(belongings *own)
{
    yoke_graph_destroy(own->graph);
    yoke_module_destroy(own->kernels.module);
    assert_ok(yoke_free(own->words));
    assert_ok(yoke_free(own->far_words));
    assert_ok(yoke_free(own->pinned));
    yoke_event_destroy(own->start);
    yoke_event_destroy(own->end);
    yoke_stream_destroy(own->near);
    yoke_stream_destroy(own->far);
    for (int device = 0; device < 2; device++)
        assert_ok(yoke_device_synchronize(device));
    assert_ok(yoke_memory_trim(0));
    assert_ok(yoke_memory_trim(1));
    assert_ok(yoke_memory_trim(YOKE_PINNED_MEMORY));
}

/* ---- The sweep ---- */

typedef enum victim { DRIVER_ERROR, DRIVER_MEMORY, HOST_MEMORY } victim;

static struct trial {
    yoke_status (*workload)(belongings *);
    victim victim;
    uint64_t nth;
    uint64_t live[SIM_KIND_COUNT]; /* after a run in which nothing failed */
} trial;

static void arm(void)
{
    if (trial.victim == HOST_MEMORY)
        heap_fail(trial.nth);
    else
        sim_fail(gpu(), CALLS_THAT_MAY_FAIL, trial.nth, trial.victim == DRIVER_MEMORY);
}

static const char *disarm(void)
{
    return trial.victim == HOST_MEMORY ? heap_fail_end() : sim_fail_end(gpu());
}

static void run_undisturbed(void)
{
    belongings own = {0};
    assert_ok(trial.workload(&own));
    release(&own);
}

/* yoke keeps its events for reuse, so a new order of things may leave a few more. */
static void assert_nothing_leaked(const char *call)
{
    for (sim_kind kind = 0; kind < SIM_KIND_COUNT; kind++) {
        uint64_t live = sim_count_live(gpu(), kind);
        if (live > trial.live[kind] + (kind == SIM_EVENT ? 8 : 0))
            fail_msg("after failure %" PRIu64 ", of %s, %" PRIu64
                     " of the kind \"%s\" are left, and not %" PRIu64,
                     trial.nth, call, live, sim_kind_name(kind), trial.live[kind]);
    }
}

/* Returns the call that failed, or NULL if the workload makes fewer than that. */
static const char *run_disturbed(void)
{
    belongings own = {0};
    int device = current_device();
    yoke_stream *stream = current_stream(device);
    arm();
    yoke_status status = trial.workload(&own);
    const char *call = disarm();

    yoke_status expected =
        trial.victim == DRIVER_ERROR ? YOKE_ERROR_DRIVER : YOKE_ERROR_OUT_OF_MEMORY;
    if (status != YOKE_OK && (!call || status != expected))
        fail_msg("failure %" PRIu64 ", of %s, gave %s: %s", trial.nth, call ? call : "nothing",
                 yoke_status_name(status), yoke_last_error()->message);
    if (current_device() != device || current_stream(device) != stream)
        fail_msg("failure %" PRIu64 ", of %s, changed the device or the stream", trial.nth, call);
    release(&own);
    return call;
}

static void sweep_warm(victim chosen, uint64_t at_least)
{
    trial = (struct trial){.workload = run_kernels, .victim = chosen};
    assert_ok(yoke_device_set(1));
    current_stream(1); /* a default stream lasts */
    run_undisturbed();
    for (sim_kind kind = 0; kind < SIM_KIND_COUNT; kind++)
        trial.live[kind] = sim_count_live(gpu(), kind);
    const char *call;
    for (trial.nth = 1; (call = run_disturbed()); trial.nth++) {
        assert_nothing_leaked(call);
        run_undisturbed();
    }
    assert_in_range(trial.nth, at_least, UINT64_MAX);
}

TEST(any_driver_call_may_fail)
{
    sweep_warm(DRIVER_ERROR, 50);
}

TEST(any_driver_call_may_run_out_of_memory)
{
    sweep_warm(DRIVER_MEMORY, 50);
}

TEST(any_host_allocation_may_fail)
{
    sweep_warm(HOST_MEMORY, 30);
}

/* ---- What happens once in a process needs a new one for each failure ---- */

enum { NOTHING_FAILED = 42 };

static void disturb_first_use(void)
{
    assert_int_equal(device_count(), 2);
    if (!run_disturbed())
        exit(NOTHING_FAILED);
    run_undisturbed();
}

static void disturb_start(void)
{
    const char *name;
    arm();
    yoke_status status = yoke_accelerator(&name);
    if (!disarm())
        exit(NOTHING_FAILED);
    assert_int_equal(yoke_accelerator(&name), status);
    if (status == YOKE_OK)
        run_undisturbed();
    else
        assert_fails(YOKE_ERROR_NO_ACCELERATOR, getenv("YOKE_BACKEND"), yoke_accelerator(&name));
}

static void sweep_cold(void (*child)(void))
{
    static const victim victims[] = {DRIVER_ERROR, HOST_MEMORY};
    for (size_t i = 0; i < COUNT(victims); i++) {
        int status = 0;
        for (trial = (struct trial){move_memory, victims[i], .nth = 1}; status == 0; trial.nth++) {
            char *output;
            status = run_child(child, &output);
            if (*output || (status != 0 && status != W_EXITCODE(NOTHING_FAILED, 0)))
                fail_msg("failure %" PRIu64 " of kind %d: %s", trial.nth, trial.victim, output);
            free(output);
        }
        assert_in_range(trial.nth, 3, UINT64_MAX);
    }
}

TEST(anything_may_fail_at_a_devices_first_use)
{
    sweep_cold(disturb_first_use);
}

TEST(anything_may_fail_while_the_driver_starts)
{
    sweep_cold(disturb_start);
}

SUITE_GROUP(failures, NULL, NULL, cmocka_unit_test(any_driver_call_may_fail),
            cmocka_unit_test(any_driver_call_may_run_out_of_memory),
            cmocka_unit_test(any_host_allocation_may_fail),
            cmocka_unit_test(anything_may_fail_at_a_devices_first_use),
            cmocka_unit_test(anything_may_fail_while_the_driver_starts))
