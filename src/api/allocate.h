/* The one place that decides what happens when a pool is full: collect, grow, wait, trim, retry. */
#ifndef YK_API_ALLOCATE_H
#define YK_API_ALLOCATE_H

#include "memory/pool.h"

/* Calls `visit` on each pool of a device, or of YOKE_PINNED_MEMORY. */
void yk_pools_visit(int account, void (*visit)(yk_pool *pool, void *context), void *context);

void yk_memory_stats(int account, yoke_memory_stats *stats);
yoke_status yk_memory_available(int device, size_t *free_bytes, size_t *total_bytes);

/* Waits for all that was freed or destroyed, and returns the unused memory. */
yoke_status yk_memory_trim(int account);

/* After waiting for a device: ends what no work needs any more, and waits for nothing. */
void yk_collect_everything(int device);

#endif
