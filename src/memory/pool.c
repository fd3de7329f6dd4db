#include "memory/pool.h"

#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, SEGMENT_STEP = 2 * MIB, MEDIUM_BYTES = 10 * MIB, BLOCKS_AT_ONCE = 64 };

static void drop_struct(yk_pool *pool, yk_block *block)
{
    block->next = pool->spare_blocks;
    pool->spare_blocks = block;
}

__attribute__((cold)) static bool add_structs(yk_pool *pool)
{
    yk_block *blocks = calloc(BLOCKS_AT_ONCE, sizeof *blocks);
    for (int i = BLOCKS_AT_ONCE; blocks && i--;)
        drop_struct(pool, &blocks[i]);
    return blocks;
}

static yk_block *take_struct(yk_pool *pool)
{
    if (YK_UNLIKELY(!pool->spare_blocks) && !add_structs(pool))
        return NULL;
    yk_block *block = pool->spare_blocks;
    pool->spare_blocks = block->next;
    return block;
}

static void absorb_above(yk_pool *pool, yk_block *block)
{
    yk_block *above = block->above;
    block->bytes += above->bytes;
    block->above = above->above;
    if (block->above)
        block->above->below = block;
    drop_struct(pool, above);
}

static void retire_segment(yk_pool *pool, yk_segment *segment)
{
    yk_list_remove(&segment->link);
    drop_struct(pool, segment->first_block);
    yk_segment_retire(segment);
}

void yk_pool_recycle(yk_pool *pool, yk_block *block)
{
    yk_segment *segment = block->segment;
    size_t granule = (size_t)(block->start - segment->start) >> segment->shift;
    segment->blocks[granule] = NULL;
    segment->occupied[granule / 64] &= ~(1ULL << granule % 64);
    if (YK_UNLIKELY(!segment->heap)) {
        retire_segment(pool, segment);
        return;
    }
    if (block->above && block->above->state == YK_BLOCK_FREE) {
        yk_heap_remove(segment->heap, block->above);
        absorb_above(pool, block);
    }
    if (block->below && block->below->state == YK_BLOCK_FREE) {
        block = block->below;
        yk_heap_remove(segment->heap, block);
        absorb_above(pool, block);
    }
    yk_heap_add(segment->heap, block);
}

static void recycle_retired(yk_retire_list *list, yk_retiree *things)
{
    yk_pool *pool = YK_CONTAINER(list, yk_pool, waiting);
    yk_spin_lock(&pool->lock);
    while (things) {
        yk_block *block = YK_CONTAINER(things, yk_block, retiree);
        things = things->next;
        pool->waiting_bytes -= block->bytes;
        yk_pool_recycle(pool, block);
    }
    yk_spin_unlock(&pool->lock);
}

yk_pool *yk_pool_create(int account, yk_timeline *timeline)
{
    yk_pool *pool = aligned_alloc(_Alignof(yk_pool), sizeof *pool);
    if (!pool)
        return NULL;
    memset(pool, 0, sizeof *pool);
    pool->account = account;
    pool->waiting.finish = recycle_retired;
    pool->waiting.owner = timeline;
    pthread_mutex_init(&pool->waiting.collecting, NULL);
    yk_list_init(&pool->segments);
    return pool;
}

/* Makes the start of a block that is in no heap live. Without memory to split it, all of it is. */
static inline void *carve(yk_pool *pool, yk_block *block, size_t asked)
{
    yk_segment *segment = block->segment;
    size_t bytes = yk_round_up(asked, YOKE_ALIGNMENT);
    yk_block *rest = block->bytes > bytes ? take_struct(pool) : NULL;
    if (rest) {
        rest->start = block->start + bytes;
        rest->bytes = block->bytes - bytes;
        rest->segment = segment;
        rest->below = block;
        rest->above = block->above;
        if (rest->above)
            rest->above->below = rest;
        block->above = rest;
        block->bytes = bytes;
        yk_heap_add(segment->heap, rest);
    }
    block->state = YK_BLOCK_LIVE;
    block->asked = asked;
    block->since = yk_activity_now();
    block->recording = 0;

    size_t granule = (size_t)(block->start - segment->start) >> segment->shift;
    segment->blocks[granule] = block;
    segment->occupied[granule / 64] |= 1ULL << granule % 64;
    yk_pool_note_live(pool, block);
    return block->start;
}

static yk_heap *heap_for(yk_pool *pool, size_t bytes)
{
    return bytes <= YK_SMALL_BYTES ? &pool->small : &pool->large;
}

void *yk_pool_take(yk_pool *pool, size_t bytes)
{
    yk_heap *heap = heap_for(pool, bytes);
    void *pointer = NULL;
    yk_spin_lock(&pool->lock);
    yk_block *block = yk_heap_find(heap, yk_round_up(bytes, YOKE_ALIGNMENT));
    if (YK_LIKELY(block)) {
        yk_heap_remove(heap, block);
        pointer = carve(pool, block, bytes);
    }
    yk_spin_unlock(&pool->lock);
    return pointer;
}

/* Under the pool's lock. Its one block is in no heap yet. NULL without memory, and it is retired.
 */
static yk_block *admit(yk_pool *pool, yk_segment *segment, yk_heap *heap)
{
    yk_block *block = take_struct(pool);
    if (!block) {
        yk_segment_retire(segment);
        return NULL;
    }
    *block = (yk_block){.start = segment->start, .bytes = segment->bytes, .segment = segment};
    segment->first_block = block;
    segment->heap = heap;
    yk_list_append(&pool->segments, &segment->link);
    segment->pool = pool;
    return block;
}

/* Medium blocks share a segment, since rounding each up by itself would waste too much. */
static size_t segment_bytes_for(size_t bytes)
{
    return bytes > YK_SMALL_BYTES && bytes < MEDIUM_BYTES ? 2 * (size_t)MEDIUM_BYTES
                                                          : yk_round_up(bytes, SEGMENT_STEP);
}

yoke_status yk_pool_grow(yk_pool *pool, int device, size_t bytes, bool frugal, void **pointer)
{
    yk_heap *heap = yk.cache_memory ? heap_for(pool, bytes) : NULL;
    yk_segment_request request = {
        .account = pool->account,
        .device = device,
        .stream = pool->waiting.owner ? pool->waiting.owner->stream : NULL,
        .bytes = !heap    ? bytes
                 : frugal ? yk_round_up(bytes, YOKE_ALIGNMENT)
                          : segment_bytes_for(bytes),
        .shift = heap == &pool->small ? __builtin_ctz(YOKE_ALIGNMENT) : YK_SMALL_BYTES_LOG2,
    };
    yk_segment *segment;
    YK_TRY(yk_segment_create(&request, &segment));
    /* A host's memory is ready only in stream order, so the stream no longer counts as idle. */
    if (segment->source.allocate && pool->waiting.owner && !pool->waiting.owner->exposed)
        yk_timeline_mark(pool->waiting.owner);
    yk_spin_lock(&pool->lock);
    yk_block *block = admit(pool, segment, heap);
    *pointer = block ? carve(pool, block, bytes) : NULL;
    yk_spin_unlock(&pool->lock);
    return block ? YOKE_OK : YK_NO_HOST_MEMORY();
}

void yk_pool_shed(yk_pool *pool, yk_pool *heir)
{
    yk_link idle = YK_LIST_INIT(idle);
    yk_spin_lock(&pool->lock);
    YK_LIST_EACH (link, &pool->segments) {
        yk_segment *segment = YK_CONTAINER(link, yk_segment, link);
        yk_block *block = segment->first_block;
        if (block->state != YK_BLOCK_FREE || block->above)
            continue;
        yk_heap_remove(segment->heap, block);
        drop_struct(pool, block);
        segment->pool = NULL;
        yk_list_remove(link);
        yk_list_append(&idle, link);
    }
    yk_spin_unlock(&pool->lock);

    YK_LIST_EACH (link, &idle) {
        yk_segment *segment = YK_CONTAINER(link, yk_segment, link);
        if (!heir) {
            yk_segment_retire(segment);
            continue;
        }
        yk_heap *heap = segment->heap == &pool->small ? &heir->small : &heir->large;
        yk_spin_lock(&heir->lock);
        yk_block *block = admit(heir, segment, heap);
        if (block)
            yk_heap_add(heap, block);
        yk_spin_unlock(&heir->lock);
    }
}

void yk_pool_count(yk_pool *pool, yoke_memory_stats *stats)
{
    yk_spin_lock(&pool->lock);
    stats->live_bytes += pool->live_bytes;
    stats->live_blocks += pool->live_blocks;
    stats->waiting_bytes += pool->waiting_bytes;
    stats->peak_live_bytes += pool->peak_live_bytes;
    yk_spin_unlock(&pool->lock);
}

void yk_pool_reset_peak(yk_pool *pool)
{
    yk_spin_lock(&pool->lock);
    pool->peak_live_bytes = pool->live_bytes;
    yk_spin_unlock(&pool->lock);
}
