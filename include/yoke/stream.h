/* Streams: ordered work on one device. Wherever a stream is taken, NULL is the current stream of
 * the current device. The stream decides the device of any work, whatever device is current. */
#ifndef YOKE_STREAM_H
#define YOKE_STREAM_H

#include <yoke/device.h>

YOKE_BEGIN_DECLARATIONS

typedef struct yoke_stream yoke_stream;
typedef struct yoke_event yoke_event;

/* A stream that does not synchronise with the default one. Priority 0 is normal and lower is
 * sooner; it is clamped to what the device has. */
YOKE_API yoke_status yoke_stream_create(int device, int priority, yoke_stream **stream);

/* Uses a stream that someone else owns; a NULL `native` is the device's default stream. Wrapping a
 * stream that yoke already knows gives the same handle again. Destroy the result once for each
 * wrap, and before `native`. INVALID_ARGUMENT if `native` belongs to another device or context. */
YOKE_API yoke_status yoke_stream_wrap(int device, void *native, yoke_stream **stream);

/* The vendor's handle, borrowed, after submitting what a batch holds. From here on yoke assumes
 * that the stream may carry work it has not seen. */
YOKE_API yoke_status yoke_stream_native(yoke_stream *stream, void **native);

YOKE_API yoke_status yoke_stream_device(yoke_stream *stream, int *device);

/* This thread's current stream on a device, borrowed. It starts as the device's default stream,
 * which on CUDA and HIP is the legacy one. */
YOKE_API yoke_status yoke_stream_get(int device, yoke_stream **stream);

/* Makes `stream` this thread's current one on its device, and leaves the current device alone.
 * `previous` may be NULL. It is borrowed, and stays valid until the next exchange on that device
 * returns, even if its owner destroys it. */
YOKE_API yoke_status yoke_stream_exchange(yoke_stream *stream, yoke_stream **previous);

/* UNSUPPORTED, like yoke_stream_synchronize, while the stream is being recorded or captured. */
YOKE_API yoke_status yoke_stream_query(yoke_stream *stream, bool *done);
YOKE_API yoke_status yoke_stream_synchronize(yoke_stream *stream);

/* Later work on `stream` waits for the event's latest record, made on any device. */
YOKE_API yoke_status yoke_stream_wait(yoke_stream *stream, yoke_event *event);

/* Runs `function` on a thread of the driver's after the work so far; later work waits for it.
 * `function` must not call yoke or the driver. */
YOKE_API yoke_status yoke_stream_call(yoke_stream *stream, void (*function)(void *context),
                                      void *context);

/* Never waits: the stream's work still runs, and a guard or a thread that has it current keeps it
 * alive. A wrapped stream takes no more work, since its owner may now destroy it; so that alone
 * does wait, for a call in progress on another thread that has it current. */
YOKE_API void yoke_stream_destroy(yoke_stream *stream);

/* For a host framework that keeps its current device and stream to itself. yoke calls the hook with
 * `*device` either a device or YOKE_CURRENT_DEVICE, which the hook then replaces; it returns the
 * host's native stream on that device, which must last as long as the process. A yoke guard, or a
 * stream made current through yoke, takes precedence. A NULL hook removes it. */
typedef void *yoke_host_hook(int *device);
YOKE_API void yoke_follow_host(yoke_host_hook *hook);

YOKE_END_DECLARATIONS

#endif
