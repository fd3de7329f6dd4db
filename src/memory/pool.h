/* One stream's cache, or the pinned one. A pool splits and merges blocks; when it has none that
 * fits it only says so, and api/allocate.c decides what to do. */
#ifndef YK_MEMORY_POOL_H
#define YK_MEMORY_POOL_H

#include "lifetime/retire.h"
#include "memory/heap.h"

/* Small and large blocks share no segment, so that a small one never pins down a large one. */
enum { YK_SMALL_BYTES_LOG2 = 20, YK_SMALL_BYTES = 1 << YK_SMALL_BYTES_LOG2 };

typedef struct yk_pool {
    _Alignas(64) yk_spinlock lock;
    int account;
    uint64_t live_bytes, live_blocks, peak_live_bytes, waiting_bytes;
    yk_block *spare_blocks;
    yk_link segments;
    yk_retire_list waiting; /* its owner is the pool's stream */
    yk_heap small, large;
} yk_pool;

/* Never freed, like the timeline, which is NULL for pinned memory. NULL without memory. */
yk_pool *yk_pool_create(int account, yk_timeline *timeline);

/* `bytes` is 1 to 2^48. NULL if the pool is full. */
void *yk_pool_take(yk_pool *pool, size_t bytes);

/* Adds a segment for `bytes` on the bound `device`, and takes the block from it. A frugal segment
 * is no larger than the block. */
yoke_status yk_pool_grow(yk_pool *pool, int device, size_t bytes, bool frugal, void **pointer);

/* Takes out the segments that are wholly free: for `heir`, whose stream can use them at once, or
 * with NULL to be retired. */
void yk_pool_shed(yk_pool *pool, yk_pool *heir);

/* For block.c, under the pool's lock: puts a block that no other stream needs back in the heap. */
void yk_pool_recycle(yk_pool *pool, yk_block *block);

/* Under the pool's lock. */
static inline void yk_pool_note_live(yk_pool *pool, const yk_block *block)
{
    pool->live_blocks++;
    pool->live_bytes += block->bytes;
    if (pool->live_bytes > pool->peak_live_bytes)
        pool->peak_live_bytes = pool->live_bytes;
}

/* Adds the pool's own figures. */
void yk_pool_count(yk_pool *pool, yoke_memory_stats *stats);
void yk_pool_reset_peak(yk_pool *pool);

#endif
