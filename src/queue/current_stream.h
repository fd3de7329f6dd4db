/* Each thread's current stream on each device. */
#ifndef YK_QUEUE_CURRENT_STREAM_H
#define YK_QUEUE_CURRENT_STREAM_H

#include "queue/stream.h"

typedef struct yk_thread_streams {
    /* Held. NULL follows the host's hook, or else is the default stream. */
    yoke_stream *current[YOKE_MAX_DEVICES];
    /* Held: what yoke_stream_exchange last lent its caller. */
    yoke_stream *lent[YOKE_MAX_DEVICES];
    /* The permanent stream last looked up, and the native handle it was asked for by. */
    struct {
        yoke_stream *stream;
        void *native;
    } ambient[YOKE_MAX_DEVICES];
} yk_thread_streams;

extern YK_HIDDEN YK_THREAD_LOCAL yk_thread_streams *yk_my_streams;

yoke_status yk_my_streams_create(void);

static inline yoke_status yk_my_streams_ready(void)
{
    return YK_LIKELY(yk_my_streams) ? YOKE_OK : yk_my_streams_create();
}

/* `device` may be YOKE_CURRENT_DEVICE. The stream is borrowed. */
yoke_status yk_stream_current(int device, yoke_stream **stream);

yoke_status yk_stream_exchange(yoke_stream *stream, yoke_stream **previous);

/* Starts yoke, replaces NULL, and refuses a destroyed stream. */
static inline yoke_status yk_stream_resolve(yoke_stream **stream)
{
    YK_TRY(yk_start());
    if (!*stream)
        YK_TRY(yk_stream_current(YOKE_CURRENT_DEVICE, stream));
    return yk_stream_check(*stream);
}

#endif
