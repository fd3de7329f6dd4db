/* Events: a point in a stream's work. An event takes its device at its first record, and one never
 * recorded is complete. */
#ifndef YOKE_EVENT_H
#define YOKE_EVENT_H

#include <yoke/stream.h>

YOKE_BEGIN_DECLARATIONS

#define YOKE_EVENT_TIMING 1U

/* `flags` is 0 or YOKE_EVENT_TIMING. */
YOKE_API yoke_status yoke_event_create(unsigned flags, yoke_event **event);

/* Replaces the event's earlier record; waits already made keep the old one. INVALID_DEVICE on a
 * stream of another device than the first record's. */
YOKE_API yoke_status yoke_event_record(yoke_event *event, yoke_stream *stream);

/* UNSUPPORTED if the latest record was made inside a recording or a capture. */
YOKE_API yoke_status yoke_event_query(yoke_event *event, bool *done);
YOKE_API yoke_status yoke_event_synchronize(yoke_event *event);

/* Waits for both. INVALID_ARGUMENT unless both were created for timing and recorded on one device.
 */
YOKE_API yoke_status yoke_event_elapsed(yoke_event *start, yoke_event *end, double *milliseconds);

/* The vendor's handle of the latest record, to wait on or query, borrowed until the next record or
 * the event's destruction. INVALID_ARGUMENT if it was never recorded. */
YOKE_API yoke_status yoke_event_native(yoke_event *event, void **native);

/* Someone else's event, to wait on or query; only its owner records it. Destroy it before `native`.
 */
YOKE_API yoke_status yoke_event_wrap(int device, void *native, yoke_event **event);

/* Never waits; waits already made still hold. */
YOKE_API void yoke_event_destroy(yoke_event *event);

YOKE_END_DECLARATIONS

#endif
