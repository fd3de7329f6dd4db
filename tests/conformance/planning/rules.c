/* Each launch rule at its limit and one past it. The pure check, a prepared launch and a launch
 * must agree. A limit that this device or the dialect cannot show is put on paper: it is written
 * into a copy of the properties, for the pure check alone. */
#include <stdio.h>

#include "conformance/planning/fixture.h"
#include "support/shortcuts.h"

typedef struct trial {
    yoke_rule rule;
    yoke_kernel *handle;
    yoke_device_properties device;
    yoke_kernel_properties kernel;
    yoke_launch_config config;
    bool on_paper;
} trial;

static yoke_rule rule_of(void **state)
{
    return (yoke_rule)(uintptr_t)*state;
}

static trial begin(void **state, const char *kernel)
{
    return (trial){rule_of(state), launching_find(kernel), launching.device,
                   launching_describe(kernel), .config = {YOKE_DIM(1), .block = YOKE_DIM(1)}};
}

static void set_feature(trial *t, yoke_feature feature, bool present)
{
    uint64_t features =
        present ? t->device.features | feature : t->device.features & ~(uint64_t)feature;
    t->device.features = features;
    t->on_paper = features != launching.device.features;
    if (feature == YOKE_FEATURE_CLUSTERS && !t->device.max_cluster_blocks)
        t->device.max_cluster_blocks = 8;
}

/* Prepares, since many limits are too large to run. */
static void accepted(const trial *t)
{
    assert_ok(yoke_launch_check(&t->device, &t->kernel, &t->config));
    if (t->on_paper)
        return;
    yoke_prepared *prepared;
    assert_ok(yoke_prepared_create(t->handle, &t->config, &prepared));
    yoke_prepared_destroy(prepared);
}

static void refused(const trial *t, uint64_t asked, uint64_t allowed)
{
    assert_refused(t->rule, asked, allowed, yoke_launch_check(&t->device, &t->kernel, &t->config));
    if (t->on_paper)
        return;
    yoke_prepared *prepared;
    assert_refused(t->rule, asked, allowed, yoke_prepared_create(t->handle, &t->config, &prepared));
    assert_refused(t->rule, asked, allowed, yoke_launch(t->handle, &t->config, YOKE_NO_ARGS));
}

/* `figure` is a field of the trial's. */
static void holds_up_to(trial *t, uint64_t *figure, uint64_t limit)
{
    *figure = limit;
    accepted(t);
    *figure = limit + 1;
    refused(t, limit + 1, limit);
}

static uint64_t *axis_of(yoke_dim *dim, unsigned axis)
{
    return axis == 0 ? &dim->x : axis == 1 ? &dim->y : &dim->z;
}

TEST(empty_axis)
{
    trial t = begin(state, "nothing");
    yoke_dim *dim = t.rule == YOKE_RULE_EMPTY_GRID ? &t.config.grid : &t.config.block;
    if (t.rule == YOKE_RULE_EMPTY_CLUSTER) {
        set_feature(&t, YOKE_FEATURE_CLUSTERS, true);
        dim = &t.config.cluster;
    }
    for (unsigned axis = 0; axis < 3; axis++) {
        *dim = (yoke_dim)YOKE_DIM(1);
        accepted(&t);
        *axis_of(dim, axis) = 0;
        refused(&t, 0, 1);
    }
}

TEST(grid_axis)
{
    trial t = begin(state, "nothing");
    unsigned axis = t.rule - YOKE_RULE_GRID_X;
    uint64_t *blocks = axis_of(&t.config.grid, axis), limit = *axis_of(&t.device.max_grid, axis);
    holds_up_to(&t, blocks, limit);
    /* This is 1 when narrowed to 32 bits. */
    *blocks = (UINT64_C(1) << 32) + 1;
    refused(&t, *blocks, limit);
}

TEST(block_axis)
{
    trial t = begin(state, "nothing");
    unsigned axis = t.rule - YOKE_RULE_BLOCK_X;
    holds_up_to(&t, axis_of(&t.config.block, axis), *axis_of(&t.device.max_block, axis));
}

TEST(block_threads)
{
    trial t = begin(state, "nothing");
    uint64_t limit = t.device.max_block_threads, rows = 2;
    t.config.block = (yoke_dim)YOKE_DIM(limit / 2, 2);
    accepted(&t);
    while (rows < limit && (limit + 1) % rows)
        rows++;
    t.config.block = (yoke_dim)YOKE_DIM(limit / rows + 1, rows);
    refused(&t, t.config.block.x * rows, limit);
}

TEST(kernel_threads)
{
    trial t = begin(state, "bounded");
    holds_up_to(&t, &t.config.block.x, 64);
}

TEST(required_block)
{
    trial t = begin(state, "nothing");
    t.on_paper = true;
    t.config.block = t.kernel.required_block = (yoke_dim)YOKE_DIM(8, 4);
    holds_up_to(&t, &t.config.block.y, 4);
    t.config.block.y = 3;
    refused(&t, 3, 4);
}

TEST(axis_threads)
{
    trial t = begin(state, "nothing");
    t.on_paper = t.device.max_axis_threads != UINT32_MAX;
    t.device.max_axis_threads = UINT32_MAX;
    t.config.block.x = 255;
    t.config.grid.x = UINT32_MAX / 255;
    accepted(&t);
    t.config.block.x = 256;
    t.config.grid.x = 1 << 24;
    refused(&t, UINT64_C(1) << 32, UINT32_MAX);
}

TEST(shared_memory)
{
    trial t = begin(state, "nothing");
    holds_up_to(&t, &t.config.shared_bytes, t.device.max_shared_bytes - t.kernel.shared_bytes);
}

/* Compilers refuse a kernel past the limit, so that half is on paper. */
TEST(argument_bytes)
{
    trial t = begin(state, "nothing");
    uint32_t count = (uint32_t)t.device.max_argument_bytes;
    char source[160];
    snprintf(source, sizeof source,
             "typedef struct { uint32_t words[%u]; } bulk; YOKE_KERNEL void take(bulk all) {}",
             count / 4);
    yoke_module *module;
    yoke_kernel *kernel;
    assert_ok(yoke_module_compile(source, NULL, &module));
    assert_ok(yoke_module_kernel(module, "take", &kernel));
    void *bulk = test_calloc(count, 1);
    assert_ok(yoke_launch(kernel, &t.config, &(yoke_arg){bulk, count, YOKE_KIND_STRUCT}, 1));
    test_free(bulk);
    assert_ok(yoke_stream_synchronize(NULL));
    yoke_module_destroy(module);

    t.on_paper = true;
    holds_up_to(&t, &t.kernel.argument_bytes, count);
}

static yoke_status tally(const yoke_arg *args, size_t count)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    return yoke_launch(launching_find("tally"), &config, args, count);
}

/* Nothing that was refused ran, and the stream still works. */
static void only_a_right_launch_counts(int argument_at_fault)
{
    assert_int_equal(yoke_last_error()->argument, argument_at_fault);
    assert_ok(tally(YOKE_ARGS(launching.words, 5U)));
    assert_int_equal(launching_take_total(), 5);
}

TEST(argument_count)
{
    assert_refused(rule_of(state), 1, 2, tally(YOKE_ARGS(launching.words)));
    assert_refused(rule_of(state), 3, 2, tally(YOKE_ARGS(launching.words, 1U, 1U)));
    only_a_right_launch_counts(-1);
}

TEST(argument_size)
{
    assert_refused(rule_of(state), 2, 4, tally(YOKE_ARGS(launching.words, (uint16_t)1)));
    assert_refused(rule_of(state), 8, 4, tally(YOKE_ARGS(launching.words, (uint64_t)1)));
    only_a_right_launch_counts(1);
}

TEST(argument_kind)
{
    assert_refused(rule_of(state), YOKE_KIND_FLOAT, YOKE_KIND_INTEGER,
                   tally(YOKE_ARGS(launching.words, 1.0F)));
    only_a_right_launch_counts(1);
}

/* No test gives the first device access to another. */
TEST(pointer_device)
{
    skip_unless(device_count() > 1, "needs a second device");
    uint32_t *theirs = new_block(sizeof *theirs, current_stream(1));
    assert_refused(rule_of(state), 1, 0, tally(YOKE_ARGS(theirs, 0U)));
    only_a_right_launch_counts(0);
    assert_ok(yoke_free(theirs));
}

TEST(pointer_host)
{
    skip_unless(!(launching.device.features & YOKE_FEATURE_PAGEABLE_ACCESS),
                "the device reads ordinary host memory");
    uint32_t ordinary = 0;
    assert_refused(rule_of(state), 0, 0, tally(YOKE_ARGS(&ordinary, 1U)));
    only_a_right_launch_counts(0);
}

TEST(attribute)
{
    trial t = begin(state, "nothing");
    yoke_feature feature = YOKE_FEATURE_CLUSTERS;
    const char *name = "block clusters";
    if (t.rule == YOKE_RULE_COOPERATIVE) {
        feature = YOKE_FEATURE_COOPERATIVE;
        name = "cooperative launch";
        t.config.flags = YOKE_LAUNCH_COOPERATIVE;
    } else if (t.rule == YOKE_RULE_DEPENDENT_LAUNCH) {
        feature = YOKE_FEATURE_DEPENDENT_LAUNCH;
        name = "dependent launch";
        t.config.flags = YOKE_LAUNCH_DEPENDENT;
    } else {
        t.config.cluster = (yoke_dim)YOKE_DIM(1);
    }
    set_feature(&t, feature, true);
    accepted(&t);
    set_feature(&t, feature, false);
    refused(&t, 1, 0);
    assert_non_null(strstr(yoke_last_error()->message, name));
}

TEST(resident_blocks)
{
    trial t = begin(state, "nothing");
    set_feature(&t, YOKE_FEATURE_COOPERATIVE, true);
    t.config.flags = YOKE_LAUNCH_COOPERATIVE;
    t.config.block.x = 256;
    uint64_t limit = t.device.max_unit_threads / 256 * t.device.compute_units;
    if (t.on_paper) {
        holds_up_to(&t, &t.config.grid.x, limit);
        return;
    }
    /* The driver may allow fewer than the threads alone would. */
    t.config.grid.x = limit + 1;
    assert_fails(YOKE_ERROR_LAUNCH_REFUSED, "resident", yoke_launch(t.handle, &t.config, NULL, 0));
    assert_in_range(yoke_last_error()->allowed, 1, limit);
    t.config.grid.x = limit = yoke_last_error()->allowed;
    accepted(&t);
    t.config.grid.x++;
    assert_refused(t.rule, limit + 1, limit, yoke_launch(t.handle, &t.config, YOKE_NO_ARGS));
}

static trial begin_with_clusters(void **state)
{
    trial t = begin(state, "nothing");
    set_feature(&t, YOKE_FEATURE_CLUSTERS, true);
    t.config.cluster = (yoke_dim)YOKE_DIM(1);
    return t;
}

TEST(cluster_blocks)
{
    trial t = begin_with_clusters(state);
    uint64_t limit = t.device.max_cluster_blocks;
    t.config.grid.x = limit * (limit + 1);
    holds_up_to(&t, &t.config.cluster.x, limit);
}

TEST(cluster_divides_grid)
{
    trial t = begin_with_clusters(state);
    t.config.cluster = (yoke_dim)YOKE_DIM(2, 2, 2);
    for (unsigned axis = 0; axis < 3; axis++) {
        t.config.grid = (yoke_dim)YOKE_DIM(6, 6, 6);
        accepted(&t);
        *axis_of(&t.config.grid, axis) = 7;
        refused(&t, 7, 2);
    }
}

TEST(required_cluster)
{
    trial t = begin_with_clusters(state);
    t.on_paper = true;
    t.kernel.required_cluster = (yoke_dim)YOKE_DIM(2);
    t.config.grid.x = 6;
    holds_up_to(&t, &t.config.cluster.x, 2);
}

/* clang-format off */
#define EACH_CASE(X)                                                                               \
    X(EMPTY_GRID, empty_axis) X(EMPTY_BLOCK, empty_axis) X(EMPTY_CLUSTER, empty_axis)              \
    X(GRID_X, grid_axis) X(GRID_Y, grid_axis) X(GRID_Z, grid_axis)                                 \
    X(BLOCK_X, block_axis) X(BLOCK_Y, block_axis) X(BLOCK_Z, block_axis)                           \
    X(BLOCK_THREADS, block_threads) X(KERNEL_THREADS, kernel_threads)                              \
    X(REQUIRED_BLOCK, required_block) X(AXIS_THREADS, axis_threads)                                \
    X(SHARED_MEMORY, shared_memory)                                                                \
    X(ARGUMENT_BYTES, argument_bytes) X(ARGUMENT_COUNT, argument_count)                            \
    X(ARGUMENT_SIZE, argument_size) X(ARGUMENT_KIND, argument_kind)                                \
    X(POINTER_DEVICE, pointer_device) X(POINTER_HOST, pointer_host)                                \
    X(COOPERATIVE, attribute) X(CLUSTERS, attribute) X(DEPENDENT_LAUNCH, attribute)                \
    X(RESIDENT_BLOCKS, resident_blocks) X(CLUSTER_BLOCKS, cluster_blocks)                          \
    X(CLUSTER_DIVIDES_GRID, cluster_divides_grid) X(REQUIRED_CLUSTER, required_cluster)
/* clang-format on */

#define AS_BIT(rule, test) | UINT64_C(1) << YOKE_RULE_##rule
#define AS_TEST(rule, test)                                                                        \
    {#rule "_holds_at_its_limit_and_refuses_past_it", test,                                        \
     .initial_state = (void *)(uintptr_t)YOKE_RULE_##rule},

TEST(every_rule_has_a_case)
{
    uint64_t covered = 0 EACH_CASE(AS_BIT);
    for (yoke_rule rule = 1; strcmp(yoke_rule_name(rule), "unknown") != 0; rule++)
        if (!(covered >> rule & 1))
            fail_msg("%s has no case", yoke_rule_name(rule));
}

SUITE_GROUP(launch_rules, launching_open, launching_close,
            EACH_CASE(AS_TEST) cmocka_unit_test(every_rule_has_a_case))
