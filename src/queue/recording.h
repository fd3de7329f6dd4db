/* Turning what is given to some streams into a graph. Their native streams see none of it. */
#ifndef YK_QUEUE_RECORDING_H
#define YK_QUEUE_RECORDING_H

#include "queue/graph.h"

extern YK_HIDDEN atomic_int yk_open_recordings;

yoke_status yk_recording_begin(const yk_work *work);

/* Ends the recording that `stream` began, for every stream in it. The graph is not yet finished. */
yoke_status yk_recording_end(yoke_stream *stream, yoke_graph **graph);

/* Takes `node` over, and clears it if that fails. */
yoke_status yk_recording_add(yoke_stream *stream, yk_node *node);

/* Something from outside that must pass before the graph runs. */
yoke_status yk_recording_add_wait(yoke_stream *stream, yk_fence *fence);

/* An event's record; and a wait for one, which draws the stream in. */
yoke_status yk_recording_mark_point(yoke_stream *stream, uint32_t *serial, uint32_t *point);
yoke_status yk_recording_join(const yk_work *work, uint32_t serial, uint32_t point);

/* A recording, as the allocator sees it from one stream. */
typedef struct yk_recording_view {
    yoke_graph *graph;
    uint32_t serial;
    bool alone; /* no other stream has joined */
    /* Blocks that were allocated here and freed in this stream's order; NULL if it is no member. */
    struct yk_spare_blocks {
        struct yk_block **items;
        size_t count, capacity;
    } * spares;
} yk_recording_view;

/* Calls `visit`, under the recordings' lock and until it fails, for the recording that `stream` is
 * in, and with `mine` also for those that this thread began. `stream` may be NULL. */
yoke_status yk_recordings_visit(const yoke_stream *stream, bool mine,
                                yoke_status (*visit)(const yk_recording_view *view, void *context),
                                void *context);

#endif
