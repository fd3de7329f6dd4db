/* The checked launch. */
#ifndef YOKE_LAUNCH_H
#define YOKE_LAUNCH_H

#include <yoke/module.h>
#include <yoke/stream.h>

YOKE_BEGIN_DECLARATIONS

/* A grid with a zero axis passes every other check and runs nothing. */
#define YOKE_LAUNCH_ALLOW_EMPTY 1U
/* All blocks are resident at once, so that they can wait for one another. */
#define YOKE_LAUNCH_COOPERATIVE 2U
/* May start before the stream's previous kernel ends; the kernel itself waits for its results. */
#define YOKE_LAUNCH_DEPENDENT 4U

typedef enum yoke_cluster_policy {
    YOKE_CLUSTER_DEFAULT,
    YOKE_CLUSTER_SPREAD,
    YOKE_CLUSTER_BALANCE
} yoke_cluster_policy;

typedef enum yoke_sync_domain { YOKE_SYNC_DEFAULT, YOKE_SYNC_REMOTE } yoke_sync_domain;

/* Zero is each field's default, except that a zero axis of `grid` or `block` is never read as 1.
 * Hints are ignored by a device that lacks them; anything else that it lacks is refused by name. */
typedef struct yoke_launch_config {
    yoke_dim grid, block; /* in blocks; in threads */
    size_t shared_bytes;  /* dynamic; any opt-in is made for you */
    yoke_stream *stream;
    unsigned flags;                     /* YOKE_LAUNCH_* */
    int priority;                       /* hint: lower is sooner, 0 is the stream's own */
    yoke_cluster_policy cluster_policy; /* hint */
    yoke_sync_domain sync_domain;       /* hint */
    yoke_dim cluster;                   /* in blocks; all zero for none */
    /* Recorded when every block has released its dependents, or ended. Not for timing. */
    yoke_event *ready_event;
    /* Three block counts in device memory, read in stream order in place of `grid`; a zero runs
     * nothing. Without YOKE_FEATURE_DEVICE_GRID the call waits for the stream to read them. */
    const uint32_t *device_grid;
} yoke_launch_config;

/* Checks the shape, shared memory, attributes and arguments against the stream's device and the
 * kernel, then queues the kernel; the arguments are copied. LAUNCH_REFUSED names the rule. */
YOKE_API yoke_status yoke_launch_sized(yoke_kernel *kernel, const yoke_launch_config *config,
                                       size_t config_size, const yoke_arg *args, size_t count);
static inline yoke_status yoke_launch(yoke_kernel *kernel, const yoke_launch_config *config,
                                      const yoke_arg *args, size_t count)
{
    return yoke_launch_sized(kernel, config, sizeof *config, args, count);
}

/* A launch whose config is checked once, for the device of `config->stream`. It keeps the module.
 */
typedef struct yoke_prepared yoke_prepared;

/* INVALID_ARGUMENT for a config with a ready event or a device grid. */
YOKE_API yoke_status yoke_prepared_create_sized(yoke_kernel *kernel,
                                                const yoke_launch_config *config,
                                                size_t config_size, yoke_prepared **prepared);
static inline yoke_status yoke_prepared_create(yoke_kernel *kernel,
                                               const yoke_launch_config *config,
                                               yoke_prepared **prepared)
{
    return yoke_prepared_create_sized(kernel, config, sizeof *config, prepared);
}

/* Checks only the arguments. INVALID_DEVICE on a stream of another device. */
YOKE_API yoke_status yoke_prepared_launch(const yoke_prepared *prepared, yoke_stream *stream,
                                          const yoke_arg *args, size_t count);
YOKE_API void yoke_prepared_destroy(yoke_prepared *prepared);

YOKE_END_DECLARATIONS

#endif
