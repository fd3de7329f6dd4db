#include "backends/level_zero/signal.h"

#include <pthread.h>
#include <stdlib.h>

#define POOL_SIGNALS 64
/* With this many pending, the host waits for the device in place of making more. */
#define MAX_RETIRING 4096

typedef struct signal_pool {
    ze_event_pool_handle_t handle;
    void *ticks;
    yk_ze_signal signals[POOL_SIGNALS];
    struct signal_pool *next;
} signal_pool;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static signal_pool *pools;
static yk_link clear[YK_ZE_SIGNAL_KIND_COUNT] = {YK_LIST_INIT(clear[0]), YK_LIST_INIT(clear[1]),
                                                 YK_LIST_INIT(clear[2])};
/* Without a reference and perhaps still pending, oldest first. */
static yk_link retiring = YK_LIST_INIT(retiring);
static size_t retiring_count;

static void destroy_pool(signal_pool *pool)
{
    for (size_t i = 0; i < POOL_SIGNALS && pool->signals[i].event; i++)
        yk_ze.zeEventDestroy(pool->signals[i].event);
    if (pool->handle)
        yk_ze.zeEventPoolDestroy(pool->handle);
    if (pool->ticks)
        yk_ze.zeMemFree(yk_ze.context, pool->ticks);
    free(pool);
}

static yoke_status fill_pool(signal_pool *pool, yk_ze_signal_kind kind, yoke_failure *failure)
{
    const ze_host_mem_alloc_desc_t pinned = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    const ze_event_pool_desc_t for_all_devices = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                                  .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                                  .count = POOL_SIGNALS};
    YK_TRY(YK_ZE(zeEventPoolCreate, yk_ze.context, &for_all_devices, 0, NULL, &pool->handle));
    if (kind == YK_ZE_SIGNAL_TIMED)
        YK_TRY(YK_ZE(zeMemAllocHost, yk_ze.context, &pinned, POOL_SIGNALS * sizeof(uint64_t),
                     sizeof(uint64_t), &pool->ticks));
    for (uint32_t i = 0; i < POOL_SIGNALS; i++) {
        /* The widest scope: the host and other devices read what came before. */
        const ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                             .index = i,
                                             .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                             .wait = ZE_EVENT_SCOPE_FLAG_HOST};
        yk_ze_signal *signal = &pool->signals[i];
        YK_TRY(YK_ZE(zeEventCreate, pool->handle, &description, &signal->event));
        signal->kind = kind;
        signal->ticks = pool->ticks ? (uint64_t *)pool->ticks + i : NULL;
    }
    return YOKE_OK;
}

static yoke_status add_pool(yk_ze_signal_kind kind, yoke_failure *failure)
{
    signal_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return YK_ZE_NO_HOST_MEMORY();
    yoke_status status = fill_pool(pool, kind, failure);
    if (status) {
        destroy_pool(pool);
        return status;
    }
    pthread_mutex_lock(&lock);
    pool->next = pools;
    pools = pool;
    for (size_t i = 0; i < POOL_SIGNALS; i++)
        yk_list_append(&clear[kind], &pool->signals[i].link);
    pthread_mutex_unlock(&lock);
    return YOKE_OK;
}

static void retire(yk_ze_signal *signal)
{
    yk_list_append(signal->queued ? &retiring : &clear[signal->kind], &signal->link);
    retiring_count += signal->queued;
}

static void unlist(yk_ze_signal *signal)
{
    yk_list_remove(&signal->link);
    retiring_count--;
}

/* Clears those that have been signalled. One that the driver fails on is never used again. */
static void collect(void)
{
    YK_LIST_EACH (link, &retiring) {
        yk_ze_signal *signal = YK_CONTAINER(link, yk_ze_signal, link);
        ze_result_t result = yk_ze.zeEventQueryStatus(signal->event);
        if (result == ZE_RESULT_NOT_READY)
            continue;
        unlist(signal);
        if (result)
            continue;
        if (signal->awaited && --signal->awaited->references == 0)
            retire(signal->awaited);
        signal->awaited = NULL;
        signal->queued = false;
        if (!yk_ze.zeEventHostReset(signal->event))
            retire(signal);
    }
}

/* Gives a clear signal, or else `oldest` if there are too many pending. */
static yk_ze_signal *take_clear(yk_ze_signal_kind kind, yk_ze_signal **oldest)
{
    yk_ze_signal *signal = NULL;
    pthread_mutex_lock(&lock);
    if (yk_list_is_empty(&clear[kind]))
        collect();
    if (!yk_list_is_empty(&clear[kind])) {
        signal = YK_CONTAINER(clear[kind].next, yk_ze_signal, link);
        yk_list_remove(&signal->link);
        signal->references = 1;
    } else if (retiring_count >= MAX_RETIRING) {
        *oldest = yk_ze_signal_retain(YK_CONTAINER(retiring.next, yk_ze_signal, link));
        unlist(*oldest);
    }
    pthread_mutex_unlock(&lock);
    return signal;
}

yoke_status yk_ze_signal_take(yk_ze_signal_kind kind, yk_ze_signal **signal, yoke_failure *failure)
{
    for (;;) {
        yk_ze_signal *oldest = NULL;
        *signal = take_clear(kind, &oldest);
        if (*signal)
            return YOKE_OK;
        if (!oldest)
            YK_TRY(add_pool(kind, failure));
        /* A lost device's signal is given up, and is no failure of this caller's. */
        else if (!yk_ze.zeEventHostSynchronize(oldest->event, UINT64_MAX))
            yk_ze_signal_release(oldest);
    }
}

void yk_ze_signal_release(yk_ze_signal *signal)
{
    if (!signal || --signal->references)
        return;
    pthread_mutex_lock(&lock);
    retire(signal);
    pthread_mutex_unlock(&lock);
}
