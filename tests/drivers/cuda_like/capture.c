/* Stream capture, and the calls that break it. */
#include "drivers/cuda_like/runtime.h"

typedef EITHER(CUstreamCaptureMode, hipStreamCaptureMode) capture_mode;
typedef EITHER(CUstreamCaptureStatus, hipStreamCaptureStatus) capture_status;
#define MODE(cuda, hip) EITHER(CU_STREAM_CAPTURE_MODE_##cuda, hipStreamCaptureMode##hip)
#define STATUS(cuda, hip) EITHER(CU_STREAM_CAPTURE_STATUS_##cuda, hipStreamCaptureStatus##hip)
#define CAPTURE_ERROR(cuda, hip) ERROR(STREAM_CAPTURE_##cuda, StreamCapture##hip)

struct capture {
    uint64_t id, thread;
    capture_mode mode;
    graph_handle graph;
    bool invalidated;
    stream **streams; /* the one that began it, then those that joined */
    size_t stream_count;
    capture *next;
};

static capture *captures;
static _Thread_local capture_mode thread_mode = MODE(GLOBAL, Global);

result capture_break(capture *broken, result code)
{
    if (broken)
        broken->invalidated = true;
    return fail(code);
}

result capture_check_unsafe_call(void)
{
    result outcome = SUCCESS;
    for (capture *each = captures; each; each = each->next) {
        bool forbids = each->thread == this_thread()
                           ? each->mode != MODE(RELAXED, Relaxed)
                           : each->mode == MODE(GLOBAL, Global) && thread_mode == each->mode;
        if (forbids && thread_mode != MODE(RELAXED, Relaxed))
            outcome = capture_break(each, CAPTURE_UNSUPPORTED);
    }
    return outcome;
}

static capture *blocking_capture(const context *owner)
{
    for (const stream *each = owner->streams; each; each = each->next)
        if (each->blocking && each->capture)
            return each->capture;
    return NULL;
}

result capture_check_legacy_use(const context *owner)
{
    capture *in_the_way = blocking_capture(owner);
    return in_the_way ? capture_break(in_the_way, CAPTURE_ERROR(IMPLICIT, Implicit)) : SUCCESS;
}

/* NULL once it has ended. */
static capture *capture_holding(const event *recorded)
{
    capture *each = captures;
    while (each && each->id != recorded->capture)
        each = each->next;
    return each;
}

result capture_check_event(const event *checked)
{
    /* From ROCm 6.2 to 7.2.0, even a record from before the capture began counts as part of it. */
    for (const stream *each = checked->context->streams; each && !IS_CUDA; each = each->next)
        if (each == checked->on && each->capture)
            return capture_break(each->capture, ERROR(CAPTURED_EVENT, CapturedEvent));
    return checked->capture
               ? capture_break(capture_holding(checked), ERROR(CAPTURED_EVENT, CapturedEvent))
               : SUCCESS;
}

static result check_valid(const capture *checked)
{
    return checked->invalidated ? fail(CAPTURE_ERROR(INVALIDATED, Invalidated)) : SUCCESS;
}

result capture_add(stream *to, const work *given)
{
    node_handle added;
    TRY(check_valid(to->capture));
    TRY(graph_add(&added, to->capture->graph, to->tail.handles, to->tail.count, given));
    to->tail.count = 0;
    node_set_add(&to->tail, &added, 1);
    return SUCCESS;
}

result capture_record(event *recorded, const stream *on)
{
    TRY(check_valid(on->capture));
    recorded->capture = on->capture->id;
    node_set_add(&recorded->tail, on->tail.handles, on->tail.count);
    return SUCCESS;
}

static void join(capture *joined, stream *joining)
{
    joined->streams = sim_grow(joined->streams, (joined->stream_count + 1) * sizeof(stream *));
    joined->streams[joined->stream_count++] = joining;
    joining->capture = joined;
}

result capture_wait(stream *waiting, const event *awaited)
{
    if (!awaited->capture)
        return awaited->signal
                   ? capture_break(waiting->capture, CAPTURE_ERROR(ISOLATION, Isolation))
                   : SUCCESS;
    capture *source = capture_holding(awaited);
    if (!source)
        return fail(INVALID_VALUE);
    if (waiting == waiting->context->legacy)
        return capture_break(source, CAPTURE_ERROR(IMPLICIT, Implicit));
    if (!waiting->capture)
        join(source, waiting);
    if (waiting->capture != source)
        return capture_break(source, capture_break(waiting->capture, CAPTURE_ERROR(MERGE, Merge)));
    node_set_add(&waiting->tail, awaited->tail.handles, awaited->tail.count);
    return SUCCESS;
}

CALL(cuStreamBeginCapture, hipStreamBeginCapture)(stream_handle handle, capture_mode mode)
{
    static uint64_t last_id;
    ENTER(STARTED);
    stream *origin;
    TRY(stream_find(handle, &origin));
    REFUSE_IF(origin == origin->context->legacy, CAPTURE_UNSUPPORTED);
    REFUSE_IF(origin->capture, ERROR(ILLEGAL_STATE, IllegalState));
    capture begun = {++last_id, this_thread(), mode, graph_create(), .next = captures};
    captures = sim_duplicate(&begun, sizeof begun);
    join(captures, origin);
    return SUCCESS;
}

static void end(capture *ended)
{
    for (size_t i = 0; i < ended->stream_count; i++) {
        free(ended->streams[i]->tail.handles);
        ended->streams[i]->tail = (node_set){0};
        ended->streams[i]->capture = NULL;
    }
    capture **link = &captures;
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    free(ended->streams);
    free(ended);
}

CALL(cuStreamEndCapture, hipStreamEndCapture)(stream_handle handle, graph_handle *captured)
{
    ENTER(STARTED);
    stream *origin;
    TRY(stream_find(handle, &origin));
    capture *ended = origin->capture;
    if (!ended)
        return fail(ERROR(ILLEGAL_STATE, IllegalState));
    REFUSE_IF(ended->streams[0] != origin, CAPTURE_ERROR(UNMATCHED, Unmatched));
    REFUSE_IF(ended->mode != MODE(RELAXED, Relaxed) && ended->thread != this_thread(),
              CAPTURE_ERROR(WRONG_THREAD, WrongThread));

    result code = check_valid(ended);
    if (code == SUCCESS && !graph_ends_in(ended->graph, &origin->tail))
        code = fail(CAPTURE_ERROR(UNJOINED, Unjoined));
    *captured = code == SUCCESS ? ended->graph : NULL;
    if (code != SUCCESS)
        graph_destroy(ended->graph);
    end(ended);
    return code;
}

static result find_status(stream_handle handle, stream **found, capture_status *status)
{
    TRY(stream_find(handle, found));
    const context *owner = (*found)->context;
    const capture *open = (*found)->capture;
    REFUSE_IF(*found == owner->legacy && blocking_capture(owner),
              CAPTURE_ERROR(IMPLICIT, Implicit));
    *status = !open               ? STATUS(NONE, None)
              : open->invalidated ? STATUS(INVALIDATED, Invalidated)
                                  : STATUS(ACTIVE, Active);
    return SUCCESS;
}

CALL(cuStreamIsCapturing, hipStreamIsCapturing)(stream_handle handle, capture_status *status)
{
    ENTER(STARTED);
    stream *found;
    return find_status(handle, &found, status);
}

CALL(cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2)
(stream_handle handle, capture_status *status, EITHER(cuuint64_t, unsigned long long) * id,
 graph_handle *captured, const node_handle **tail, size_t *tail_count)
{
    ENTER(STARTED);
    stream *found;
    TRY(find_status(handle, &found, status));
    if (!found->capture || found->capture->invalidated)
        return SUCCESS;
    if (id)
        *id = found->capture->id;
    if (captured)
        *captured = found->capture->graph;
    if (tail)
        *tail = found->tail.handles;
    if (tail_count)
        *tail_count = found->tail.count;
    return SUCCESS;
}

CALL(cuThreadExchangeStreamCaptureMode, hipThreadExchangeStreamCaptureMode)(capture_mode *mode)
{
    ENTER(STARTED);
    REFUSE_IF(*mode > MODE(RELAXED, Relaxed), INVALID_VALUE);
    capture_mode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return SUCCESS;
}
