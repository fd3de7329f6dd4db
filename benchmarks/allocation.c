#include <stdio.h>
#include <stdlib.h>

#include "c10_peer.h"
#include "crowd.h"
#include "program.h"
#include "support/random.h"

enum { MIB = 1 << 20 };

static churn_step steps[CHURN_STEPS];
static yoke_stream *streams[THREADS];
static CUstream driver_pool_stream;

/* As many of each power of two from 256 bytes up, and anything in between. */
static void plan(unsigned largest_log2)
{
    uint64_t seed = 7;
    for (size_t i = 0; i < CHURN_STEPS; i++) {
        size_t least = (size_t)1 << (8 + random_below(&seed, largest_log2 - 8));
        steps[i] =
            (churn_step){random_below(&seed, CHURN_PLACES), least + random_below(&seed, least + 1)};
    }
}

static inline void churn(yoke_stream *stream, bool ordered, size_t count)
{
    void *places[CHURN_PLACES] = {0};
    for (size_t i = 0; i < count; i++) {
        const churn_step *step = &steps[i % CHURN_STEPS];
        MUST(ordered ? yoke_free_on(places[step->place], stream) : yoke_free(places[step->place]));
        MUST(yoke_alloc(step->bytes, stream, &places[step->place]));
    }
    for (size_t i = 0; i < CHURN_PLACES; i++)
        MUST(ordered ? yoke_free_on(places[i], stream) : yoke_free(places[i]));
}

static void churn_with_yoke(size_t count)
{
    churn(streams[0], false, count);
}

static void churn_with_c10(size_t count)
{
    c10_churn(steps, count);
}

static void churn_with_driver(size_t count)
{
    CUdeviceptr places[CHURN_PLACES] = {0};
    for (size_t i = 0; i < count + CHURN_PLACES; i++) {
        const churn_step *step = &steps[i % CHURN_STEPS];
        CUdeviceptr *place = &places[i < count ? step->place : i - count];
        if (*place)
            MUST(cuMemFreeAsync(*place, driver_pool_stream));
        if (i < count)
            MUST(cuMemAllocAsync(place, step->bytes, driver_pool_stream));
    }
}

static void yoke_thread(int thread, size_t count)
{
    churn(streams[thread], true, count);
}

static void c10_thread(int thread, size_t count)
{
    (void)thread;
    c10_churn(steps, count);
}

static void threads_with_yoke(size_t count)
{
    on_all_threads(yoke_thread, count);
}

static void threads_with_c10(size_t count)
{
    on_all_threads(c10_thread, count);
}

static double time_pairs_among(size_t live_blocks)
{
    enum { ROUNDS = 21, PAIRS = 100000 };
    void **live = calloc(live_blocks, sizeof *live);
    MUST(!live);
    for (size_t i = 0; i < live_blocks; i++)
        MUST(yoke_alloc(256 + i % 7 * 256, streams[0], &live[i]));
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds_now();
        churn_with_yoke(PAIRS);
        times[round] = (nanoseconds_now() - start) / PAIRS;
    }
    for (size_t i = 0; i < live_blocks; i++)
        MUST(yoke_free(live[i]));
    free(live);
    return median(times, ROUNDS);
}

/* Gives every stream a kernel between each few frees, and times the frees and allocations alone. */
static void churn_beside_busy_streams(bool ordered, double *each, double *reserved_mib)
{
    enum { ROUNDS = 400, PAIRS = 256 };
    yoke_memory_stats before, after;
    MUST(yoke_memory_trim(0));
    MUST(yoke_memory_reset_peaks(0));
    MUST(yoke_memory_describe(0, &before));
    double spent = 0;
    for (int round = -ROUNDS; round < ROUNDS; round++) {
        for (int i = 0; i < THREADS; i++)
            launch_with_yoke(&calls[i], streams[i]);
        double start = nanoseconds_now();
        churn(streams[0], ordered, PAIRS);
        spent += round < 0 ? 0 : nanoseconds_now() - start;
    }
    MUST(yoke_memory_describe(0, &after));
    *each = spent / ROUNDS / PAIRS;
    *reserved_mib = (double)(after.peak_reserved_bytes - before.reserved_bytes) / MIB;
}

static void measure_busy_streams(void)
{
    double each[2], reserved[2];
    program_start();
    program_plan(MOST_CALLS, 4096);
    for (int ordered = 0; ordered < 2; ordered++)
        churn_beside_busy_streams(ordered, &each[ordered], &reserved[ordered]);
    report("yoke_free beside 8 busy streams, to 1 MiB", "yoke_free_on", each[0], each[1], "ns", 0);
    report("the same, reserved", "yoke_free_on", reserved[0], reserved[1], "MiB", 0);
    program_clear();
}

void measure_allocation(void)
{
    CUmemoryPool pool;
    MUST(cuDeviceGetDefaultMemPool(&pool, 0));
    MUST(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX}));
    driver_pool_stream = driver_stream();
    if (c10_start)
        c10_start();
    for (int i = 0; i < THREADS; i++)
        MUST(yoke_stream_create(0, 0, &streams[i]));

    const char *mixed = "allocate and free, 256 B to 1 GiB";
    plan(30);
    compare(&(comparison){mixed, "c10", churn_with_yoke, c10_churn ? churn_with_c10 : NULL,
                          4 * CHURN_STEPS, .target = 5});
    compare(&(comparison){mixed, "cuMemAllocAsync", churn_with_yoke, churn_with_driver,
                          4 * CHURN_STEPS, .target = 5, .rounds = 5});
    MUST(cuCtxSynchronize());
    MUST(cuMemPoolTrimTo(pool, 0));
    plan(24);
    compare(&(comparison){"8 threads, a stream each, yoke_free_on", "c10", threads_with_yoke,
                          c10_churn ? threads_with_c10 : NULL, 4 * CHURN_STEPS * THREADS,
                          .target = 20, .rounds = 5});
    plan(20);
    report("a pair among 1,000,000 live blocks", "yoke among 1,000", time_pairs_among(1000000),
           time_pairs_among(1000), "ns", 0);
    measure_busy_streams();
    for (int i = 0; i < THREADS; i++)
        yoke_stream_destroy(streams[i]);
    MUST(yoke_memory_trim(0));
}
