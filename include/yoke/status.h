/* How a call reports failure. */
#ifndef YOKE_STATUS_H
#define YOKE_STATUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define YOKE_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define YOKE_BEGIN_DECLARATIONS extern "C" {
#define YOKE_END_DECLARATIONS }
#else
#define YOKE_BEGIN_DECLARATIONS
#define YOKE_END_DECLARATIONS
#endif

YOKE_BEGIN_DECLARATIONS

/* Any call that needs an accelerator can fail with NO_ACCELERATOR, AMBIGUOUS_ACCELERATOR, FORKED,
 * OUT_OF_MEMORY, DEVICE_FAULT or DRIVER, so each function names only its other failures. A failed
 * call clears its outputs and leaves the caller's device and stream as they were. */
typedef enum yoke_status {
    YOKE_OK,
    YOKE_ERROR_INVALID_ARGUMENT,
    YOKE_ERROR_NO_ACCELERATOR,
    YOKE_ERROR_AMBIGUOUS_ACCELERATOR,
    YOKE_ERROR_INVALID_DEVICE,
    YOKE_ERROR_LAUNCH_REFUSED, /* a rule was broken: nothing ran, and the stream is still usable */
    YOKE_ERROR_OUT_OF_MEMORY,
    YOKE_ERROR_COMPILE,
    YOKE_ERROR_UNSUPPORTED,
    YOKE_ERROR_DEVICE_FAULT, /* a kernel crashed; the device is lost to this process */
    YOKE_ERROR_FORKED,       /* called in a child that was forked after yoke started */
    YOKE_ERROR_DRIVER
} yoke_status;

/* The launch rule that a refusal names. */
typedef enum yoke_rule {
    YOKE_RULE_NONE,
    YOKE_RULE_EMPTY_GRID,
    YOKE_RULE_EMPTY_BLOCK,
    YOKE_RULE_GRID_X,
    YOKE_RULE_GRID_Y,
    YOKE_RULE_GRID_Z,
    YOKE_RULE_BLOCK_X,
    YOKE_RULE_BLOCK_Y,
    YOKE_RULE_BLOCK_Z,
    YOKE_RULE_BLOCK_THREADS,  /* more threads in a block than the device runs */
    YOKE_RULE_KERNEL_THREADS, /* more than this kernel's registers or launch bounds allow */
    YOKE_RULE_REQUIRED_BLOCK, /* the kernel was compiled for another block */
    YOKE_RULE_AXIS_THREADS,   /* grid times block along one axis */
    YOKE_RULE_SHARED_MEMORY,
    YOKE_RULE_ARGUMENT_BYTES, /* all arguments together */
    YOKE_RULE_ARGUMENT_COUNT,
    YOKE_RULE_ARGUMENT_SIZE,
    YOKE_RULE_ARGUMENT_KIND,
    YOKE_RULE_POINTER_DEVICE, /* asked: the pointer's device; allowed: the stream's */
    YOKE_RULE_POINTER_HOST,   /* ordinary host memory, which the device cannot read */
    YOKE_RULE_COOPERATIVE,    /* the device has no cooperative launch */
    YOKE_RULE_RESIDENT_BLOCKS,
    YOKE_RULE_CLUSTERS, /* the device has no clusters */
    YOKE_RULE_EMPTY_CLUSTER,
    YOKE_RULE_CLUSTER_BLOCKS,
    YOKE_RULE_CLUSTER_DIVIDES_GRID,
    YOKE_RULE_REQUIRED_CLUSTER, /* the kernel was compiled for another cluster */
    YOKE_RULE_DEPENDENT_LAUNCH  /* the device has no dependent launch or ready event */
} yoke_rule;

typedef struct yoke_error {
    yoke_status status;
    const char *message;     /* never NULL; after YOKE_ERROR_COMPILE it holds the compiler's log */
    uint64_t asked, allowed; /* the two figures of a broken limit, else 0 */
    yoke_rule rule;
    int argument;        /* index of the kernel argument at fault, else -1 */
    int64_t vendor_code; /* the driver's own code, else 0 */
} yoke_error;

/* This thread's last failure, never NULL. Valid until its next one; success does not clear it. */
YOKE_API const yoke_error *yoke_last_error(void);

/* Makes this the thread's last failure, and returns `status`: for code that extends yoke. */
YOKE_API __attribute__((cold, format(printf, 2, 3))) yoke_status
yoke_error_set(yoke_status status, const char *format, ...);

/* The enumerator's name, such as "YOKE_ERROR_COMPILE", or "unknown". */
YOKE_API const char *yoke_status_name(yoke_status status);
YOKE_API const char *yoke_rule_name(yoke_rule rule);

YOKE_END_DECLARATIONS

#endif
