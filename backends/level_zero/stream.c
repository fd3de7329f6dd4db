#include "backends/level_zero/stream.h"

#include <stdlib.h>

#include "backends/level_zero/tables.h"

static yoke_status device_describe(int device, yoke_device_properties *properties,
                                   yoke_failure *failure)
{
    (void)failure;
    *properties = yk_ze.devices[device].properties;
    return YOKE_OK;
}

static yoke_status device_native(int device, void **native_device, void **native_context,
                                 yoke_failure *failure)
{
    if (native_context) {
        YK_TRY(yk_ze_need_context(failure));
        *native_context = yk_ze.context;
    }
    if (native_device)
        *native_device = yk_ze.devices[device].handle;
    return YOKE_OK;
}

static yoke_status wrap_list(int device, ze_command_list_handle_t list, bool adopted, void **made,
                             yoke_failure *failure)
{
    yk_ze_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return YK_ZE_NO_HOST_MEMORY();
    /* There is no asking whether someone else's list is in order. */
    *stream = (yk_ze_stream){.list = list,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .device = device,
                             .adopted = adopted,
                             .in_order = yk_ze.keeps_order && !adopted};
    *made = stream;
    return YOKE_OK;
}

static yoke_status stream_create(int device, int priority, void **stream, yoke_failure *failure)
{
    yk_ze_device *owner = &yk_ze.devices[device];
    const ze_command_queue_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
        .ordinal = owner->queue_group,
        .index = owner->streams_made++ % owner->queue_count,
        .flags = yk_ze.keeps_order ? ZE_COMMAND_QUEUE_FLAG_IN_ORDER : 0,
        .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
        .priority = priority < 0   ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH
                    : priority > 0 ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW
                                   : ZE_COMMAND_QUEUE_PRIORITY_NORMAL};
    ze_command_list_handle_t list;
    YK_TRY(yk_ze_need_context(failure));
    YK_TRY(YK_ZE(zeCommandListCreateImmediate, yk_ze.context, owner->handle, &description, &list));
    yoke_status status = wrap_list(device, list, false, stream, failure);
    if (status)
        yk_ze.zeCommandListDestroy(list);
    return status;
}

/* A driver too old to answer these questions leaves the caller's word standing. */
static yoke_status check_list(int device, ze_command_list_handle_t list, yoke_failure *failure)
{
    ze_bool_t immediate;
    ze_device_handle_t its_device;
    ze_context_handle_t its_context;
    if (!yk_ze.zeCommandListIsImmediate(list, &immediate) && !immediate)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT,
                            "the command list is not an immediate one");
    if (!yk_ze.zeCommandListGetDeviceHandle(list, &its_device) &&
        its_device != yk_ze.devices[device].handle)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT,
                            "the command list belongs to another device than device %d", device);
    if (!yk_ze.zeCommandListGetContextHandle(list, &its_context) && its_context != yk_ze.context)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT,
                            "the command list belongs to another context: give yoke that context "
                            "first, with yoke_backend_use_context");
    return YOKE_OK;
}

static yoke_status stream_adopt(int device, void *native, void **stream, yoke_failure *failure)
{
    if (!native)
        return stream_create(device, 0, stream, failure);
    YK_TRY(yk_ze_need_context(failure));
    YK_TRY(check_list(device, native, failure));
    return wrap_list(device, native, true, stream, failure);
}

static void stream_destroy(void *handle)
{
    yk_ze_stream *stream = handle;
    yk_ze_caller_destroy(stream->caller);
    if (!stream->adopted) {
        /* Its work has ended, but a record of an event may trail behind that. */
        yk_ze.zeCommandListHostSynchronize(stream->list, UINT64_MAX);
        yk_ze.zeCommandListDestroy(stream->list);
    }
    pthread_mutex_destroy(&stream->lock);
    free(stream);
}

static void *stream_native(void *stream)
{
    return ((yk_ze_stream *)stream)->list;
}

yoke_status yk_ze_stream_signal(yk_ze_stream *stream, yk_ze_signal *signal, yk_ze_signal *awaited,
                                yoke_failure *failure)
{
    uint32_t waits = awaited != NULL;
    ze_event_handle_t *events = awaited ? &awaited->event : NULL;
    if (signal->ticks) {
        YK_TRY(yk_ze_stream_order(stream, failure));
        YK_TRY(YK_ZE(zeCommandListAppendWriteGlobalTimestamp, stream->list, signal->ticks,
                     signal->event, waits, events));
    } else {
        /* A barrier that names events need wait for those alone. */
        if (awaited)
            YK_TRY(yk_ze_stream_order(stream, failure));
        YK_TRY(YK_ZE(zeCommandListAppendBarrier, stream->list, signal->event, waits, events));
    }
    signal->awaited = awaited ? yk_ze_signal_retain(awaited) : NULL;
    signal->queued = true;
    return YOKE_OK;
}

yoke_status yk_ze_stream_mark(yk_ze_stream *stream, yk_ze_signal_kind kind, yk_ze_signal *awaited,
                              yk_ze_signal **signal, yoke_failure *failure)
{
    yk_ze_signal *mark;
    YK_TRY(yk_ze_signal_take(kind, &mark, failure));
    pthread_mutex_lock(&stream->lock);
    yoke_status status = yk_ze_stream_signal(stream, mark, awaited, failure);
    pthread_mutex_unlock(&stream->lock);
    if (signal && !status)
        *signal = mark;
    else
        yk_ze_signal_release(mark);
    return status;
}

static yoke_status stream_query(void *handle, bool *done, yoke_failure *failure)
{
    yk_ze_stream *stream = handle;
    pthread_mutex_lock(&stream->lock);
    ze_result_t result = yk_ze.zeCommandListHostSynchronize(stream->list, 0);
    pthread_mutex_unlock(&stream->lock);
    if (YK_UNLIKELY(stream->missed_call))
        YK_TRY(yk_ze_check(atomic_exchange(&stream->missed_call, 0), "a host callback's event",
                           failure));
    return yk_ze_poll(stream->device, result, "zeCommandListHostSynchronize", done, failure);
}

/* Intel's driver tidies a list while it waits for it, which races with appending. So the wait is
 * for an event, outside the lock, and a query after it lets the driver tidy. */
static yoke_status stream_synchronize(void *stream, yoke_failure *failure)
{
    bool done;
    yk_ze_signal *mark;
    YK_TRY(stream_query(stream, &done, failure));
    if (done)
        return YOKE_OK;
    YK_TRY(yk_ze_stream_mark(stream, YK_ZE_SIGNAL_PLAIN, NULL, &mark, failure));
    yoke_status status = YK_ZE(zeEventHostSynchronize, mark->event, UINT64_MAX);
    yk_ze_signal_release(mark);
    return status ? status : stream_query(stream, &done, failure);
}

const yoke_guard_table yk_ze_guard_table = {
    .device_describe = device_describe,
    .device_native = device_native,
    .stream_create = stream_create,
    .stream_adopt = stream_adopt,
    .stream_destroy = stream_destroy,
    .stream_native = stream_native,
    .stream_query = stream_query,
    .stream_synchronize = stream_synchronize,
    .stream_call = yk_ze_stream_call,
};
