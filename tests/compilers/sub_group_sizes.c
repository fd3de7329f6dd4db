/* The dialect's code for Intel, compiled for the host and run with a thread for each of a block's.
 * No device without a GPU has partial sub-groups; this has them at every size. */
#include <pthread.h>

#include "conformance/dialect/lane_checks.h"
#include "support/check.h"

enum { MOST_THREADS = 130 };

void report_lane(lane_report *reports);

static uint32_t block_threads, size;
static _Thread_local uint32_t rank;
static pthread_barrier_t block_barrier, sub_group_barriers[MOST_THREADS];
static float offered[MOST_THREADS];
static lane_report reports[MOST_THREADS];

static uint32_t lanes_of(uint32_t sub_group)
{
    uint32_t left = block_threads - sub_group * size;
    return left < size ? left : size;
}

static void meet(void)
{
    pthread_barrier_wait(&sub_group_barriers[rank / size]);
}

/* A lane that does not exist gives a value that spoils any sum. */
static float exchange(float value, uint32_t lane)
{
    offered[rank] = value;
    meet();
    value = lane < lanes_of(rank / size) ? offered[rank - rank % size + lane] : NAN;
    meet();
    return value;
}

static uint64_t vote(int yes)
{
    uint64_t votes = 0;
    offered[rank] = (float)yes;
    meet();
    for (uint32_t lane = 0; lane < lanes_of(rank / size); lane++)
        votes |= (uint64_t)(offered[rank - rank % size + lane] != 0) << lane;
    meet();
    return votes;
}

/* OpenCL's built-in functions, under their mangled names. */
#define BUILT_IN(result, symbol, parameters, ...)                                                  \
    result symbol parameters;                                                                      \
    result symbol parameters                                                                       \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
    }
typedef uint64_t ballot __attribute__((vector_size(16)));

BUILT_IN(size_t, _Z12get_local_idj, (unsigned axis), return axis ? 0 : rank)
BUILT_IN(size_t, _Z14get_local_sizej, (unsigned axis), return axis ? 1 : block_threads)
BUILT_IN(unsigned, _Z22get_max_sub_group_sizev, (void), return size)
BUILT_IN(unsigned, _Z16get_sub_group_idv, (void), return rank / size)
BUILT_IN(unsigned, _Z22get_sub_group_local_idv, (void), return rank % size)
BUILT_IN(void, _Z7barrierj, (void), pthread_barrier_wait(&block_barrier))
BUILT_IN(void, _Z17sub_group_barrierj, (void), meet())
BUILT_IN(int, _Z13sub_group_anyi, (int yes), return vote(yes) != 0)
BUILT_IN(int, _Z13sub_group_alli, (int yes), return vote(!yes) == 0)
BUILT_IN(ballot, _Z16sub_group_balloti, (int yes), return (ballot){vote(yes)})
BUILT_IN(float, _Z17sub_group_shufflefj, (float value, unsigned lane), return exchange(value, lane))

static void *run_thread(void *own_rank)
{
    rank = (uint32_t)(uintptr_t)own_rank;
    report_lane(reports);
    return NULL;
}

static void run_block(void)
{
    uint32_t sub_groups = (block_threads + size - 1) / size;
    pthread_barrier_init(&block_barrier, NULL, block_threads);
    for (uint32_t i = 0; i < sub_groups; i++)
        pthread_barrier_init(&sub_group_barriers[i], NULL, lanes_of(i));

    pthread_t threads[MOST_THREADS];
    for (uintptr_t i = 0; i < block_threads; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_thread, (void *)i), 0);
    for (uint32_t i = 0; i < block_threads; i++)
        pthread_join(threads[i], NULL);

    for (uint32_t i = 0; i < sub_groups; i++)
        pthread_barrier_destroy(&sub_group_barriers[i]);
    pthread_barrier_destroy(&block_barrier);
}

TEST(sub_groups_of_1_to_64_lanes_work_whole_and_partial)
{
    const uint32_t blocks[] = {1, 3, 45, 64, 65, 127, MOST_THREADS};
    for (size = 1; size <= 64; size *= 2)
        for (size_t i = 0; i < COUNT(blocks); i++) {
            block_threads = blocks[i];
            draw_lane_values(reports, block_threads);
            run_block();
            assert_int_equal(reports[0].size, size);
            check_lane_layout(reports, block_threads);
            check_lane_votes(reports, block_threads);
            check_lane_barrier(reports, block_threads);
            check_lane_sums(reports, block_threads);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sub_groups_of_1_to_64_lanes_work_whole_and_partial)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
