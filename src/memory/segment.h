/* Segments: the large pieces that yoke takes from the driver, or from the host's source. */
#ifndef YK_MEMORY_SEGMENT_H
#define YK_MEMORY_SEGMENT_H

#include <yoke/memory.h>

#include "base/list.h"
#include "lifetime/reference.h"
#include "memory/address_map.h"

/* The struct is never freed, only reused, so a stale map entry can still be followed to `pool`. */
typedef struct yk_segment {
    /* That pool's lock guards all the rest. NULL on the way in and out. */
    _Alignas(YK_MAP_ENTRY_ALIGNMENT) _Atomic(struct yk_pool *) pool;
    char *start;
    size_t bytes;
    /* The blocks in use, by where they start: no two within one granule of 2^shift bytes. */
    struct yk_block **blocks;
    uint64_t *occupied; /* a bit for each of `blocks` */
    unsigned shift;
    struct yk_heap *heap;
    struct yk_block *first_block;
    yk_link link; /* in its pool, or among the spare structs */

    int account, device;
    yoke_memory_source source; /* zeroed for the driver */
    yk_reference reference;
} yk_segment;

/* What one device, or YOKE_PINNED_MEMORY, has reserved. */
typedef struct yk_account {
    _Atomic uint64_t reserved, peak, cap, allocations;
} yk_account;

yk_account *yk_account_of(int account);

typedef struct yk_segment_request {
    int account;
    int device;   /* bound */
    void *stream; /* the backend's, for the host's source */
    size_t bytes; /* asked of the driver exactly, so that a sanitizer sees the true end */
    unsigned shift;
} yk_segment_request;

/* OUT_OF_MEMORY at the cap, too. */
yoke_status yk_segment_create(const yk_segment_request *request, yk_segment **segment);

/* It goes back where it came from once no work can need it: see yk_references_collect. */
static inline void yk_segment_retire(yk_segment *segment)
{
    segment->pool = NULL;
    yk_release(&segment->reference);
}

void yk_segments_use_source(const yoke_memory_source *source);

static inline size_t yk_round_up(size_t bytes, size_t power_of_two)
{
    return (bytes + power_of_two - 1) & ~(power_of_two - 1);
}

#endif
