/* Occupancy, and configs made from a problem's size. */
#include "conformance/planning/fixture.h"

static uint64_t resident(const char *kernel, uint64_t threads, size_t shared_bytes)
{
    uint64_t blocks;
    assert_ok(yoke_occupancy_blocks(launching_find(kernel), YOKE_CURRENT_DEVICE, threads,
                                    shared_bytes, &blocks));
    return blocks;
}

static bool has_occupancy(void)
{
    return suite_backend_is_built_in() ||
           yoke_occupancy_blocks(launching_find("nothing"), 0, 1, 0, &(uint64_t){0}) !=
               YOKE_ERROR_UNSUPPORTED;
}

#define needs_occupancy() skip_unless(has_occupancy(), "the backend reports no occupancy")

static size_t most_shared_bytes(void)
{
    return launching.device.max_shared_bytes - launching_describe("fill_shared").shared_bytes;
}

TEST(larger_blocks_never_make_more_resident)
{
    needs_occupancy();
    uint64_t previous = UINT64_MAX;
    for (uint64_t threads = 1; threads <= launching.device.max_block_threads; threads *= 2) {
        uint64_t blocks = resident("nothing", threads, 0);
        assert_in_range(blocks, 1, previous);
        assert_in_range(blocks * threads, threads, launching.device.max_unit_threads);
        previous = blocks;
    }
}

TEST(a_block_that_cannot_run_has_no_occupancy)
{
    needs_occupancy();
    assert_int_not_equal(resident("bounded", 64, 0), 0);
    assert_int_equal(resident("bounded", 65, 0), 0);
    assert_int_equal(resident("nothing", (UINT64_C(1) << 32) + 1, 0), 0);
    assert_in_range(resident("fill_shared", 32, most_shared_bytes()), 1, 2);
    assert_int_equal(resident("fill_shared", 32, most_shared_bytes() + 1), 0);
    uint64_t blocks;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "at least 1 thread",
                 yoke_occupancy_blocks(launching_find("nothing"), 0, 0, 0, &blocks));
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "",
                 yoke_occupancy_blocks(launching_find("nothing"), YOKE_MAX_DEVICES, 1, 0, &blocks));
}

static size_t bytes_for_each_thread(uint64_t threads, void *bytes)
{
    return threads * *(size_t *)bytes;
}

/* No multiple of 64 threads, which is whole sub-groups anywhere, does better than the answer. */
static uint64_t best_block(const char *kernel, uint64_t limit, size_t fixed, size_t each)
{
    yoke_block_search search = {limit, fixed, bytes_for_each_thread, &each};
    uint64_t threads, grid;
    assert_ok(yoke_occupancy_best_block(launching_find(kernel), YOKE_CURRENT_DEVICE, &search,
                                        &threads, &grid));
    uint64_t blocks = resident(kernel, threads, fixed + threads * each);
    limit = limit ? limit : launching.device.max_block_threads;
    assert_in_range(threads, 1, limit);
    assert_int_not_equal(blocks, 0);
    assert_int_equal(grid, blocks * launching.device.compute_units);
    for (uint64_t other = 64; other <= limit; other += 64)
        assert_true(other * resident(kernel, other, fixed + other * each) <=
                    threads * blocks - (other > threads));
    return threads;
}

TEST(the_best_block_keeps_the_most_threads_resident)
{
    needs_occupancy();
    uint64_t threads, grid;
    assert_ok(yoke_occupancy_best_block(launching_find("nothing"), YOKE_CURRENT_DEVICE, NULL,
                                        &threads, &grid));
    assert_int_equal(best_block("nothing", 0, 0, 0), threads);
    best_block("nothing", 200, 0, 0);
    assert_in_range(best_block("bounded", 0, 0, 0), 1, 64);
    best_block("fill_shared", 0, most_shared_bytes() / 2, 0);
    assert_in_range(best_block("fill_shared", 0, 0, most_shared_bytes() / 128), 1, 128);
}

TEST(a_search_in_which_no_block_fits_is_refused)
{
    size_t most = most_shared_bytes();
    uint64_t threads, grid;
    assert_refused(YOKE_RULE_SHARED_MEMORY, most + 1, most,
                   yoke_occupancy_best_block(launching_find("fill_shared"), YOKE_CURRENT_DEVICE,
                                             &(yoke_block_search){.shared_bytes = most + 1},
                                             &threads, &grid));
    assert_int_equal(threads | grid, 0);
}

static yoke_launch_config cover(const char *kernel, yoke_dim problem)
{
    yoke_launch_config config = {0};
    assert_ok(yoke_launch_cover(launching_find(kernel), &problem, &config));
    assert_in_range(problem.x, (config.grid.x - 1) * config.block.x + 1,
                    config.grid.x * config.block.x);
    assert_in_range(problem.y, (config.grid.y - 1) * config.block.y + 1,
                    config.grid.y * config.block.y);
    assert_in_range(problem.z, (config.grid.z - 1) * config.block.z + 1,
                    config.grid.z * config.block.z);
    return config;
}

TEST(a_covering_config_visits_each_element_once)
{
    yoke_launch_config config = cover("visit", (yoke_dim){37, 11, 5});
    assert_ok(
        yoke_launch(launching_find("visit"), &config, YOKE_ARGS(launching.words, 37U, 11U, 5U)));
    assert_int_equal(launching_take_total(), triangle(37 * 11 * 5));
}

TEST(a_covering_block_suits_the_problem_and_the_limits)
{
    assert_int_equal(cover("nothing", (yoke_dim)YOKE_DIM(1000000)).block.x, 256);
    assert_int_equal(cover("nothing", (yoke_dim)YOKE_DIM(1, 1000)).block.y, 256);
    assert_int_equal(cover("nothing", (yoke_dim)YOKE_DIM(3)).block.x, 4);
    assert_int_equal(cover("bounded", (yoke_dim)YOKE_DIM(1000000)).block.x, 64);
    /* Only tall blocks keep these within 65535 rows. */
    cover("nothing", (yoke_dim)YOKE_DIM(1000, 30000000));
    cover("nothing", (yoke_dim)YOKE_DIM(100, 100, 3000000));
}

TEST(covering_keeps_what_the_caller_gave)
{
    yoke_kernel *kernel = launching_find("nothing");
    yoke_launch_config config = {.block = YOKE_DIM(10, 3), .shared_bytes = 64};
    assert_ok(yoke_launch_cover(kernel, &(yoke_dim){21, 3, 2}, &config));
    assert_memory_equal(&config.grid, (&(yoke_dim){3, 1, 2}), sizeof config.grid);
    assert_int_equal(config.shared_bytes, 64);

    assert_refused(YOKE_RULE_EMPTY_GRID, 0, 1,
                   yoke_launch_cover(kernel, &(yoke_dim){0, 1, 1}, &config));
    assert_refused(YOKE_RULE_GRID_X, UINT64_MAX / 10 + 1, launching.device.max_grid.x,
                   yoke_launch_cover(kernel, &(yoke_dim){UINT64_MAX, 1, 1}, &config));
    assert_int_equal(config.grid.x, 3);

    if (launching.device.features & YOKE_FEATURE_CLUSTERS) {
        config.cluster = (yoke_dim)YOKE_DIM(2);
        assert_ok(yoke_launch_cover(kernel, &(yoke_dim){21, 3, 2}, &config));
        assert_int_equal(config.grid.x, 4);
    }
}

SUITE_GROUP(occupancy, launching_open, launching_close,
            cmocka_unit_test(larger_blocks_never_make_more_resident),
            cmocka_unit_test(a_block_that_cannot_run_has_no_occupancy),
            cmocka_unit_test(the_best_block_keeps_the_most_threads_resident),
            cmocka_unit_test(a_search_in_which_no_block_fits_is_refused),
            cmocka_unit_test(a_covering_config_visits_each_element_once),
            cmocka_unit_test(a_covering_block_suits_the_problem_and_the_limits),
            cmocka_unit_test(covering_keeps_what_the_caller_gave))
