/* Choosing a launch's shape. Each function loads the kernel on the device. The first two make any
 * opt-in for shared memory, and are UNSUPPORTED on a backend that reports no occupancy. */
#ifndef YOKE_OCCUPANCY_H
#define YOKE_OCCUPANCY_H

#include <yoke/launch.h>

YOKE_BEGIN_DECLARATIONS

/* How many blocks are resident at once on one compute unit; 0 if such a block cannot run.
 * `shared_bytes` is dynamic. INVALID_ARGUMENT for no threads. */
YOKE_API yoke_status yoke_occupancy_blocks(yoke_kernel *kernel, int device, uint64_t block_threads,
                                           size_t shared_bytes, uint64_t *blocks);

typedef struct yoke_block_search {
    uint64_t max_block_threads; /* 0 for no limit of the caller's */
    size_t shared_bytes;        /* dynamic, whatever the block */
    /* Optional: more dynamic shared memory, for a block of this size. */
    size_t (*shared_bytes_for)(uint64_t block_threads, void *context);
    void *context;
} yoke_block_search;

/* The largest block that keeps the most threads resident, and the fewest such blocks that fill the
 * device. `search` may be NULL. LAUNCH_REFUSED if no block can run. */
YOKE_API yoke_status yoke_occupancy_best_block_sized(yoke_kernel *kernel, int device,
                                                     const yoke_block_search *search,
                                                     size_t search_size, uint64_t *block_threads,
                                                     uint64_t *grid_blocks);
static inline yoke_status yoke_occupancy_best_block(yoke_kernel *kernel, int device,
                                                    const yoke_block_search *search,
                                                    uint64_t *block_threads, uint64_t *grid_blocks)
{
    return yoke_occupancy_best_block_sized(kernel, device, search, sizeof *search, block_threads,
                                           grid_blocks);
}

/* Sets `config->grid` to the smallest that gives a thread to each element of `problem`, in whole
 * clusters, and first chooses `config->block` if that is all zero. Other fields are kept. The
 * result is checked for the device of `config->stream`; a failure leaves `config` as it was. */
YOKE_API yoke_status yoke_launch_cover_sized(yoke_kernel *kernel, const yoke_dim *problem,
                                             yoke_launch_config *config, size_t config_size);
static inline yoke_status yoke_launch_cover(yoke_kernel *kernel, const yoke_dim *problem,
                                            yoke_launch_config *config)
{
    return yoke_launch_cover_sized(kernel, problem, config, sizeof *config);
}

YOKE_END_DECLARATIONS

#endif
