#include "queue/stream.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/spinlock.h"
#include "queue/batch.h"

/* For making, finding and reusing streams; never held while waiting for a device. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_int draining_count;

yoke_status yk_stream_refuse_destroyed(void)
{
    return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the stream has been destroyed");
}

/* The device is bound, and `lock` held, for every static function. */

static void drop_backend_stream(yoke_stream *stream)
{
    yk.guard.stream_destroy(stream->timeline.stream);
    stream->state = YK_STREAM_SPARE;
    draining_count--;
}

static void collect(yoke_stream *stream)
{
    if (stream->state == YK_STREAM_DRAINING && yk_timeline_has_drained(&stream->timeline)) {
        yk_batches_drop_chains(stream);
        drop_backend_stream(stream);
    }
}

static bool is_full(void)
{
    return yk_timeline_at(YK_MAX_TIMELINES - 1);
}

static yoke_stream *find_spare(int device)
{
    YK_EACH_STREAM (stream) {
        if (yk_stream_device(stream) != device)
            continue;
        collect(stream);
        if (stream->state == YK_STREAM_SPARE)
            return stream;
    }
    yoke_stream *stream = is_full() ? NULL : aligned_alloc(64, (sizeof *stream + 63) / 64 * 64);
    if (stream) {
        memset(stream, 0, sizeof *stream);
        yk_timeline_init(&stream->timeline, device, yk_batches_submit);
    }
    return stream;
}

/* A host that wraps and unwraps its stream for every call gets one struct, with one cache. The
 * handle may by now name another stream, so that one first waits for the old work. */
static yoke_stream *find_predecessor(int device, void *native, void *successor)
{
    YK_EACH_UNSETTLED_STREAM (stream) {
        yk_timeline *timeline = &stream->timeline;
        if (timeline->device != device || stream->state != YK_STREAM_DRAINING || !stream->adopted ||
            stream->native != native)
            continue;
        yk_spin_lock(&timeline->lock);
        yk_error_mute();
        bool follows = timeline->fenced >= timeline->worked &&
                       yk_fence_hold_up(timeline->fence, device, successor) == YOKE_OK;
        yk_error_unmute();
        yk_spin_unlock(&timeline->lock);
        if (follows) {
            drop_backend_stream(stream);
            return stream;
        }
    }
    return NULL;
}

/* Owns `handle`, even if it fails because `stream` is NULL. */
static yoke_status begin(yoke_stream *stream, void *handle, bool adopted)
{
    if (!stream) {
        yk.guard.stream_destroy(handle);
        if (is_full())
            return YK_FAIL_LIMIT(YOKE_ERROR_UNSUPPORTED, YK_MAX_TIMELINES + 1, YK_MAX_TIMELINES,
                                 "a process can have %d streams at once", YK_MAX_TIMELINES);
        return YK_NO_HOST_MEMORY();
    }
    yk_timeline_begin(&stream->timeline, handle);
    stream->holders = stream->owners = 1;
    stream->borrowed = stream->adopted = adopted;
    stream->state = YK_STREAM_LIVE;
    return YOKE_OK;
}

static yoke_stream *defaults[YOKE_MAX_DEVICES];

static bool is_named_by(const yoke_stream *stream, void *native)
{
    void *handle = stream->timeline.stream;
    return stream->owners &&
           (yk.guard.stream_is ? yk.guard.stream_is(handle, native)
                               : native && yk.guard.stream_native(handle) == native);
}

/* Only of those that yoke made: a vendor's special handles name a stream on every device. */
static yoke_status check_not_elsewhere(int device, void *native)
{
    YK_EACH_UNSETTLED_STREAM (stream)
        if (!stream->adopted && is_named_by(stream, native))
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "stream %p belongs to device %d, not to %d",
                           native, yk_stream_device(stream), device);
    return YOKE_OK;
}

/* A stream whose handle is known outside is never settled. */
static yoke_stream *find_known(int device, void *native)
{
    if (!native && defaults[device])
        return defaults[device];
    YK_EACH_UNSETTLED_STREAM (stream)
        if (yk_stream_device(stream) == device && is_named_by(stream, native))
            return stream;
    return NULL;
}

static yoke_status wrap(int device, void *native, bool permanent, yoke_stream **wrapped)
{
    yoke_stream *stream = find_known(device, native);
    if (!stream) {
        void *handle;
        yoke_failure failure;
        YK_TRY(check_not_elsewhere(device, native));
        YK_TRY(
            yk_checked(device, yk.guard.stream_adopt(device, native, &handle, &failure), &failure));
        bool captured = yk.guard.stream_is_captured && yk.guard.stream_is_captured(handle);
        stream = captured ? NULL : find_predecessor(device, native, handle);
        if (!stream)
            stream = find_spare(device);
        YK_TRY(begin(stream, handle, true));
        stream->native = native;
        stream->adopted_in_capture = captured;
    } else if (!stream->permanent) {
        stream->owners++;
    }
    /* Where the driver has a current device, anyone can reach its default stream. */
    if (native || yk.guard.device_exchange)
        yk_timeline_expose(&stream->timeline);
    if (!native)
        defaults[device] = stream;
    if (permanent || !native) {
        stream->permanent = true;
        stream->borrowed = false;
    }
    *wrapped = stream;
    return YOKE_OK;
}

yoke_status yk_stream_wrap(int device, void *native, bool permanent, yoke_stream **stream)
{
    YK_BIND_BLOCK(device);
    pthread_mutex_lock(&lock);
    yoke_status status = wrap(device, native, permanent, stream);
    pthread_mutex_unlock(&lock);
    return status;
}

yoke_status yk_stream_create(int device, int priority, yoke_stream **created)
{
    YK_BIND_BLOCK(device);
    void *handle;
    yoke_failure failure;
    YK_TRY(
        yk_checked(device, yk.guard.stream_create(device, priority, &handle, &failure), &failure));
    pthread_mutex_lock(&lock);
    yoke_stream *stream = find_spare(device);
    yoke_status status = begin(stream, handle, false);
    pthread_mutex_unlock(&lock);
    *created = stream;
    return status;
}

bool yk_stream_disown(yoke_stream *stream)
{
    pthread_mutex_lock(&lock);
    bool last = stream->owners && !stream->permanent && !--stream->owners;
    pthread_mutex_unlock(&lock);
    return last;
}

void yk_stream_close(yoke_stream *stream)
{
    if (stream->borrowed) {
        stream->state = YK_STREAM_UNWRAPPED;
        for (unsigned rounds = 0; stream->calls;)
            yk_back_off(&rounds);
        /* It may have had foreign work, even if a capture now forbids asking. */
        if (!stream->adopted_in_capture)
            yk_timeline_mark(&stream->timeline);
        yk_timeline_end(&stream->timeline);
    } else {
        yk_batches_flush(stream);
    }
    yk_stream_let_go(stream);
}

void yk_stream_abandon(yoke_stream *stream)
{
    yk_timeline_end(&stream->timeline);
    yk_batches_close_all(stream);
    draining_count++;
    stream->state = YK_STREAM_DRAINING;
}

static yoke_status collect_device(int device, void (*visit)(yoke_stream *, void *), void *context)
{
    YK_BIND_BLOCK(device);
    pthread_mutex_lock(&lock);
    YK_EACH_STREAM (stream) {
        if (yk_stream_device(stream) != device)
            continue;
        collect(stream);
        if (visit && stream->state == YK_STREAM_SPARE)
            visit(stream, context);
    }
    pthread_mutex_unlock(&lock);
    return YOKE_OK;
}

void yk_streams_collect(int device, void (*visit)(yoke_stream *, void *), void *context)
{
    if (!visit && !draining_count)
        return;
    /* Looking first keeps a device that never had a stream from getting a context. */
    YK_EACH_STREAM (stream) {
        yk_stream_state state = stream->state;
        if (yk_stream_device(stream) == device &&
            (state == YK_STREAM_DRAINING || (visit && state == YK_STREAM_SPARE))) {
            yk_error_mute();
            collect_device(device, visit, context);
            yk_error_unmute();
            return;
        }
    }
}
