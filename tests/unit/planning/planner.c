/* The planner on worked examples, and on tilings that it must refuse. */
#include "unit/planning/devices.h"

static yoke_device_properties gpu;
static yoke_plan plan;

static int reset_device(__attribute__((unused)) void **state)
{
    gpu = device_with_sub_group(32);
    return 0;
}

/* A block covers 128 x 128 with four sub-groups, and walks K. */
static yoke_tiling product(uint64_t m, uint64_t n, uint64_t k)
{
    return (yoke_tiling){
        .axes = {{'M', .extent = m}, {'N', .extent = n}, {'K', .extent = k}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'M', .tile = 128}, {'N', .tile = 128}}},
                   {YOKE_SCOPE_WALK, .cuts = {{'K', .tile = 64}}},
                   {YOKE_SCOPE_SUB_GROUPS,
                    .cuts = {{'M', .tile = 64, .count = 2}, {'N', .tile = 64, .count = 2}}}},
    };
}

/* A block covers 1024 with eight sub-groups of 32 threads. */
static yoke_tiling element_wise(uint64_t n)
{
    return (yoke_tiling){
        .axes = {{'N', .extent = n}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'N', .tile = 1024}}},
                   {YOKE_SCOPE_SUB_GROUPS, .cuts = {{'N', .tile = 128, .count = 8}}},
                   {YOKE_SCOPE_THREADS, .cuts = {{'N', .tile = 4, .count = 32}}}},
    };
}

static yoke_status make(yoke_tiling tiling)
{
    return yoke_plan_make(&gpu, &tiling, &plan);
}

static uint64_t width_of(yoke_tiling tiling, yoke_operand operand)
{
    tiling.operands = &operand;
    tiling.operand_count = 1;
    assert_ok(make(tiling));
    return plan.fixed.vector_width;
}

static yoke_operand rows(uint64_t element_bytes, uint64_t n, int64_t stride)
{
    return (yoke_operand){NULL, element_bytes, {{'K', 512, stride}, {'N', n, 1}}};
}

static yoke_operand line(uint64_t element_bytes, uint64_t n)
{
    return (yoke_operand){NULL, element_bytes, {{'N', n, 1}}};
}

#define assert_triple(array, a, b, c)                                                              \
    do {                                                                                           \
        assert_int_equal((array)[0], a);                                                           \
        assert_int_equal((array)[1], b);                                                           \
        assert_int_equal((array)[2], c);                                                           \
    } while (0)
#define assert_dim(dim, a, b, c) assert_triple(((uint64_t[]){(dim).x, (dim).y, (dim).z}), a, b, c)
#define assert_malformed(words, tiling)                                                            \
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, words, make(tiling))

TEST(a_product_gets_a_block_for_each_tile)
{
    assert_ok(make(product(256, 256, 512)));
    assert_dim(plan.grid, 2, 2, 1);
    assert_dim(plan.block, 32, 4, 1);
    assert_triple(plan.leaf, 64, 64, 64);
    assert_triple(plan.overhangs, false, false, false);
    assert_int_equal(width_of(product(256, 256, 512), rows(4, 256, 256)), 4);
    assert_int_equal(width_of(product(256, 256, 512), rows(2, 256, 256)), 8);
}

TEST(fillers_join_the_block_and_need_hardware_barriers)
{
    yoke_tiling tiling = product(256, 256, 512);
    tiling.levels[1].fillers = 1;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "hardware barriers", make(tiling));
    gpu.features = YOKE_FEATURE_HARDWARE_BARRIERS;
    assert_ok(make(tiling));
    assert_dim(plan.grid, 2, 2, 1);
    assert_dim(plan.block, 32, 5, 1);
}

TEST(a_ragged_outer_axis_overhangs_and_keeps_the_vectors)
{
    assert_int_equal(width_of(product(300, 256, 512), rows(4, 256, 256)), 4);
    assert_dim(plan.grid, 3, 2, 1);
    assert_triple(plan.overhangs, true, false, false);
}

TEST(batch_axes_all_go_to_z)
{
    yoke_tiling tiling = product(256, 256, 512);
    tiling.axes[3] = (yoke_axis){'B', .batch = true, .extent = 8};
    tiling.levels[0].cuts[2] = tiling.levels[0].cuts[1];
    tiling.levels[0].cuts[1] = (yoke_cut){'B', .tile = 1};
    assert_ok(make(tiling));
    assert_dim(plan.grid, 2, 2, 8);
    tiling.axes[4] = (yoke_axis){'H', .batch = true, .extent = 3};
    tiling.levels[0].cuts[3] = (yoke_cut){'H', .tile = 1};
    assert_ok(make(tiling));
    assert_dim(plan.grid, 2, 2, 24);
}

TEST(shared_tiles_take_as_many_blocks_as_workers)
{
    yoke_tiling tiling = product(256, 256, 4096);
    tiling.levels[0].cuts[2] = (yoke_cut){'K', .tile = 256, .shared_among = 3};
    assert_ok(make(tiling));
    assert_dim(plan.grid, 2, 2, 3);
    assert_triple(plan.overhangs, false, false, false);
}

TEST(a_plan_passes_the_launch_rules)
{
    assert_ok(make(product(256, 65535 * 128, 512)));
    assert_refused(YOKE_RULE_GRID_Y, 65536, 65535, make(product(256, 8388608, 512)));
    assert_memory_equal(&plan, &(yoke_plan){0}, sizeof plan);

    yoke_tiling tiling = element_wise(0);
    assert_refused(YOKE_RULE_EMPTY_GRID, 0, 1, make(tiling));
    tiling.flags = YOKE_LAUNCH_ALLOW_EMPTY;
    assert_ok(make(tiling));
    assert_dim(plan.grid, 0, 1, 1);
}

TEST(a_stated_grid_replaces_the_planned_one_and_is_checked)
{
    yoke_tiling tiling = product(256, 8388608, 512);
    tiling.grid = (yoke_dim)YOKE_DIM(132);
    assert_ok(make(tiling));
    assert_dim(plan.grid, 132, 1, 1);
    tiling.grid.z = 65536;
    assert_refused(YOKE_RULE_GRID_Z, 65536, 65535, make(tiling));
}

TEST(held_shared_memory_must_fit_the_device)
{
    yoke_tiling tiling = product(256, 256, 512);
    tiling.static_shared_bytes = 448;
    tiling.shared_bytes = 232000;
    assert_ok(make(tiling));
    assert_int_equal(plan.shared_bytes, 232000);
    tiling.shared_bytes++;
    assert_refused(YOKE_RULE_SHARED_MEMORY, 232001, 232000, make(tiling));
}

TEST(vectors_are_no_wider_than_the_leaf)
{
    assert_int_equal(width_of(element_wise(1048576), line(4, 1048576)), 4);
    assert_int_equal(width_of(element_wise(1048576), line(2, 1048576)), 4);
    assert_dim(plan.grid, 1024, 1, 1);
    assert_dim(plan.block, 32, 8, 1);
    assert_false(plan.overhangs[0]);
}

TEST(an_overhanging_innermost_axis_has_no_vectors)
{
    assert_int_equal(width_of(element_wise(1000000), line(4, 1000000)), 1);
    assert_dim(plan.grid, 977, 1, 1);
    assert_true(plan.overhangs[0]);
}

TEST(strides_and_alignment_narrow_the_vectors)
{
    yoke_tiling tiling = product(256, 128, 512);
    assert_int_equal(width_of(tiling, rows(2, 128, 136)), 8);
    assert_int_equal(width_of(tiling, rows(2, 128, -136)), 8);
    assert_int_equal(width_of(tiling, rows(2, 128, 130)), 2);
    assert_int_equal(width_of(tiling, rows(32, 128, 128)), 1);
    assert_int_equal(width_of(tiling, (yoke_operand){NULL, 2, {{'K', 512, 1}, {'N', 128, 512}}}),
                     1);
    yoke_operand shifted = rows(2, 128, 128);
    shifted.pointer = (const void *)(uintptr_t)0x1008;
    assert_int_equal(width_of(tiling, shifted), 4);
}

TEST(operands_with_different_innermost_axes_have_no_vectors)
{
    yoke_tiling tiling = product(256, 128, 512);
    tiling.operands = (yoke_operand[]){rows(4, 128, 128), {NULL, 4, {{'M', 256, 1}}}};
    tiling.operand_count = 2;
    assert_ok(make(tiling));
    assert_int_equal(plan.fixed.vector_width, 1);
}

TEST(threads_must_fill_a_sub_group)
{
    gpu = device_with_sub_group(64);
    assert_fails(YOKE_ERROR_UNSUPPORTED, "threads come to 32", make(element_wise(1024)));
    assert_int_equal(yoke_last_error()->asked, 32);
    assert_int_equal(yoke_last_error()->allowed, 64);

    yoke_tiling tiling = element_wise(1024);
    tiling.sub_group = 32;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "from 64 to 64", make(tiling));
    gpu.min_sub_group = 16;
    assert_ok(make(tiling));
    assert_dim(plan.block, 32, 8, 1);
}

TEST(a_dynamic_axis_may_overhang_unless_its_tiles_are_1)
{
    yoke_tiling tiling = product(256, 256, 512);
    tiling.axes[0].dynamic = tiling.axes[2].dynamic = true;
    tiling.levels[1].cuts[0].tile = 1;
    assert_ok(make(tiling));
    assert_triple(plan.overhangs, false, false, false);
    assert_true(plan.fixed.axes[0].may_overhang);
    assert_false(plan.fixed.axes[1].may_overhang);
    assert_false(plan.fixed.axes[2].may_overhang);
}

TEST(plans_that_differ_in_dynamic_extents_share_a_kernel)
{
    yoke_tiling tiling = product(256, 256, 512);
    tiling.axes[0].dynamic = true;
    assert_ok(make(tiling));
    yoke_specialisation first = plan.fixed;
    tiling.axes[0].extent = 1000;
    assert_ok(make(tiling));
    assert_memory_equal(&first, &plan.fixed, sizeof first);
    tiling.axes[1].extent = 512;
    assert_ok(make(tiling));
    assert_memory_not_equal(&first, &plan.fixed, sizeof first);
}

TEST(defines_hold_the_static_part_and_declare_the_rest)
{
    static const char *const wanted[] = {
        "PLAN_SUB_GROUP=32",    "PLAN_SUB_GROUPS=1",
        "PLAN_FILLERS=0",       "PLAN_VECTOR=1",
        "PLAN_M_LEAF=8",        "PLAN_M_MASKED=1",
        "PLAN_M_BLOCK_TILE=8",  "PLAN_k_EXTENT=64",
        "PLAN_k_LEAF=4",        "PLAN_k_MASKED=0",
        "PLAN_k_WALK0_TILE=32", "PLAN_k_WALK0_COUNT=2",
        "PLAN_k_WALK1_TILE=4",  "PLAN_k_WALK1_COUNT=8",
        "PLAN_U_MASKED=0",      "PLAN_PARAMETERS=, uint64_t PLAN_M_EXTENT, uint64_t PLAN_U_EXTENT",
    };
    assert_ok(make((yoke_tiling){
        .axes = {{'M', .dynamic = true, .extent = 16},
                 {'k', .extent = 64},
                 {'U', .dynamic = true, .extent = 5}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'M', .tile = 8}}},
                   {YOKE_SCOPE_WALK, .cuts = {{'k', .tile = 32}}},
                   {YOKE_SCOPE_WALK, .cuts = {{'k', .tile = 4}}}},
    }));
    yoke_defines defines;
    assert_ok(yoke_plan_defines(&plan.fixed, &defines));
    assert_int_equal(defines.count, COUNT(wanted));
    for (size_t i = 0; i < COUNT(wanted); i++)
        assert_string_equal(defines.list[i], wanted[i]);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "no axes",
                 yoke_plan_defines(&(yoke_specialisation){0}, &defines));
}

TEST(the_largest_tiling_keeps_all_its_defines)
{
    yoke_tiling tiling = {0};
    for (int axis = 0; axis < YOKE_MAX_AXES; axis++) {
        tiling.axes[axis] = (yoke_axis){(char)('A' + axis), .extent = UINT64_MAX};
        for (int level = 0; level < YOKE_MAX_LEVELS; level++) {
            tiling.levels[level].scope = YOKE_SCOPE_WALK;
            tiling.levels[level].cuts[axis] = (yoke_cut){(char)('A' + axis), .tile = UINT64_MAX};
        }
    }
    yoke_defines defines;
    assert_ok(make(tiling));
    assert_ok(yoke_plan_defines(&plan.fixed, &defines));
    assert_string_equal(defines.list[defines.count - 3], "PLAN_F_WALK7_TILE=18446744073709551615");
    assert_string_equal(defines.list[defines.count - 1], "PLAN_PARAMETERS=");
}

/* One change to a good tiling, and the words of its refusal. */
#define assert_breaks(words, ...)                                                                  \
    do {                                                                                           \
        yoke_operand operand = rows(4, 256, 256);                                                  \
        yoke_tiling t = product(256, 256, 512);                                                    \
        t.operands = &operand;                                                                     \
        t.operand_count = 1;                                                                       \
        __VA_ARGS__;                                                                               \
        assert_malformed(words, t);                                                                \
    } while (0)

TEST(a_malformed_tiling_says_what_is_wrong)
{
    assert_malformed("axis 0 needs a letter", (yoke_tiling){0});
    assert_breaks("axis 1 needs a letter", t.axes[1].label = 0);
    assert_breaks("axis 1 needs a letter", t.axes[1].label = '\n');
    assert_breaks("two axes have the label M", t.axes[1].label = 'M');
    assert_breaks("level 0 cuts axis N in tiles of 0", t.levels[0].cuts[1].tile = 0);
    assert_breaks("level 0 names axis M twice", t.levels[0].cuts[1].axis = 'M');
    assert_breaks("level 1 cuts 'k', which is no axis of the tiling",
                  t.levels[1].cuts[0].axis = 'k');
    assert_breaks("level 1 cuts '?'", t.levels[1].cuts[0].axis = 0);
    assert_breaks("level 2 is the second over blocks", t.levels[2].scope = YOKE_SCOPE_BLOCKS);
    assert_breaks("level 1 needs a scope", t.levels[1].scope = YOKE_SCOPE_NONE);
    assert_breaks("only a walk", t.levels[0].fillers = 1);
    assert_breaks("no workers to share", t.levels[1].cuts[0].shared_among = 2);
    assert_breaks("both", t.levels[2].cuts[0].shared_among = 2);
    assert_breaks("covers 64 of the 128 elements along M", t.levels[2].cuts[0].count = 1);
    assert_breaks("more than three grid axes", t.axes[3] = (yoke_axis){'B', .extent = 2},
                  t.levels[0].cuts[2] = (yoke_cut){'K', .tile = 64},
                  t.levels[0].cuts[3] = (yoke_cut){'B', .tile = 1});
    assert_breaks("unknown launch flags", t.flags = UINT64_C(1) << 32);
}

TEST(a_malformed_operand_says_what_is_wrong)
{
    assert_breaks("`operands` is NULL", t.operands = NULL);
    assert_breaks("yoke allows 256", t.operand_count = SIZE_MAX);
    assert_breaks("elements of 0 bytes", operand.element_bytes = 0);
    assert_breaks("runs along 'X'", operand.axes[0].axis = 'X');
    assert_breaks("names axis N twice", operand.axes[0].axis = 'N');
    assert_breaks("255 elements along N, and the tiling 256", operand.axes[1].extent = 255);
}

TEST(huge_figures_do_not_wrap_around)
{
    assert_malformed("64 bits", element_wise(UINT64_MAX));
    yoke_tiling tiling = {
        .axes = {{'A', .batch = true, .extent = UINT64_C(1) << 32},
                 {'B', .batch = true, .extent = (UINT64_C(1) << 32) + 1}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'A', .tile = 1}, {'B', .tile = 1}}}},
    };
    assert_refused(YOKE_RULE_GRID_Z, UINT64_MAX, 65535, make(tiling));
    gpu.features = YOKE_FEATURE_HARDWARE_BARRIERS;
    tiling.levels[0].scope = YOKE_SCOPE_SUB_GROUPS;
    tiling.levels[1] = (yoke_level){YOKE_SCOPE_WALK, .fillers = 2};
    assert_refused(YOKE_RULE_BLOCK_Y, UINT64_MAX, 1024, make(tiling));
}

TEST(structs_from_older_and_newer_headers_work)
{
    struct {
        yoke_tiling known;
        uint64_t newer;
    } tiling = {element_wise(2048), 0};
    assert_ok(
        yoke_plan_make_sized(&gpu, sizeof gpu, &tiling.known, sizeof tiling, &plan, sizeof plan));
    assert_dim(plan.grid, 2, 1, 1);
    tiling.newer = 1;
    assert_fails(
        YOKE_ERROR_UNSUPPORTED, "newer",
        yoke_plan_make_sized(&gpu, sizeof gpu, &tiling.known, sizeof tiling, &plan, sizeof plan));
    tiling.known.shared_bytes = SIZE_MAX;
    assert_ok(yoke_plan_make_sized(&gpu, sizeof gpu, &tiling.known,
                                   offsetof(yoke_tiling, shared_bytes), &plan, sizeof plan));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "`tiling`", yoke_plan_make(&gpu, NULL, &plan));
}

TEST(the_pure_check_takes_a_kernel_or_none)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(512)};
    assert_ok(yoke_launch_check(&gpu, NULL, &config));
    assert_refused(
        YOKE_RULE_KERNEL_THREADS, 512, 256,
        yoke_launch_check(&gpu, &(yoke_kernel_properties){.max_block_threads = 256}, &config));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "`device`", yoke_launch_check(NULL, NULL, &config));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "`config`", yoke_launch_check(&gpu, NULL, NULL));
}

TEST(the_pure_check_bounds_a_cooperative_grid_by_its_threads)
{
    gpu.features = YOKE_FEATURE_COOPERATIVE;
    yoke_launch_config config = {
        .grid = YOKE_DIM(40), .block = YOKE_DIM(512), .flags = YOKE_LAUNCH_COOPERATIVE};
    assert_ok(yoke_launch_check(&gpu, NULL, &config));
    config.grid.x++;
    assert_refused(YOKE_RULE_RESIDENT_BLOCKS, 41, 40, yoke_launch_check(&gpu, NULL, &config));
}

#define CASE(name) cmocka_unit_test_setup(name, reset_device)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_product_gets_a_block_for_each_tile),
        CASE(fillers_join_the_block_and_need_hardware_barriers),
        CASE(a_ragged_outer_axis_overhangs_and_keeps_the_vectors),
        CASE(batch_axes_all_go_to_z),
        CASE(shared_tiles_take_as_many_blocks_as_workers),
        CASE(a_plan_passes_the_launch_rules),
        CASE(a_stated_grid_replaces_the_planned_one_and_is_checked),
        CASE(held_shared_memory_must_fit_the_device),
        CASE(vectors_are_no_wider_than_the_leaf),
        CASE(an_overhanging_innermost_axis_has_no_vectors),
        CASE(strides_and_alignment_narrow_the_vectors),
        CASE(operands_with_different_innermost_axes_have_no_vectors),
        CASE(threads_must_fill_a_sub_group),
        CASE(a_dynamic_axis_may_overhang_unless_its_tiles_are_1),
        CASE(plans_that_differ_in_dynamic_extents_share_a_kernel),
        CASE(defines_hold_the_static_part_and_declare_the_rest),
        CASE(the_largest_tiling_keeps_all_its_defines),
        CASE(a_malformed_tiling_says_what_is_wrong),
        CASE(a_malformed_operand_says_what_is_wrong),
        CASE(huge_figures_do_not_wrap_around),
        CASE(structs_from_older_and_newer_headers_work),
        CASE(the_pure_check_takes_a_kernel_or_none),
        CASE(the_pure_check_bounds_a_cooperative_grid_by_its_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
