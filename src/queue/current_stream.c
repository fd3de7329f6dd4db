#include "queue/current_stream.h"

#include <pthread.h>
#include <stdlib.h>

YK_THREAD_LOCAL yk_thread_streams *yk_my_streams;

static pthread_key_t thread_end;

static void drop_my_streams(void *streams)
{
    yk_thread_streams *mine = streams;
    yk_my_streams = NULL;
    for (int device = 0; yk_is_running() && device < yk.device_count; device++) {
        yk_stream_let_go(mine->current[device]);
        yk_stream_let_go(mine->lent[device]);
    }
    free(mine);
}

static void watch_thread_ends(void)
{
    pthread_key_create(&thread_end, drop_my_streams);
}

yoke_status yk_my_streams_create(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_thread_ends);
    yk_thread_streams *mine = calloc(1, sizeof *mine);
    if (!mine || pthread_setspecific(thread_end, mine) != 0) {
        free(mine);
        return YK_NO_HOST_MEMORY();
    }
    yk_my_streams = mine;
    return YOKE_OK;
}

static yoke_status find_ambient(int device, void *native, yoke_stream **stream)
{
    *stream = yk_my_streams->ambient[device].stream;
    if (YK_LIKELY(*stream && yk_my_streams->ambient[device].native == native))
        return YOKE_OK;
    *stream = NULL;
    YK_TRY(yk_stream_wrap(device, native, true, stream));
    yk_my_streams->ambient[device].stream = *stream;
    yk_my_streams->ambient[device].native = native;
    return YOKE_OK;
}

static void *ask_host(int device)
{
    yoke_host_hook *hook = atomic_load_explicit(&yk_host_hook, memory_order_acquire);
    return hook ? hook(&device) : NULL;
}

yoke_status yk_stream_current(int device, yoke_stream **stream)
{
    YK_TRY(yk_my_streams_ready());
    /* Finding its device is most of what a host's hook costs. */
    if (device == YOKE_CURRENT_DEVICE && yk.device_count == 1)
        device = 0;
    /* Otherwise one call gives both answers. */
    yoke_host_hook *hook = device == YOKE_CURRENT_DEVICE ? yk_device_hook() : NULL;
    void *native = hook ? hook(&device) : NULL;
    YK_TRY(yk_device_resolve(&device));
    if ((*stream = yk_my_streams->current[device]))
        return YOKE_OK;
    return find_ambient(device, hook ? native : ask_host(device), stream);
}

yoke_status yk_stream_exchange(yoke_stream *stream, yoke_stream **previous)
{
    YK_TRY(yk_my_streams_ready());
    int device = yk_stream_device(stream);
    yoke_stream **current = &yk_my_streams->current[device], **lent = &yk_my_streams->lent[device];
    if (previous)
        YK_TRY(yk_stream_current(device, previous));

    /* Putting back what the host or the default gave means following them again. */
    bool is_ambient = yk_my_streams->ambient[device].stream == stream &&
                      yk_my_streams->ambient[device].native == ask_host(device);
    if (!is_ambient)
        yk_stream_hold(stream);
    yk_stream_let_go(*lent);
    *lent = *current;
    *current = is_ambient ? NULL : stream;
    return YOKE_OK;
}
