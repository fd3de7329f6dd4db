/* A stream is an asynchronous immediate command list, which one thread at a time may touch. */
#ifndef YK_LEVEL_ZERO_STREAM_H
#define YK_LEVEL_ZERO_STREAM_H

#include <pthread.h>

#include "backends/level_zero/signal.h"

typedef struct yk_ze_caller yk_ze_caller;

typedef struct yk_ze_stream {
    ze_command_list_handle_t list;
    pthread_mutex_t lock;
    int device;
    bool adopted;
    bool in_order;                   /* otherwise a barrier goes before each command */
    yk_ze_caller *caller;            /* from the first host callback on */
    _Atomic ze_result_t missed_call; /* why a callback went wrong, for the next query to report */
} yk_ze_stream;

/* With the stream's lock held: makes the next command wait for the earlier ones. */
static inline yoke_status yk_ze_stream_order(yk_ze_stream *stream, yoke_failure *failure)
{
    if (YK_LIKELY(stream->in_order))
        return YOKE_OK;
    return YK_ZE(zeCommandListAppendBarrier, stream->list, NULL, 0, NULL);
}

/* With the stream's lock held: queues a clear signal, which follows the work so far and `awaited`,
 * if that is not NULL. It then keeps `awaited` from being reset. */
yoke_status yk_ze_stream_signal(yk_ze_stream *stream, yk_ze_signal *signal, yk_ze_signal *awaited,
                                yoke_failure *failure);

/* Takes a signal and the lock, and does the above. `signal` may be NULL if it is not wanted. */
yoke_status yk_ze_stream_mark(yk_ze_stream *stream, yk_ze_signal_kind kind, yk_ze_signal *awaited,
                              yk_ze_signal **signal, yoke_failure *failure);

yoke_status yk_ze_stream_call(void *stream, void (*function)(void *), void *context,
                              yoke_failure *failure);
/* Takes NULL. Its calls have been made. */
void yk_ze_caller_destroy(yk_ze_caller *caller);

#endif
