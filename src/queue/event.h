/* An event is a name for its latest record. */
#ifndef YK_QUEUE_EVENT_H
#define YK_QUEUE_EVENT_H

#include "base/spinlock.h"
#include "queue/work.h"

/* A fence, a point in a recording, or neither. */
typedef struct yk_record {
    yk_fence *fence;
    uint32_t recording, point; /* a serial number, or 0 */
} yk_record;

struct yoke_event {
    yk_spinlock lock;
    yk_fence_kind kind;
    atomic_int device; /* -1 before the first record */
    yk_record latest;
};

/* The caller drops the fence. */
static inline yk_record yk_event_latest(yoke_event *event)
{
    yk_spin_lock(&event->lock);
    yk_record record = event->latest;
    yk_fence_share(record.fence);
    yk_spin_unlock(&event->lock);
    return record;
}

static inline void yk_record_drop(const yk_record *record)
{
    yk_fence_drop(record->fence);
}

/* Whether the event may be recorded on this device. */
yoke_status yk_event_check_recordable(const yoke_event *event, int device);

/* Takes over the record's fence. */
void yk_event_assign(yoke_event *event, int device, yk_record record);

yoke_status yk_event_record(yoke_event *event, const yk_work *work);
yoke_status yk_event_hold_up(yoke_event *event, const yk_work *work);

#endif
