/* Host callbacks. The stream signals that its turn has come, and waits for a thread to make the
 * call and signal back. Each stream has its own thread, so that a slow callback holds up no other.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "backends/level_zero/stream.h"

#define MAX_TRIES 8

typedef struct host_call {
    void (*function)(void *);
    void *context;
    yk_ze_signal *due, *made;
    yk_link link;
} host_call;

struct yk_ze_caller {
    yk_ze_stream *stream;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    yk_link calls;
    bool ending;
};

static void destroy_call(host_call *call)
{
    yk_ze_signal_release(call->due);
    yk_ze_signal_release(call->made);
    free(call);
}

/* NULL once the stream is being destroyed. */
static host_call *next_call(yk_ze_caller *caller)
{
    host_call *call = NULL;
    pthread_mutex_lock(&caller->lock);
    while (yk_list_is_empty(&caller->calls) && !caller->ending)
        pthread_cond_wait(&caller->changed, &caller->lock);
    if (!yk_list_is_empty(&caller->calls)) {
        call = YK_CONTAINER(caller->calls.next, host_call, link);
        yk_list_remove(&call->link);
    }
    pthread_mutex_unlock(&caller->lock);
    return call;
}

static ze_result_t await(ze_event_handle_t event)
{
    return yk_ze.zeEventHostSynchronize(event, UINT64_MAX);
}

/* No caller is there to try again, and giving up skips the callback or stalls the stream. */
static bool insist(yk_ze_stream *stream, ze_result_t (*step)(ze_event_handle_t),
                   yk_ze_signal *signal)
{
    ze_result_t result = step(signal->event);
    for (int tries = 1; tries < MAX_TRIES && result && result != ZE_RESULT_ERROR_DEVICE_LOST;
         tries++)
        result = step(signal->event);
    if (result)
        stream->missed_call = result;
    return !result;
}

static void *make_calls(void *context)
{
    yk_ze_caller *caller = context;
    for (host_call *call; (call = next_call(caller));) {
        if (insist(caller->stream, await, call->due))
            call->function(call->context);
        insist(caller->stream, yk_ze.zeEventHostSignal, call->made);
        destroy_call(call);
    }
    return NULL;
}

static yoke_status start_caller(yk_ze_stream *stream, yoke_failure *failure)
{
    yk_ze_caller *caller = malloc(sizeof *caller);
    if (!caller)
        return YK_ZE_NO_HOST_MEMORY();
    *caller = (yk_ze_caller){.stream = stream,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .calls = YK_LIST_INIT(caller->calls)};
    /* The host's signals are not for this thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&caller->thread, NULL, make_calls, caller);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        free(caller);
        return YK_ZE_REFUSE(YOKE_ERROR_OUT_OF_MEMORY,
                            "cannot start a thread for host callbacks: %s", strerror(error));
    }
    stream->caller = caller;
    return YOKE_OK;
}

void yk_ze_caller_destroy(yk_ze_caller *caller)
{
    if (!caller)
        return;
    pthread_mutex_lock(&caller->lock);
    caller->ending = true;
    pthread_cond_signal(&caller->changed);
    pthread_mutex_unlock(&caller->lock);
    pthread_join(caller->thread, NULL);
    pthread_cond_destroy(&caller->changed);
    pthread_mutex_destroy(&caller->lock);
    free(caller);
}

/* With the stream's lock held, so that the thread gets the calls in the stream's order. */
static yoke_status queue_call(yk_ze_stream *stream, host_call *call, yk_ze_signal *resumed,
                              yoke_failure *failure)
{
    if (!stream->caller)
        YK_TRY(start_caller(stream, failure));
    YK_TRY(yk_ze_stream_signal(stream, call->due, NULL, failure));
    YK_TRY(yk_ze_stream_signal(stream, resumed, call->made, failure));
    call->made->queued = true;

    pthread_mutex_lock(&stream->caller->lock);
    yk_list_append(&stream->caller->calls, &call->link);
    pthread_cond_signal(&stream->caller->changed);
    pthread_mutex_unlock(&stream->caller->lock);
    return YOKE_OK;
}

yoke_status yk_ze_stream_call(void *handle, void (*function)(void *), void *context,
                              yoke_failure *failure)
{
    yk_ze_stream *stream = handle;
    yk_ze_signal *resumed = NULL;
    host_call *call = malloc(sizeof *call);
    if (!call)
        return YK_ZE_NO_HOST_MEMORY();
    *call = (host_call){.function = function, .context = context};

    yoke_status status = yk_ze_signal_take(YK_ZE_SIGNAL_PLAIN, &call->due, failure);
    if (!status)
        status = yk_ze_signal_take(YK_ZE_SIGNAL_BY_HOST, &call->made, failure);
    if (!status)
        status = yk_ze_signal_take(YK_ZE_SIGNAL_PLAIN, &resumed, failure);
    if (!status) {
        pthread_mutex_lock(&stream->lock);
        status = queue_call(stream, call, resumed, failure);
        pthread_mutex_unlock(&stream->lock);
    }
    yk_ze_signal_release(resumed);
    if (status)
        destroy_call(call);
    return status;
}
