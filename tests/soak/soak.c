/* Usage: yoke-soak [LAUNCHES]
 * Launches, allocations and events, for a long time: memory must stay flat. */
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "soak.kernel.h"
#include "support/check.h"

enum { ROUND = 256, ROUNDS_IN_FLIGHT = 4, UNBATCHED_EVERY = 32, MIB = 1 << 20 };
enum { FEWEST_LAUNCHES = ROUND * UNBATCHED_EVERY * 4 };

static long long launches = 50000000;

typedef struct workload {
    yoke_kernel *kernel;
    yoke_stream *streams[2];
    unsigned *sums, wanted[2];
    yoke_event *ends[ROUNDS_IN_FLIGHT];
    long long round;
} workload;

typedef struct usage {
    long long heap, resident, reserved, on_device;
} usage;

static usage measure(void)
{
    yoke_memory_stats stats;
    size_t free_bytes, total_bytes;
    assert_ok(yoke_device_synchronize(0));
    assert_ok(yoke_memory_describe(0, &stats));
    assert_ok(yoke_memory_available(0, &free_bytes, &total_bytes));

    char pages[128];
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(pages, sizeof pages, file));
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    return (usage){.heap = (long long)(heap.uordblks + heap.hblkhd),
                   .resident = strtoll(strchr(pages, ' '), NULL, 10) * sysconf(_SC_PAGESIZE),
                   .reserved = (long long)stats.reserved_bytes,
                   .on_device = (long long)(total_bytes - free_bytes)};
}

static void tally(workload *work, int stream, void *scratch, unsigned amount)
{
    yoke_launch_config config = {
        .grid = YOKE_DIM(1), .block = YOKE_DIM(1), .stream = work->streams[stream]};
    assert_ok(yoke_launch(work->kernel, &config, YOKE_ARGS(work->sums + stream, scratch, amount)));
    work->wanted[stream] += amount;
}

/* One stream works on a new block, and the other uses it last. */
static void run_round(workload *work)
{
    void *scratch;
    bool batched = work->round % UNBATCHED_EVERY;
    assert_ok(yoke_alloc((size_t)256 << work->round % 7, work->streams[0], &scratch));
    if (batched)
        assert_ok(yoke_batch_begin(work->streams[0]));
    for (unsigned i = 0; i < ROUND; i++)
        tally(work, 0, scratch, i + (unsigned)work->round);
    if (batched)
        assert_ok(yoke_batch_end(work->streams[0]));

    yoke_event *filled, *end = work->ends[work->round++ % ROUNDS_IN_FLIGHT];
    assert_ok(yoke_event_create(0, &filled));
    assert_ok(yoke_event_record(filled, work->streams[0]));
    assert_ok(yoke_stream_wait(work->streams[1], filled));
    yoke_event_destroy(filled);
    tally(work, 1, scratch, 1);
    assert_ok(yoke_free(scratch));
    assert_ok(yoke_event_synchronize(end));
    assert_ok(yoke_event_record(end, work->streams[1]));
}

static bool stayed_flat(const char *what, long long before, long long after, long long allowed)
{
    printf("%-18s %12lld bytes, then %+10lld (%lld allowed)\n", what, before, after - before,
           allowed);
    return after - before <= allowed;
}

TEST(memory_stays_flat_and_every_launch_runs_once)
{
    workload work = {0};
    yoke_module *module;
    assert_ok(yoke_module_compile(soak_kernel, NULL, &module));
    assert_ok(yoke_module_kernel(module, "tally", &work.kernel));
    for (size_t i = 0; i < COUNT(work.streams); i++)
        assert_ok(yoke_stream_create(0, 0, &work.streams[i]));
    for (size_t i = 0; i < COUNT(work.ends); i++)
        assert_ok(yoke_event_create(0, &work.ends[i]));
    assert_ok(yoke_alloc(sizeof work.wanted, work.streams[0], (void **)&work.sums));
    assert_ok(yoke_copy(work.sums, work.wanted, sizeof work.wanted, work.streams[0]));

    while (work.round < launches / ROUND / 4)
        run_round(&work);
    usage warm = measure();
    while (work.round * ROUND < launches)
        run_round(&work);
    usage last = measure();

    unsigned sums[2];
    assert_ok(yoke_copy(sums, work.sums, sizeof sums, work.streams[0]));
    assert_memory_equal(sums, work.wanted, sizeof sums);
    bool flat = stayed_flat("heap", warm.heap, last.heap, MIB / 2);
    flat &= stayed_flat("resident", warm.resident, last.resident, 16LL * MIB);
    flat &= stayed_flat("reserved by yoke", warm.reserved, last.reserved, 4LL * MIB);
    flat &= stayed_flat("used on the device", warm.on_device, last.on_device, 8LL * MIB);
    assert_true(flat);

    assert_ok(yoke_free(work.sums));
    for (size_t i = 0; i < COUNT(work.ends); i++)
        yoke_event_destroy(work.ends[i]);
    for (size_t i = 0; i < COUNT(work.streams); i++)
        yoke_stream_destroy(work.streams[i]);
    yoke_module_destroy(module);
}

int main(int argc, char **argv)
{
    char *rest = "";
    if (argc > 1)
        launches = strtoll(argv[1], &rest, 10);
    if (argc > 2 || *rest || launches < FEWEST_LAUNCHES) {
        fprintf(stderr, "Usage: yoke-soak [LAUNCHES], in digits and at least %d\n",
                FEWEST_LAUNCHES);
        return 2;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_stays_flat_and_every_launch_runs_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
