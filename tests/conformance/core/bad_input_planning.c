/* Bad input to what comes before a launch: checks, occupancy, tile plans and image sets. */
#include <limits.h>

#include "conformance/core/bad_input.h"

#define REFUSED(...) (assert_fails(YOKE_ERROR_LAUNCH_REFUSED, "", __VA_ARGS__), check_unharmed())

static const size_t impossible_sizes[] = {0, SIZE_MAX};
static const yoke_dim huge = {UINT64_MAX, UINT64_MAX, UINT64_MAX};

TEST(bad_input_to_the_pure_check_is_refused)
{
    yoke_device_properties device = properties_of(0), blank = {0}, full;
    yoke_kernel_properties kernel = {0}, huge_kernel;
    yoke_launch_config config = over_words(1, NULL);
    INVALID(yoke_launch_check(NULL, &kernel, &config));
    INVALID(yoke_launch_check(&device, &kernel, NULL));
    for (size_t i = 0; i < COUNT(impossible_sizes); i++) {
        size_t size = impossible_sizes[i];
        INVALID(yoke_launch_check_sized(&device, size, NULL, 0, &config, sizeof config));
        INVALID(
            yoke_launch_check_sized(&device, sizeof device, &kernel, size, &config, sizeof config));
        INVALID(yoke_launch_check_sized(&device, sizeof device, NULL, 0, &config, size));
    }
    memset(&huge_kernel, 0xff, sizeof huge_kernel);
    REFUSED(yoke_launch_check(&device, &huge_kernel, &config));
    REFUSED(yoke_launch_check(&blank, NULL, &config));

    /* No limit binds, and the name has no end. */
    memset(&full, 0xff, sizeof full);
    config = (yoke_launch_config){huge, huge, SIZE_MAX, .flags = YOKE_LAUNCH_COOPERATIVE};
    REFUSED(yoke_launch_check(&device, NULL, &config));
    full.compute_units = 1;
    assert_refused(YOKE_RULE_RESIDENT_BLOCKS, UINT64_MAX, 1,
                   yoke_launch_check(&full, NULL, &config));
}

static size_t all_bytes(__attribute__((unused)) uint64_t threads,
                        __attribute__((unused)) void *context)
{
    return SIZE_MAX;
}

TEST(bad_input_to_the_choice_of_a_shape_is_refused)
{
    yoke_block_search search = {UINT64_MAX, 1, all_bytes, NULL};
    yoke_launch_config config = {0};
    yoke_dim problem = YOKE_DIM(1);
    uint64_t threads = 1, blocks = 1;
    INVALID(yoke_occupancy_blocks(core.add, 0, 1, 0, NULL));
    INVALID(yoke_occupancy_blocks(core.add, 0, 0, 0, &blocks));
    INVALID(yoke_occupancy_blocks(NULL, 0, 1, 0, &blocks));
    assert_ok(yoke_occupancy_blocks(core.add, 0, UINT64_MAX, SIZE_MAX, &blocks));
    assert_int_equal(blocks, 0);

    INVALID(yoke_occupancy_best_block(NULL, 0, NULL, &threads, &blocks));
    assert_int_equal(threads, 0);
    INVALID(yoke_occupancy_best_block(core.add, 0, NULL, NULL, &blocks));
    INVALID(yoke_occupancy_best_block(core.add, 0, NULL, &threads, NULL));
    REFUSED(yoke_occupancy_best_block(core.add, 0, &search, &threads, &blocks));
    assert_int_equal(yoke_last_error()->asked, SIZE_MAX);

    INVALID(yoke_launch_cover(NULL, &problem, &config));
    INVALID(yoke_launch_cover(core.add, NULL, &config));
    INVALID(yoke_launch_cover(core.add, &problem, NULL));
    REFUSED(yoke_launch_cover(core.add, &huge, &config));
    REFUSED(yoke_launch_cover(core.add, &huge, &(yoke_launch_config){.block = {1, 0, 1}}));
    REFUSED(yoke_launch_cover(core.add, &huge, &(yoke_launch_config){.cluster = huge}));
    for (size_t i = 0; i < COUNT(impossible_sizes); i++) {
        size_t size = impossible_sizes[i];
        INVALID(yoke_occupancy_best_block_sized(core.add, 0, &search, size, &threads, &blocks));
        INVALID(yoke_launch_cover_sized(core.add, &problem, &config, size));
    }
    assert_int_equal(config.grid.x | config.block.x, 0);
}

static const yoke_tiling one_block = {.axes = {{'N', .extent = 1}}};

TEST(bad_input_to_the_planner_is_refused)
{
    yoke_device_properties device = properties_of(0);
    yoke_tiling tiling = one_block;
    yoke_plan plan;
    INVALID(yoke_plan_make(NULL, &tiling, &plan));
    INVALID(yoke_plan_make(&device, NULL, &plan));
    INVALID(yoke_plan_make(&device, &tiling, NULL));
    REFUSED(yoke_plan_make(&(yoke_device_properties){0}, &tiling, &plan));
    for (size_t i = 0; i < COUNT(impossible_sizes); i++) {
        size_t size = impossible_sizes[i];
        INVALID(yoke_plan_make_sized(&device, size, &tiling, sizeof tiling, &plan, sizeof plan));
        INVALID(yoke_plan_make_sized(&device, sizeof device, &tiling, size, &plan, sizeof plan));
        INVALID(yoke_plan_make_sized(&device, sizeof device, &tiling, sizeof tiling, &plan, size));
    }
    tiling.operands = &(yoke_operand){0};
    tiling.operand_count = SIZE_MAX;
    INVALID(yoke_plan_make(&device, &tiling, &plan));
    tiling = one_block;
    tiling.sub_group = UINT64_MAX;
    REJECTS(YOKE_ERROR_UNSUPPORTED, yoke_plan_make(&device, &tiling, &plan));
    assert_int_equal(plan.extents[0], 0);
}

TEST(bad_input_to_the_uses_of_a_plan_is_refused)
{
    yoke_device_properties device = properties_of(0);
    yoke_plan plan = {0};
    yoke_defines defines;
    yoke_arg one = {&plan, 1, YOKE_KIND_STRUCT};
    INVALID(yoke_plan_defines(&plan.fixed, &defines));
    REFUSED(yoke_plan_launch(core.nothing, &plan, NULL, YOKE_NO_ARGS));

    assert_ok(yoke_plan_make(&device, &one_block, &plan));
    INVALID(yoke_plan_defines(NULL, &defines));
    INVALID(yoke_plan_defines(&plan.fixed, NULL));
    INVALID(yoke_plan_launch(NULL, &plan, NULL, YOKE_NO_ARGS));
    INVALID(yoke_plan_launch(core.nothing, NULL, NULL, YOKE_NO_ARGS));
    INVALID(yoke_plan_launch(core.add, &plan, NULL, NULL, 3));
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, SIZE_MAX, 3,
                   yoke_plan_launch(core.add, &plan, NULL, &one, SIZE_MAX));
    for (size_t i = 0; i < COUNT(impossible_sizes); i++)
        INVALID(yoke_plan_launch_sized(core.nothing, &plan, impossible_sizes[i], NULL, NULL, 0));
}

TEST(bad_input_to_a_compiler_is_refused)
{
    yoke_device_properties device = properties_of(0);
    const char *target = device.target;
    yoke_compile_options wrong[] = {
        {.language = (yoke_language)-1},
        {.flags = UINT_MAX},
        {.define_count = 1},
        {.header_count = 1},
        {.include_folder_count = 1},
        {.language = YOKE_LANGUAGE_CPP, .expression_count = 1},
        {.defines = &target, .define_count = SIZE_MAX},
        {.headers = &(yoke_header){0}, .header_count = 1},
        {.headers = &(yoke_header){0}, .header_count = SIZE_MAX},
    };
    yoke_module *module;
    yoke_image_set *set;
    for (size_t i = 0; i < COUNT(wrong); i++) {
        INVALID(yoke_module_compile("", &wrong[i], &module));
        INVALID(yoke_image_set_build("", &wrong[i], &target, 1, 0, &set));
    }
    for (size_t i = 0; i < COUNT(impossible_sizes); i++) {
        size_t size = impossible_sizes[i];
        INVALID(yoke_module_compile_sized("", wrong, size, &module));
        INVALID(yoke_image_set_build_sized("", wrong, size, &target, 1, 0, &set));
        INVALID(yoke_module_load("image", size, &module));
    }
    INVALID(yoke_image_set_build(NULL, NULL, &target, 1, 0, &set));
    INVALID(yoke_image_set_build("", NULL, NULL, 1, 0, &set));
    INVALID(yoke_image_set_build("", NULL, &(const char *){NULL}, 1, 0, &set));
    INVALID(yoke_image_set_build("", NULL, &target, 0, 0, &set));
    INVALID(yoke_image_set_build("", NULL, &target, SIZE_MAX, 0, &set));
    INVALID(yoke_image_set_build("", NULL, &target, 1, UINT_MAX, &set));
    INVALID(yoke_image_set_build("", NULL, &target, 1, 0, NULL));
}

TEST(bad_input_to_an_image_set_is_refused)
{
    yoke_image_set *set;
    const void *start = &set;
    size_t bytes = 1;
    assert_ok(yoke_image_set_build("", NULL, NULL, 0, YOKE_IMAGE_SET_WITH_SOURCE, &set));
    INVALID(yoke_image_set_bytes(NULL, &start, &bytes));
    assert_false(start || bytes);
    INVALID(yoke_image_set_bytes(set, NULL, &bytes));
    INVALID(yoke_image_set_bytes(set, &start, NULL));
    INVALID(yoke_image_set_image(NULL, 0, &start, &bytes));
    INVALID(yoke_image_set_image(set, 0, NULL, &bytes));
    INVALID(yoke_image_set_image(set, 0, &start, NULL));
    INVALID(yoke_image_set_image(set, 0, &start, &bytes));
    INVALID(yoke_image_set_image(set, SIZE_MAX, &start, &bytes));
    assert_null(yoke_image_set_file(NULL, 0));
    assert_null(yoke_image_set_file(set, SIZE_MAX));
    assert_string_equal(yoke_image_set_warnings(NULL), "");
    yoke_image_set_destroy(set);
}

CORE_GROUP(bad_input_planning, GUARDED_TEST(bad_input_to_the_pure_check_is_refused),
           GUARDED_TEST(bad_input_to_the_choice_of_a_shape_is_refused),
           GUARDED_TEST(bad_input_to_the_planner_is_refused),
           GUARDED_TEST(bad_input_to_the_uses_of_a_plan_is_refused),
           GUARDED_TEST(bad_input_to_a_compiler_is_refused),
           GUARDED_TEST(bad_input_to_an_image_set_is_refused))
