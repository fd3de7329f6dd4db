#include "kernel/rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/error.h"

#define ALL_FLAGS (YOKE_LAUNCH_ALLOW_EMPTY | YOKE_LAUNCH_COOPERATIVE | YOKE_LAUNCH_DEPENDENT)

/* Who sets the limit, for the message's last words. */
typedef enum limiter { NOBODY, DEVICE, KERNEL } limiter;

typedef struct refusal {
    yoke_rule rule;
    limiter limiter;
    uint64_t asked, allowed;
    int argument;
} refusal;

__attribute__((cold, format(printf, 3, 4))) static yoke_status
refuse(const yk_launch_limits *limits, refusal why, const char *format, ...)
{
    char what[256], who[320] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);

    if (why.limiter == KERNEL)
        snprintf(who, sizeof who, ", and the kernel allows %" PRIu64, why.allowed);
    else if (why.limiter == DEVICE && limits->device_index >= 0)
        snprintf(who, sizeof who, ", and device %d (%.255s) allows %" PRIu64, limits->device_index,
                 limits->device->name, why.allowed);
    else if (why.limiter == DEVICE)
        snprintf(who, sizeof who, ", and %.255s allows %" PRIu64, limits->device->name,
                 why.allowed);
    if (!limits->kernel_name)
        return YK_REFUSE(why.rule, why.argument, why.asked, why.allowed, "launch refused: %s%s",
                         what, who);
    return YK_REFUSE(why.rule, why.argument, why.asked, why.allowed,
                     "launch of \"%s\" refused: %s%s", limits->kernel_name, what, who);
}

/* Each of these returns the refusal from the function that it stands in. */
#define REFUSE_IF(broken, rule, limiter, asked, allowed, ...)                                      \
    do {                                                                                           \
        if (YK_UNLIKELY(broken))                                                                   \
            return refuse(limits, (refusal){rule, limiter, asked, allowed, -1}, __VA_ARGS__);      \
    } while (0)
#define AT_MOST(rule, limiter, asked, allowed, what)                                               \
    REFUSE_IF((asked) > (allowed), rule, limiter, asked, allowed, what " is %" PRIu64,             \
              (uint64_t)(asked))
#define NEEDS(feature, rule, what)                                                                 \
    REFUSE_IF(!(limits->device->features & (feature)), rule, NOBODY, 1, 0, "%.128s has no " what,  \
              limits->device->name)

#define DIM_FORMAT "%" PRIu64 " x %" PRIu64 " x %" PRIu64
#define DIM_VALUES(dim) (dim).x, (dim).y, (dim).z

uint64_t yk_dim_volume(const yoke_dim *dim)
{
    return yk_saturating_product(yk_saturating_product(dim->x, dim->y), dim->z);
}

static uint64_t axis_of(const yoke_dim *dim, int axis)
{
    return axis == 0 ? dim->x : axis == 1 ? dim->y : dim->z;
}

static yoke_status check_required(const yk_launch_limits *limits, yoke_rule rule, const char *what,
                                  const yoke_dim *asked, const yoke_dim *required)
{
    for (int axis = 0; axis < 3; axis++)
        REFUSE_IF(axis_of(asked, axis) != axis_of(required, axis), rule, NOBODY,
                  axis_of(asked, axis), axis_of(required, axis),
                  "the %s is " DIM_FORMAT ", and the kernel was compiled for " DIM_FORMAT, what,
                  DIM_VALUES(*asked), DIM_VALUES(*required));
    return YOKE_OK;
}

static yoke_status check_block(const yk_launch_limits *limits, const yoke_dim *block)
{
    const yoke_device_properties *device = limits->device;
    const yoke_kernel_properties *kernel = limits->kernel;
    REFUSE_IF(yk_dim_is_empty(block), YOKE_RULE_EMPTY_BLOCK, NOBODY, 0, 1,
              "the block is " DIM_FORMAT ", and every axis must be at least 1", DIM_VALUES(*block));
    AT_MOST(YOKE_RULE_BLOCK_X, DEVICE, block->x, device->max_block.x, "block x");
    AT_MOST(YOKE_RULE_BLOCK_Y, DEVICE, block->y, device->max_block.y, "block y");
    AT_MOST(YOKE_RULE_BLOCK_Z, DEVICE, block->z, device->max_block.z, "block z");
    uint64_t threads = yk_dim_volume(block);
    AT_MOST(YOKE_RULE_BLOCK_THREADS, DEVICE, threads, device->max_block_threads,
            "the number of threads in a block");
    if (YK_UNLIKELY(kernel->required_block.x))
        YK_TRY(check_required(limits, YOKE_RULE_REQUIRED_BLOCK, "block", block,
                              &kernel->required_block));
    if (kernel->max_block_threads)
        AT_MOST(YOKE_RULE_KERNEL_THREADS, KERNEL, threads, kernel->max_block_threads,
                "the number of threads in a block");
    return YOKE_OK;
}

static yoke_status check_grid(const yk_launch_limits *limits, const yoke_launch_config *config)
{
    const yoke_device_properties *device = limits->device;
    const yoke_dim *grid = &config->grid;
    REFUSE_IF(yk_dim_is_empty(grid) && !(config->flags & YOKE_LAUNCH_ALLOW_EMPTY),
              YOKE_RULE_EMPTY_GRID, NOBODY, 0, 1,
              "the grid is " DIM_FORMAT
              ", and every axis must be at least 1 without YOKE_LAUNCH_ALLOW_EMPTY",
              DIM_VALUES(*grid));
    AT_MOST(YOKE_RULE_GRID_X, DEVICE, grid->x, device->max_grid.x, "grid x");
    AT_MOST(YOKE_RULE_GRID_Y, DEVICE, grid->y, device->max_grid.y, "grid y");
    AT_MOST(YOKE_RULE_GRID_Z, DEVICE, grid->z, device->max_grid.z, "grid z");
    for (int axis = 0; device->max_axis_threads && axis < 3; axis++) {
        uint64_t threads =
            yk_saturating_product(axis_of(grid, axis), axis_of(&config->block, axis));
        REFUSE_IF(threads > device->max_axis_threads, YOKE_RULE_AXIS_THREADS, DEVICE, threads,
                  device->max_axis_threads, "grid times block along %c is %" PRIu64, "xyz"[axis],
                  threads);
    }
    return YOKE_OK;
}

uint64_t yk_rules_dynamic_shared(const yoke_device_properties *device,
                                 const yoke_kernel_properties *kernel)
{
    return device->max_shared_bytes > kernel->shared_bytes
               ? device->max_shared_bytes - kernel->shared_bytes
               : 0;
}

static yoke_status check_shared(const yk_launch_limits *limits, uint64_t bytes)
{
    uint64_t fixed = limits->kernel->shared_bytes;
    AT_MOST(YOKE_RULE_SHARED_MEMORY, DEVICE, fixed, limits->device->max_shared_bytes,
            "the size of static shared memory");
    uint64_t allowed = yk_rules_dynamic_shared(limits->device, limits->kernel);
    REFUSE_IF(bytes > allowed, YOKE_RULE_SHARED_MEMORY, DEVICE, bytes, allowed,
              "dynamic shared memory is %" PRIu64 " bytes beside %" PRIu64 " static", bytes, fixed);
    return YOKE_OK;
}

static yoke_status check_cluster(const yk_launch_limits *limits, const yoke_launch_config *config)
{
    const yoke_dim *required = &limits->kernel->required_cluster;
    const yoke_dim *cluster = yk_dim_is_given(&config->cluster) ? &config->cluster : required;
    NEEDS(YOKE_FEATURE_CLUSTERS, YOKE_RULE_CLUSTERS, "block clusters");
    REFUSE_IF(yk_dim_is_empty(cluster), YOKE_RULE_EMPTY_CLUSTER, NOBODY, 0, 1,
              "the cluster is " DIM_FORMAT ", and every axis must be at least 1",
              DIM_VALUES(*cluster));
    if (required->x)
        YK_TRY(check_required(limits, YOKE_RULE_REQUIRED_CLUSTER, "cluster", cluster, required));
    AT_MOST(YOKE_RULE_CLUSTER_BLOCKS, DEVICE, yk_dim_volume(cluster),
            limits->device->max_cluster_blocks, "the number of blocks in a cluster");
    for (int axis = 0; !config->device_grid && axis < 3; axis++) {
        uint64_t blocks = axis_of(&config->grid, axis), step = axis_of(cluster, axis);
        REFUSE_IF(blocks % step, YOKE_RULE_CLUSTER_DIVIDES_GRID, NOBODY, blocks, step,
                  "grid %c is %" PRIu64 ", which is no multiple of the cluster's %" PRIu64,
                  "xyz"[axis], blocks, step);
    }
    return YOKE_OK;
}

static yoke_status check_attributes(const yk_launch_limits *limits,
                                    const yoke_launch_config *config)
{
    if (config->flags & ~ALL_FLAGS)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "unknown launch flags 0x%x",
                       config->flags & ~ALL_FLAGS);
    if ((unsigned)config->cluster_policy > YOKE_CLUSTER_BALANCE)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "unknown cluster policy %d",
                       (int)config->cluster_policy);
    if ((unsigned)config->sync_domain > YOKE_SYNC_REMOTE)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "unknown synchronisation domain %d",
                       (int)config->sync_domain);
    if (config->flags & YOKE_LAUNCH_COOPERATIVE)
        NEEDS(YOKE_FEATURE_COOPERATIVE, YOKE_RULE_COOPERATIVE, "cooperative launch");
    if (config->flags & YOKE_LAUNCH_DEPENDENT)
        NEEDS(YOKE_FEATURE_DEPENDENT_LAUNCH, YOKE_RULE_DEPENDENT_LAUNCH, "dependent launch");
    if (config->ready_event)
        NEEDS(YOKE_FEATURE_DEPENDENT_LAUNCH, YOKE_RULE_DEPENDENT_LAUNCH,
              "dependent launch, which a ready event needs");
    if (yk_dim_is_given(&config->cluster) || limits->kernel->required_cluster.x)
        return check_cluster(limits, config);
    return YOKE_OK;
}

yoke_status yk_rules_check_config(const yk_launch_limits *limits, const yoke_launch_config *config)
{
    YK_TRY(check_block(limits, &config->block));
    if (!config->device_grid)
        YK_TRY(check_grid(limits, config));
    YK_TRY(check_shared(limits, config->shared_bytes));
    AT_MOST(YOKE_RULE_ARGUMENT_BYTES, DEVICE, limits->kernel->argument_bytes,
            limits->device->max_argument_bytes, "the size of all arguments");
    if (YK_LIKELY(!yk_config_has_attributes(config) && !limits->kernel->required_cluster.x))
        return YOKE_OK;
    return check_attributes(limits, config);
}

yoke_status yk_rules_check_resident(const yk_launch_limits *limits,
                                    const yoke_launch_config *config, uint64_t resident_blocks)
{
    AT_MOST(YOKE_RULE_RESIDENT_BLOCKS, DEVICE, yk_dim_volume(&config->grid), resident_blocks,
            "the number of cooperative blocks, which must all be resident at once,");
    return YOKE_OK;
}

yoke_status yk_rules_check_unloaded(const yoke_device_properties *device,
                                    const yoke_kernel_properties *kernel,
                                    const yoke_launch_config *config)
{
    yk_launch_limits limits = {.device = device, .kernel = kernel, .device_index = -1};
    YK_TRY(yk_rules_check_config(&limits, config));
    if (!(config->flags & YOKE_LAUNCH_COOPERATIVE) || config->device_grid ||
        !device->max_unit_threads || !device->compute_units)
        return YOKE_OK;
    uint64_t unit_blocks = device->max_unit_threads / yk_dim_volume(&config->block);
    return yk_rules_check_resident(&limits, config,
                                   yk_saturating_product(unit_blocks, device->compute_units));
}

static const char *const kind_names[] = {
    [YOKE_KIND_UNKNOWN] = "a value",
    [YOKE_KIND_POINTER] = "a pointer",
    [YOKE_KIND_UNCHECKED_POINTER] = "a pointer",
    [YOKE_KIND_INTEGER] = "an integer",
    [YOKE_KIND_FLOAT] = "a floating-point number",
    [YOKE_KIND_STRUCT] = "a struct",
};

static yoke_status check_argument(const yk_launch_limits *limits, yoke_parameter parameter,
                                  const yoke_arg *arg, int index)
{
    uint32_t kind = arg->kind == YOKE_KIND_UNCHECKED_POINTER ? YOKE_KIND_POINTER : arg->kind;
    if (!arg->value || !arg->size || kind > YOKE_KIND_STRUCT ||
        (kind == YOKE_KIND_POINTER && arg->size != sizeof(void *))) {
        yk_error_set(&(yoke_error){.status = YOKE_ERROR_INVALID_ARGUMENT, .argument = index},
                     "argument %d is malformed: address %p, size %" PRIu32 ", kind %" PRIu32, index,
                     arg->value, arg->size, arg->kind);
        return YOKE_ERROR_INVALID_ARGUMENT;
    }
    if (parameter.size && arg->size != parameter.size)
        return refuse(
            limits, (refusal){YOKE_RULE_ARGUMENT_SIZE, NOBODY, arg->size, parameter.size, index},
            "argument %d is %s of %" PRIu32 " bytes, and the kernel takes %s of %" PRIu32, index,
            kind_names[kind], arg->size, kind_names[parameter.kind], parameter.size);
    if (kind && parameter.kind && kind != parameter.kind)
        return refuse(limits,
                      (refusal){YOKE_RULE_ARGUMENT_KIND, NOBODY, kind, parameter.kind, index},
                      "argument %d is %s, and the kernel takes %s", index, kind_names[kind],
                      kind_names[parameter.kind]);
    return YOKE_OK;
}

yoke_status yk_rules_check_arguments(const yk_launch_limits *limits,
                                     const yoke_parameter *parameters, const yoke_arg *args,
                                     size_t count)
{
    const yoke_kernel_properties *kernel = limits->kernel;
    REFUSE_IF(kernel->parameters_known && count != kernel->parameter_count,
              YOKE_RULE_ARGUMENT_COUNT, NOBODY, count, kernel->parameter_count,
              "the number of arguments is %zu, and the kernel takes %" PRIu64, count,
              kernel->parameter_count);
    REFUSE_IF(count > YOKE_MAX_ARGUMENTS, YOKE_RULE_ARGUMENT_COUNT, NOBODY, count,
              YOKE_MAX_ARGUMENTS, "the number of arguments is %zu, and yoke allows %d", count,
              YOKE_MAX_ARGUMENTS);
    if (YK_UNLIKELY(count && !args))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "`args` is NULL, and `count` is %zu", count);

    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        yoke_parameter parameter = kernel->parameters_known ? parameters[i] : (yoke_parameter){0};
        YK_TRY(check_argument(limits, parameter, &args[i], (int)i));
        bytes += args[i].size;
    }
    AT_MOST(YOKE_RULE_ARGUMENT_BYTES, DEVICE, bytes, limits->device->max_argument_bytes,
            "the size of all arguments");
    return YOKE_OK;
}
