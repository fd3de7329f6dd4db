/* Sub-groups, whole and partial, at whatever size the kernel says it has. */
#include "conformance/dialect/harness.h"
#include "conformance/dialect/lane_checks.h"
#include "dialect_sub_groups.kernel.h"

/* Where PoCL stands in for an Intel GPU, x is also the sub-group's size. */
static const yoke_dim blocks[] = {YOKE_DIM(1), YOKE_DIM(4, 3, 3), YOKE_DIM(64, 3), YOKE_DIM(8, 13),
                                  YOKE_DIM(32, 32)};

static int setup(void **state)
{
    (void)state;
    dialect_use(dialect_sub_groups_kernel, NULL);
    return 0;
}

static void check_each_block(void (*check)(const lane_report *reports, uint32_t threads))
{
    yoke_kernel_properties kernel;
    assert_ok(yoke_kernel_describe(dialect_kernel("report_lane"), YOKE_CURRENT_DEVICE, &kernel));
    assert_in_range(kernel.max_block_threads, 256, MOST_BLOCK_THREADS);

    static lane_report reports[MOST_BLOCK_THREADS];
    for (const yoke_dim *block = blocks; block < blocks + COUNT(blocks); block++) {
        uint32_t threads = (uint32_t)(block->x * block->y * block->z);
        if (threads > kernel.max_block_threads)
            continue;
        draw_lane_values(reports, threads);
        dialect_run("report_lane", (yoke_launch_config){.grid = YOKE_DIM(1), .block = *block},
                    reports, threads * sizeof *reports);
        check(reports, threads);
    }
}

TEST(sub_groups_take_threads_in_order_and_only_the_last_is_partial)
{
    check_each_block(check_lane_layout);
}

TEST(votes_count_exactly_the_lanes_that_exist)
{
    check_each_block(check_lane_votes);
}

TEST(a_sub_group_barrier_publishes_shared_memory_to_its_lanes)
{
    check_each_block(check_lane_barrier);
}

TEST(sums_are_pairwise_to_the_last_bit_at_any_sub_group_size)
{
    check_each_block(check_lane_sums);
}

SUITE_GROUP(dialect_sub_groups, setup, dialect_teardown,
            cmocka_unit_test(sub_groups_take_threads_in_order_and_only_the_last_is_partial),
            cmocka_unit_test(votes_count_exactly_the_lanes_that_exist),
            cmocka_unit_test(a_sub_group_barrier_publishes_shared_memory_to_its_lanes),
            cmocka_unit_test(sums_are_pairwise_to_the_last_bit_at_any_sub_group_size))
