/* Which chains a stream has, and when another is worth building.
 *
 * New arguments cost a chain a sixth of what launches would, and new kernels or grids about half.
 * So a sequence of kernels that comes again gets a chain of its own, and all others share a few. */
#ifndef YK_QUEUE_CHAIN_CACHE_H
#define YK_QUEUE_CHAIN_CACHE_H

#include "queue/chain.h"

typedef struct yk_chain_cache yk_chain_cache;

/* NULL without memory. */
yk_chain_cache *yk_chain_cache_create(int device);
void yk_chain_cache_destroy(yk_chain_cache *cache);

/* A chain for the first of `count` commands, or NULL if none pays. Shared chains of the longest
 * length differ for each `position`. The device is bound. */
yk_chain *yk_chain_cache_choose(yk_chain_cache *cache, const yk_command *const *commands,
                                size_t count, size_t position);

/* For one that the driver refused. */
void yk_chain_cache_evict(yk_chain_cache *cache, const yk_chain *chain);

#endif
