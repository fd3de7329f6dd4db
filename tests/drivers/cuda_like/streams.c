/* Streams, and the events that order them. */
#include "drivers/cuda_like/runtime.h"

uint64_t this_thread(void)
{
    static uint64_t threads_seen;
    static _Thread_local uint64_t number;
    return number ? number : (number = ++threads_seen);
}

stream *stream_create(context *owner, bool blocking)
{
    stream created = {owner, sim_queue_create(owner->device), blocking, .next = owner->streams};
    return owner->streams = sim_duplicate(&created, sizeof created);
}

void stream_destroy(stream *destroyed)
{
    SIM_REQUIRE(!destroyed->capture, "a stream is destroyed while it is being captured");
    stream **link = &destroyed->context->streams;
    while (*link != destroyed)
        link = &(*link)->next;
    *link = destroyed->next;
    sim_queue_destroy(destroyed->queue);
    free(destroyed);
}

static stream *per_thread_stream(context *owner)
{
    for (stream *each = owner->streams; each; each = each->next)
        if (each->thread == this_thread())
            return each;
    stream *created = stream_create(owner, true);
    created->thread = this_thread();
    return created;
}

result stream_find(stream_handle handle, stream **found)
{
    bool per_thread = handle == EITHER(CU_STREAM_PER_THREAD, hipStreamPerThread);
    if (!handle || handle == EITHER(CU_STREAM_LEGACY, hipStreamLegacy) || per_thread) {
        context *current = face_context();
        if (!current)
            return fail(ERROR(INVALID_CONTEXT, InvalidContext));
        *found = per_thread ? per_thread_stream(current) : current->legacy;
    } else {
        *found = sim_handle_object(GPU, SIM_STREAM, handle);
    }
    return check_health((*found)->context->device);
}

static void follow(const stream *later, const stream *earlier)
{
    if (sim_queue_is_idle(earlier->queue))
        return;
    sim_signal *signal = sim_signal_create();
    sim_queue_signal(earlier->queue, signal);
    sim_queue_wait(later->queue, signal);
    sim_signal_release(signal);
}

result stream_use(stream_handle handle, stream **found)
{
    TRY(stream_find(handle, found));
    const stream *used = *found;
    const context *owner = used->context;
    if (used == owner->legacy) {
        TRY(capture_check_legacy_use(owner));
        for (const stream *each = owner->streams; each; each = each->next)
            if (each->blocking)
                follow(used, each);
    } else if (used->blocking && !used->capture) {
        follow(used, owner->legacy);
    }
    return SUCCESS;
}

void work_enqueue(sim_queue *queue, const work *given)
{
    if (given->kind == LAUNCH)
        launch_enqueue(queue, &given->launch);
    else if (given->kind == COPY)
        sim_queue_copy(queue, &given->copy);
    else if (given->kind == FILL)
        sim_queue_fill(queue, &given->fill);
    else
        sim_queue_call(queue, given->callback, given->callback_context);
}

result stream_submit(stream *to, const work *given)
{
    if (to->capture)
        return capture_add(to, given);
    work_enqueue(to->queue, given);
    return SUCCESS;
}

CALL(cuStreamCreateWithPriority, hipStreamCreateWithPriority)
(stream_handle *handle, unsigned flags, int priority)
{
    ENTER(CONTEXT);
    GPU->hints[SIM_STREAM_PRIORITY] = priority;
    REFUSE_IF(flags > EITHER(CU_STREAM_NON_BLOCKING, hipStreamNonBlocking), INVALID_VALUE);
    *handle = sim_handle_open(GPU, SIM_STREAM, stream_create(face_context(), flags == 0));
    return SUCCESS;
}

CALL(cuStreamDestroy, hipStreamDestroy)(stream_handle handle)
{
    ENTER(STARTED);
    const stream *destroyed = sim_handle_object(GPU, SIM_STREAM, handle);
    TRY(check_health(destroyed->context->device));
    stream_destroy(sim_handle_close(GPU, SIM_STREAM, handle));
    return SUCCESS;
}

static result await_stream(stream_handle handle, uint64_t timeout)
{
    stream *awaited;
    TRY(stream_find(handle, &awaited));
    if (awaited->capture)
        return capture_break(awaited->capture, CAPTURE_UNSUPPORTED);
    const context *owner = awaited->context;
    if (awaited == owner->legacy)
        TRY(stream_use(handle, &awaited));
    bool done = sim_queue_await(awaited->queue, timeout);
    TRY(check_health(owner->device));
    return done ? SUCCESS : fail(NOT_READY);
}

CALL(cuStreamQuery, hipStreamQuery)(stream_handle handle)
{
    ENTER(STARTED | UNSAFE);
    return await_stream(handle, 0);
}

CALL(cuStreamSynchronize, hipStreamSynchronize)(stream_handle handle)
{
    ENTER(STARTED | UNSAFE);
    return await_stream(handle, SIM_FOREVER);
}

CALL(cuLaunchHostFunc, hipLaunchHostFunc)
(stream_handle handle, void (*callback)(void *), void *data)
{
    ENTER(STARTED);
    stream *to;
    REFUSE_IF(!callback, INVALID_VALUE);
    TRY(stream_use(handle, &to));
    return stream_submit(to, &(work){HOST_CALL, .callback = callback, .callback_context = data});
}

/* ---- Events ---- */

event *event_of(event_handle handle)
{
    return sim_handle_object(GPU, SIM_EVENT, handle);
}

static void forget_record(event *recorded)
{
    sim_signal_release(recorded->signal);
    free(recorded->tail.handles);
    *recorded = (event){.context = recorded->context, .timing = recorded->timing};
}

result event_record(event *recorded, stream *on)
{
    REFUSE_IF(recorded->context != on->context, INVALID_HANDLE);
    forget_record(recorded);
    recorded->on = on;
    if (on->capture)
        return capture_record(recorded, on);
    recorded->signal = sim_signal_create();
    sim_queue_signal(on->queue, recorded->signal);
    return SUCCESS;
}

CALL(cuEventCreate, hipEventCreateWithFlags)(event_handle *handle, unsigned flags)
{
    ENTER(CONTEXT);
    event created = {.context = face_context(),
                     .timing = !(flags & EITHER(CU_EVENT_DISABLE_TIMING, hipEventDisableTiming))};
    *handle = sim_handle_open(GPU, SIM_EVENT, sim_duplicate(&created, sizeof created));
    return SUCCESS;
}

CALL(cuEventDestroy, hipEventDestroy)(event_handle handle)
{
    ENTER(STARTED);
    TRY(check_health(event_of(handle)->context->device));
    forget_record(event_of(handle));
    free(sim_handle_close(GPU, SIM_EVENT, handle));
    return SUCCESS;
}

CALL(cuEventRecord, hipEventRecord)(event_handle handle, stream_handle on_handle)
{
    ENTER(STARTED);
    stream *on;
    TRY(stream_use(on_handle, &on));
    return event_record(event_of(handle), on);
}

CALL(cuStreamWaitEvent, hipStreamWaitEvent)
(stream_handle waiting_handle, event_handle handle, unsigned flags)
{
    ENTER(STARTED);
    stream *waiting;
    const event *awaited = event_of(handle);
    REFUSE_IF(flags, INVALID_VALUE);
    TRY(stream_use(waiting_handle, &waiting));
    if (awaited->capture || waiting->capture)
        return capture_wait(waiting, awaited);
    if (awaited->signal)
        sim_queue_wait(waiting->queue, awaited->signal);
    return SUCCESS;
}

static result await_event(event_handle handle, uint64_t timeout)
{
    const event *awaited = event_of(handle);
    const sim_device *device = awaited->context->device;
    TRY(capture_check_event(awaited));
    bool done = !awaited->signal || sim_signal_await(awaited->signal, timeout);
    TRY(check_health(device));
    return done ? SUCCESS : fail(NOT_READY);
}

CALL(cuEventQuery, hipEventQuery)(event_handle handle)
{
    ENTER(STARTED | UNSAFE);
    return await_event(handle, 0);
}

CALL(cuEventSynchronize, hipEventSynchronize)(event_handle handle)
{
    ENTER(STARTED | UNSAFE);
    return await_event(handle, SIM_FOREVER);
}

CALL(cuEventElapsedTime, hipEventElapsedTime)
(float *milliseconds, event_handle start_handle, event_handle end_handle)
{
    ENTER(STARTED);
    const event *start = event_of(start_handle), *end = event_of(end_handle);
    if (!start->timing || !end->timing || !start->signal || !end->signal ||
        start->context != end->context)
        return fail(INVALID_HANDLE);
    TRY(check_health(start->context->device));
    REFUSE_IF(!start->signal->set || !end->signal->set, NOT_READY);
    *milliseconds = (float)(int64_t)(end->signal->nanoseconds - start->signal->nanoseconds) / 1e6F;
    return SUCCESS;
}
