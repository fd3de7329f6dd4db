#include "api/allocate.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/keep.h"

/* A pool with more than this, and more than its live bytes, waiting on other streams stops growing
 * and has its own stream wait for them. */
enum { MOST_WAITING_BYTES = 256 << 20 };

static _Atomic(yk_pool *) pinned_pool;

static yoke_status create_pool(_Atomic(yk_pool *) *place, int account, yk_timeline *timeline)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!*place)
        *place = yk_pool_create(account, timeline);
    pthread_mutex_unlock(&lock);
    return *place ? YOKE_OK : YK_NO_HOST_MEMORY();
}

void yk_pools_visit(int account, void (*visit)(yk_pool *, void *), void *context)
{
    if (account == YOKE_PINNED_MEMORY && pinned_pool)
        visit(pinned_pool, context);
    YK_EACH_STREAM (stream)
        if (yk_stream_device(stream) == account && stream->pool)
            visit(stream->pool, context);
}

static void count_pool(yk_pool *pool, void *stats)
{
    yk_pool_count(pool, stats);
}

void yk_memory_stats(int account, yoke_memory_stats *stats)
{
    const yk_account *totals = yk_account_of(account);
    *stats = (yoke_memory_stats){.reserved_bytes = totals->reserved,
                                 .peak_reserved_bytes = totals->peak,
                                 .cap_bytes = totals->cap,
                                 .driver_allocations = totals->allocations};
    yk_pools_visit(account, count_pool, stats);
}

yoke_status yk_memory_available(int device, size_t *free_bytes, size_t *total_bytes)
{
    if (!yk.memory.available) {
        uint64_t reserved = yk_account_of(device)->reserved;
        *total_bytes = yk.devices[device].memory_bytes;
        *free_bytes = *total_bytes > reserved ? *total_bytes - reserved : 0;
        return YOKE_OK;
    }
    YK_BIND_BLOCK(device);
    yoke_failure failure;
    return yk_checked(device, yk.memory.available(device, free_bytes, total_bytes, &failure),
                      &failure);
}

static void collect_pool(yk_pool *pool, void *unused)
{
    (void)unused;
    yk_retire_collect(&pool->waiting);
    if (!yk_retire_list_is_empty(&pool->waiting))
        yk_blocks_are_waiting = true;
}

void yk_collect_everything(int device)
{
    yk_streams_collect(device, NULL, NULL);
    yk_references_collect();
    if (!yk_blocks_are_waiting)
        return;
    yk_blocks_are_waiting = false;
    YK_EACH_STREAM (stream)
        if (stream->pool)
            collect_pool(stream->pool, NULL);
    yk_pools_visit(YOKE_PINNED_MEMORY, collect_pool, NULL);
    /* Without a cache, those blocks have just retired their segments. */
    if (!yk.cache_memory)
        yk_references_collect();
}

static void drain_pool(yk_pool *pool, void *context)
{
    yoke_status *status = context;
    if (*status == YOKE_OK)
        *status = yk_retire_drain(&pool->waiting);
    yk_pool_shed(pool, NULL);
}

yoke_status yk_memory_trim(int account)
{
    YK_EACH_STREAM (stream)
        if (yk_stream_device(stream) == account)
            yk_batches_drop_chains(stream);
    YK_TRY(yk_timelines_settle_unfenced());
    /* Destroyed graphs first, since they keep blocks. */
    yoke_status status = yk_references_drain();
    YK_TRY(status);
    yk_pools_visit(account, drain_pool, &status);
    YK_TRY(status);
    YK_TRY(yk_references_drain());
    yk_streams_collect(account, NULL, NULL);
    return YOKE_OK;
}

static yoke_status refuse_for_memory(int account, size_t bytes, const char *cause)
{
    yoke_memory_stats stats;
    size_t free_bytes = 0, total_bytes = 0;
    char reason[256], place[128] = "pinned host memory", free_part[64] = "";
    snprintf(reason, sizeof reason, "%s", cause);
    yk_memory_stats(account, &stats);
    if (account != YOKE_PINNED_MEMORY) {
        yk_memory_available(account, &free_bytes, &total_bytes);
        snprintf(place, sizeof place, "memory on device %d (%.80s)", account,
                 yk.devices[account].name);
        snprintf(free_part, sizeof free_part, ", %zu free of %zu", free_bytes, total_bytes);
    }
    uint64_t room = free_bytes;
    uint64_t under_cap =
        stats.cap_bytes > stats.reserved_bytes ? stats.cap_bytes - stats.reserved_bytes : 0;
    if (stats.cap_bytes && (account == YOKE_PINNED_MEMORY || under_cap < room))
        room = under_cap;
    return YK_FAIL_LIMIT(
        YOKE_ERROR_OUT_OF_MEMORY, bytes, room,
        "out of %s: %zu bytes asked, %" PRIu64 " live, %" PRIu64 " cached%s (%s)", place, bytes,
        stats.live_bytes,
        stats.reserved_bytes > stats.live_bytes ? stats.reserved_bytes - stats.live_bytes : 0,
        free_part, reason);
}

static bool is_too_large(int account, size_t bytes)
{
    uint64_t largest = account == YOKE_PINNED_MEMORY ? 0 : yk.devices[account].max_allocation_bytes;
    return bytes >> YK_MAX_BYTES_LOG2 || (largest && bytes > largest);
}

static void inherit(yoke_stream *spare, void *heir)
{
    if (spare->pool) {
        yk_retire_collect(&spare->pool->waiting);
        yk_pool_shed(spare->pool, heir);
    }
}

/* Everything short of the driver. */
static void *take_from_cache(yk_pool *pool, const yk_work *work, size_t bytes)
{
    yk_retire_collect(&pool->waiting);
    void *pointer = yk_pool_take(pool, bytes);
    if (pointer)
        return pointer;

    /* Destroyed graphs keep blocks, and a host may never wait through yoke. */
    if (yk_references_are_retired()) {
        yk_references_collect();
        yk_retire_collect(&pool->waiting);
        if ((pointer = yk_pool_take(pool, bytes)))
            return pointer;
    }

    yoke_memory_stats own = {0};
    yk_pool_count(pool, &own);
    if (own.waiting_bytes > MOST_WAITING_BYTES && own.waiting_bytes > own.live_bytes &&
        !yk_retire_list_is_empty(&pool->waiting)) {
        if (!work)
            yk_retire_drain(&pool->waiting);
        else if (!work->captured && !work->recorded)
            yk_retire_hold_up_owner(&pool->waiting);
        if ((pointer = yk_pool_take(pool, bytes)))
            return pointer;
    }
    if (work)
        yk_streams_collect(work->device, inherit, pool);
    return yk_pool_take(pool, bytes);
}

static yoke_status grow(yk_pool *pool, int device, size_t bytes, void **pointer)
{
    yoke_status status = yk_pool_grow(pool, device, bytes, false, pointer);
    if (status != YOKE_ERROR_OUT_OF_MEMORY)
        return status;
    yk_error_mute();
    /* The block may be among those waiting, inside a segment that a trim would keep. */
    yk_retire_drain(&pool->waiting);
    if (!(*pointer = yk_pool_take(pool, bytes)))
        yk_memory_trim(pool->account);
    yk_error_unmute();
    if (*pointer || (*pointer = yk_pool_take(pool, bytes)))
        return YOKE_OK;

    status = yk_pool_grow(pool, device, bytes, false, pointer);
    if (status == YOKE_ERROR_OUT_OF_MEMORY)
        status = yk_pool_grow(pool, device, bytes, true, pointer);
    if (status == YOKE_ERROR_OUT_OF_MEMORY)
        return refuse_for_memory(pool->account, bytes, yoke_last_error()->message);
    return status;
}

/* `work` is NULL for pinned memory. `device` is bound. */
static yoke_status refill(yk_pool *pool, const yk_work *work, int device, size_t bytes,
                          void **pointer)
{
    yk_error_mute();
    if (yk.cache_memory)
        *pointer = take_from_cache(pool, work, bytes);
    else
        yk_collect_everything(device);
    yk_error_unmute();
    if (*pointer)
        return YOKE_OK;

    yk_earlier_error earlier = yk_error_set_aside();
    return yk_error_conclude(&earlier, grow(pool, device, bytes, pointer));
}

static yoke_status allocate_slowly(size_t bytes, yoke_stream *stream, void **pointer)
{
    YK_WORK_BLOCK(work, stream);
    if (!bytes)
        return YOKE_OK;
    if (is_too_large(work.device, bytes))
        return refuse_for_memory(work.device, bytes, "more than it has in one piece");
    if (!stream->pool)
        YK_TRY(create_pool(&stream->pool, work.device, &stream->timeline));
    if (work.recorded && (*pointer = yk_keep_reuse(stream, bytes)))
        return YOKE_OK;
    YK_TRY(refill(stream->pool, &work, work.device, bytes, pointer));

    yoke_status status = work.recorded ? yk_keep_allocated(*pointer, stream) : YOKE_OK;
    if (status != YOKE_OK) {
        yk_block_free(*pointer, &stream->timeline);
        *pointer = NULL;
    }
    return status;
}

static inline void *take_quickly(yk_pool *pool, size_t bytes)
{
    bool usable =
        pool && !((bytes - 1) >> YK_MAX_BYTES_LOG2) && !yk_retire_list_is_due(&pool->waiting);
    return YK_LIKELY(usable) ? yk_pool_take(pool, bytes) : NULL;
}

yoke_status yoke_alloc(size_t bytes, yoke_stream *stream, void **pointer)
{
    YK_OUTPUT(pointer);
    YK_TRY(yk_stream_resolve(&stream));
    if (YK_LIKELY(!atomic_load_explicit(&stream->recording, memory_order_relaxed)) &&
        (*pointer = take_quickly(atomic_load_explicit(&stream->pool, memory_order_acquire), bytes)))
        return YOKE_OK;
    return allocate_slowly(bytes, stream, pointer);
}

yoke_status yoke_alloc_pinned(size_t bytes, void **pointer)
{
    YK_OUTPUT(pointer);
    YK_TRY(yk_start());
    if (!bytes || (*pointer = take_quickly(pinned_pool, bytes)))
        return YOKE_OK;
    if (is_too_large(YOKE_PINNED_MEMORY, bytes))
        return refuse_for_memory(YOKE_PINNED_MEMORY, bytes, "more than can be addressed");
    int device = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_device_resolve(&device));
    YK_BIND_BLOCK(device);
    YK_TRY(create_pool(&pinned_pool, YOKE_PINNED_MEMORY, NULL));
    return refill(pinned_pool, NULL, device, bytes, pointer);
}

static inline yoke_status free_block(void *pointer, const yoke_stream *stream)
{
    if (YK_UNLIKELY(atomic_load_explicit(&yk_open_recordings, memory_order_relaxed)))
        YK_TRY(yk_keep_freed(pointer, stream));
    return yk_block_free(pointer, stream ? &stream->timeline : NULL);
}

yoke_status yoke_free(void *pointer)
{
    if (!pointer)
        return YOKE_OK;
    YK_TRY(yk_start());
    return free_block(pointer, NULL);
}

yoke_status yoke_free_on(void *pointer, yoke_stream *stream)
{
    if (!pointer)
        return YOKE_OK;
    YK_TRY(yk_stream_resolve(&stream));
    return free_block(pointer, stream);
}
