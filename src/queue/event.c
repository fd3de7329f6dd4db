#include "queue/event.h"

#include "queue/recording.h"

yoke_status yk_event_check_recordable(const yoke_event *event, int device)
{
    if (event->kind == YK_FENCE_FOREIGN)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "a wrapped event is recorded only by its owner");
    int own = atomic_load_explicit(&event->device, memory_order_relaxed);
    if (own >= 0 && own != device)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_DEVICE, (uint64_t)device, (uint64_t)own,
                             "the event belongs to device %d, where it was first recorded, and the "
                             "stream to device %d",
                             own, device);
    return YOKE_OK;
}

void yk_event_assign(yoke_event *event, int device, yk_record record)
{
    atomic_store_explicit(&event->device, device, memory_order_relaxed);
    yk_spin_lock(&event->lock);
    yk_record earlier = event->latest;
    event->latest = record;
    yk_spin_unlock(&event->lock);
    yk_record_drop(&earlier);
}

static yoke_status record_fence(yoke_event *event, const yk_work *work)
{
    yk_spin_lock(&event->lock);
    yoke_status status =
        yk_fence_renew(work->device, work->handle, event->kind, &event->latest.fence);
    if (YK_LIKELY(status == YOKE_OK)) {
        event->latest.fence->captured = work->captured;
        event->latest.recording = 0;
        atomic_store_explicit(&event->device, work->device, memory_order_relaxed);
    }
    yk_spin_unlock(&event->lock);
    return status;
}

yoke_status yk_event_record(yoke_event *event, const yk_work *work)
{
    YK_TRY(yk_event_check_recordable(event, work->device));
    if (YK_UNLIKELY(work->recorded)) {
        yk_record record = {0};
        YK_TRY(yk_recording_mark_point(work->stream, &record.recording, &record.point));
        yk_event_assign(event, work->device, record);
        return YOKE_OK;
    }
    yk_batches_flush(work->stream);
    YK_TRY(record_fence(event, work));
    if (!work->captured)
        yk_timeline_mark(&work->stream->timeline);
    return YOKE_OK;
}

/* Waiting for a captured record draws a stream into the capture. Only the driver knows whether a
 * foreign record is one. */
static bool has_joined_capture(const yk_work *work, const yk_fence *awaited)
{
    return awaited->captured || (awaited->kind == YK_FENCE_FOREIGN && yk.guard.stream_is_captured &&
                                 yk.guard.stream_is_captured(work->handle));
}

yoke_status yk_event_hold_up(yoke_event *event, const yk_work *work)
{
    __attribute__((cleanup(yk_record_drop))) yk_record record = yk_event_latest(event);
    if (record.recording)
        return yk_recording_join(work, record.recording, record.point);
    if (yk_fence_is_known_passed(record.fence))
        return YOKE_OK;
    if (work->recorded && !record.fence->captured && record.fence->kind != YK_FENCE_FOREIGN)
        return yk_recording_add_wait(work->stream, record.fence);
    if (work->recorded ||
        (work->captured && !record.fence->captured && record.fence->kind != YK_FENCE_FOREIGN)) {
        /* The driver would end the capture over it. */
        bool passed = false;
        if (!record.fence->captured)
            YK_TRY(yk_fence_query(record.fence, &passed));
        return passed ? YOKE_OK : yk_work_check_direct(work, "wait for an event from outside");
    }
    yk_batches_flush(work->stream);
    YK_TRY(yk_fence_hold_up(record.fence, work->device, work->handle));
    if (has_joined_capture(work, record.fence))
        yk_timeline_expose(&work->stream->timeline);
    else if (!work->captured)
        yk_timeline_mark(&work->stream->timeline);
    return YOKE_OK;
}
