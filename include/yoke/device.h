/* Devices, numbered from 0. An index out of range is YOKE_ERROR_INVALID_DEVICE. */
#ifndef YOKE_DEVICE_H
#define YOKE_DEVICE_H

#include <yoke/status.h>

YOKE_BEGIN_DECLARATIONS

/* Accepted wherever a device is taken. */
#define YOKE_CURRENT_DEVICE (-1)
#define YOKE_MAX_DEVICES 64

typedef struct yoke_dim {
    uint64_t x, y, z;
} yoke_dim;

/* YOKE_DIM(x[, y[, z]]) is an initialiser that fills the rest with 1. */
#define YOKE_DIM(...) YOKE_DIM_(__VA_ARGS__, 1, 1, 1)
#define YOKE_DIM_(x, y, z, ...)                                                                    \
    {                                                                                              \
        (uint64_t)(x), (uint64_t)(y), (uint64_t)(z)                                                \
    }

typedef enum yoke_vendor {
    YOKE_VENDOR_OTHER,
    YOKE_VENDOR_NVIDIA,
    YOKE_VENDOR_AMD,
    YOKE_VENDOR_INTEL,
    YOKE_VENDOR_CPU
} yoke_vendor;

/* A generation within one vendor: sm_90 is (9, 0, 0), gfx90a is (9, 0, 10), gfx1100 is (11, 0, 0),
 * and Intel's IP version 12.60.7 is (12, 60, 7). */
#define YOKE_CAPABILITY(major, minor, step) ((major)*1000000 + (minor)*1000 + (step))
#define YOKE_NO_BOUND 0

typedef enum yoke_feature {
    YOKE_FEATURE_INTEGRATED = 1 << 0,
    YOKE_FEATURE_FP16 = 1 << 1,
    YOKE_FEATURE_FP64 = 1 << 2,
    YOKE_FEATURE_ATOMICS_64 = 1 << 3,
    YOKE_FEATURE_PAGEABLE_ACCESS = 1 << 4, /* kernels can read ordinary host memory */
    YOKE_FEATURE_COOPERATIVE = 1 << 5,
    YOKE_FEATURE_CLUSTERS = 1 << 6,
    YOKE_FEATURE_DEPENDENT_LAUNCH = 1 << 7,
    YOKE_FEATURE_SYNC_DOMAINS = 1 << 8,
    YOKE_FEATURE_DEVICE_GRID = 1 << 9, /* reads a grid from device memory by itself */
    YOKE_FEATURE_HARDWARE_BARRIERS = 1 << 10
} yoke_feature;

typedef struct yoke_device_properties {
    char name[256];
    char architecture[32]; /* "sm_90", "gfx90a", "pvc", "cpu" */
    char target[64];      /* what its kernels are compiled for: "sm_90", "gfx90a:xnack-", "spirv" */
    char pci_address[16]; /* "0000:3b:00.0", or empty */
    uint8_t uuid[16];
    yoke_vendor vendor;
    uint32_t capability; /* means something only beside `vendor`: see yoke_device_in_range */
    uint64_t features;   /* yoke_feature bits */
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
    uint64_t compute_units;
    uint64_t max_unit_threads; /* resident on one compute unit */
    uint64_t min_sub_group, max_sub_group;
    uint64_t load_bytes; /* the widest single memory access */
    yoke_dim max_grid, max_block;
    uint64_t max_block_threads;
    uint64_t max_axis_threads;      /* grid times block along one axis; 0 for no limit */
    uint64_t max_shared_bytes;      /* static and dynamic together, that a block can use */
    uint64_t reserved_shared_bytes; /* taken by the device for each block, beyond the above */
    uint64_t max_argument_bytes;
    uint64_t max_cluster_blocks;
} yoke_device_properties;

/* With no accelerator: YOKE_OK and 0. Counting and describing create no context. */
YOKE_API yoke_status yoke_device_count(int *count);
YOKE_API yoke_status yoke_device_describe_sized(int device, yoke_device_properties *properties,
                                                size_t properties_size);
static inline yoke_status yoke_device_describe(int device, yoke_device_properties *properties)
{
    return yoke_device_describe_sized(device, properties, sizeof *properties);
}

/* Whether the device is `vendor`'s and its capability lies within both bounds, inclusive. Either
 * may be YOKE_NO_BOUND. INVALID_ARGUMENT if `lowest` is above `highest`. */
YOKE_API yoke_status yoke_device_in_range(int device, yoke_vendor vendor, uint32_t lowest,
                                          uint32_t highest, bool *inside);

/* This thread's current device. On CUDA and HIP it is the driver's own, so other libraries follow
 * it and yoke sees their switches. */
YOKE_API yoke_status yoke_device_get(int *device);
YOKE_API yoke_status yoke_device_set(int device);
YOKE_API yoke_status yoke_device_exchange(int device, int *previous);

/* Waits for all work on a device, current or not, what batches hold included. */
YOKE_API yoke_status yoke_device_synchronize(int device);

/* The device that owns a pointer into device or managed memory, yoke's or anyone's.
 * INVALID_ARGUMENT for host memory. */
YOKE_API yoke_status yoke_pointer_device(const void *pointer, int *device);

/* The vendor's own handles, borrowed: a CUdevice and its primary CUcontext, a hipDevice_t and NULL,
 * a ze_device_handle_t and its context, a cl_device_id and its context. Integers travel as
 * intptr_t. Either output may be NULL; asking for the context creates it. */
YOKE_API yoke_status yoke_device_native(int device, void **native_device, void **native_context);
YOKE_API yoke_status yoke_device_from_native(void *native_device, int *device);

YOKE_END_DECLARATIONS

#endif
