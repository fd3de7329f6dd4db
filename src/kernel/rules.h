/* The launch rules: pure functions of limits, which refuse through the last error. */
#ifndef YK_KERNEL_RULES_H
#define YK_KERNEL_RULES_H

#include <string.h>

#include <yoke/launch.h>

static inline uint64_t yk_saturating_product(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t yk_tiles_over(uint64_t extent, uint64_t tile)
{
    return extent / tile + (extent % tile != 0);
}

static inline bool yk_dim_is_empty(const yoke_dim *dim)
{
    return !dim->x || !dim->y || !dim->z;
}

static inline bool yk_dim_is_given(const yoke_dim *dim)
{
    return dim->x | dim->y | dim->z;
}

/* Saturates. */
uint64_t yk_dim_volume(const yoke_dim *dim);

/* Whether it asks for more than a shape, shared memory and a stream. */
static inline bool yk_config_has_attributes(const yoke_launch_config *config)
{
    return (config->flags & ~YOKE_LAUNCH_ALLOW_EMPTY) | (unsigned)config->priority |
           (unsigned)config->cluster_policy | (unsigned)config->sync_domain | config->cluster.x |
           config->cluster.y | config->cluster.z | (uintptr_t)config->ready_event |
           (uintptr_t)config->device_grid;
}

/* The most dynamic shared memory that a launch may ask for. */
uint64_t yk_rules_dynamic_shared(const yoke_device_properties *device,
                                 const yoke_kernel_properties *kernel);

/* The name and index are for messages alone: NULL for no kernel, and -1 for limits that were saved
 * or shipped. */
typedef struct yk_launch_limits {
    const yoke_device_properties *device;
    const yoke_kernel_properties *kernel;
    const char *kernel_name;
    int device_index;
} yk_launch_limits;

/* Everything in a config but its stream. With a device grid, `grid` is not looked at. */
yoke_status yk_rules_check_config(const yk_launch_limits *limits, const yoke_launch_config *config);

/* A cooperative grid against the blocks that fit the device at once. */
yoke_status yk_rules_check_resident(const yk_launch_limits *limits,
                                    const yoke_launch_config *config, uint64_t resident_blocks);

/* Both of the above for a kernel that no driver can be asked about: the blocks that fit are bounded
 * by their threads alone. */
yoke_status yk_rules_check_unloaded(const yoke_device_properties *device,
                                    const yoke_kernel_properties *kernel,
                                    const yoke_launch_config *config);

static inline bool yk_argument_is_exact(const yoke_arg *arg, const yoke_parameter *parameter)
{
    yoke_parameter given = {arg->size, arg->kind};
    return memcmp(&given, parameter, sizeof given) == 0 && arg->value && arg->size;
}

/* Count, NULL values, sizes, kinds and total bytes; not where pointers lead. */
yoke_status yk_rules_check_arguments(const yk_launch_limits *limits,
                                     const yoke_parameter *parameters, const yoke_arg *args,
                                     size_t count);

#endif
