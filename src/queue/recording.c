#include "queue/recording.h"

#include <stdlib.h>
#include <string.h>

typedef struct member {
    yoke_stream *stream; /* held */
    yk_indices tails;    /* the nodes that its next one follows: one at most from each branch */
    struct yk_spare_blocks spares;
} member;

typedef struct yk_recording {
    yk_link link;
    yoke_graph *graph;
    uint32_t serial;
    pthread_t opener;
    YK_ARRAY(member) members; /* the first began it */
    YK_ARRAY(yk_span) points;
} yk_recording;

atomic_int yk_open_recordings;

/* One lock serves all, since recording is rare and each step is short. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static yk_link recordings = YK_LIST_INIT(recordings);
static uint32_t last_serial;

static void unlock(const int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

#define LOCK_BLOCK()                                                                               \
    __attribute__((cleanup(unlock), unused)) const int locked_ = pthread_mutex_lock(&lock)

static member *member_for(const yk_recording *recording, const yoke_stream *stream)
{
    for (size_t i = 0; i < recording->members.count; i++)
        if (recording->members.items[i].stream == stream)
            return &recording->members.items[i];
    return NULL;
}

static yoke_status recording_of(const yoke_stream *stream, yk_recording **recording)
{
    yoke_graph *graph = stream->recording;
    if (!graph)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the stream is not being recorded");
    *recording = graph->recording;
    return YOKE_OK;
}

static yoke_status add_wait(yoke_graph *graph, yk_fence *fence)
{
    if (!YK_ARRAY_RESERVE(graph->waits, 1))
        return YK_NO_HOST_MEMORY();
    graph->waits.items[graph->waits.count++] = yk_fence_share(fence);
    return YOKE_OK;
}

/* The graph follows the stream's earlier work, which may still use memory that the graph will get.
 */
static yoke_status admit(yk_recording *recording, const yk_work *work)
{
    if (work->stream->recording)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the stream is already in another recording");
    YK_TRY(yk_work_check_direct(work, "record"));
    if (!YK_ARRAY_RESERVE(recording->members, 1))
        return YK_NO_HOST_MEMORY();
    yk_fence *fence;
    YK_TRY(yk_timeline_close(&work->stream->timeline, &fence));
    yoke_status status = add_wait(recording->graph, fence);
    yk_fence_drop(fence);
    YK_TRY(status);
    yk_stream_hold(work->stream);
    recording->members.items[recording->members.count++] = (member){.stream = work->stream};
    work->stream->recording = recording->graph;
    return YOKE_OK;
}

static void dissolve(yk_recording *recording)
{
    for (size_t i = 0; i < recording->members.count; i++) {
        member *leaving = &recording->members.items[i];
        leaving->stream->recording = NULL;
        yk_stream_let_go(leaving->stream);
        free(leaving->tails.items);
        free(leaving->spares.items);
    }
    free(recording->members.items);
    free(recording->points.items);
    free(recording);
}

yoke_status yk_recording_begin(const yk_work *work)
{
    LOCK_BLOCK();
    yk_recording *recording = calloc(1, sizeof *recording);
    if (!recording || !(recording->graph = yk_graph_create(work->device))) {
        free(recording);
        return YK_NO_HOST_MEMORY();
    }
    yoke_status status = admit(recording, work);
    if (status != YOKE_OK) {
        yk_release(&recording->graph->reference);
        dissolve(recording);
        return status;
    }
    recording->graph->recording = recording;
    recording->opener = pthread_self();
    recording->serial = ++last_serial ? last_serial : ++last_serial;
    yk_list_append(&recordings, &recording->link);
    yk_open_recordings++;
    return YOKE_OK;
}

yoke_status yk_recording_end(yoke_stream *stream, yoke_graph **graph)
{
    LOCK_BLOCK();
    yk_recording *recording = NULL;
    YK_TRY(recording_of(stream, &recording));
    if (recording->members.items[0].stream != stream)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "a recording ends on the stream that began it, and this one only joined");
    *graph = recording->graph;
    (*graph)->recording = NULL;
    yk_list_remove(&recording->link);
    yk_open_recordings--;
    dissolve(recording);
    return YOKE_OK;
}

/* Puts a member's tails among the graph's dependencies. */
static yoke_status list_tails(yoke_graph *graph, const member *from, yk_span *span)
{
    if (graph->dependencies.count + from->tails.count > UINT32_MAX ||
        !YK_ARRAY_RESERVE(graph->dependencies, from->tails.count))
        return YK_NO_HOST_MEMORY();
    *span = (yk_span){(uint32_t)graph->dependencies.count, (uint32_t)from->tails.count};
    for (size_t i = 0; i < from->tails.count; i++)
        graph->dependencies.items[graph->dependencies.count++] = from->tails.items[i];
    return YOKE_OK;
}

/* A branch's latest node stands for all its earlier ones. `tails` has room for one more. */
static void add_tail(const yoke_graph *graph, yk_indices *tails, uint32_t index)
{
    const yk_node *nodes = graph->nodes.items;
    size_t place = 0;
    while (place < tails->count && nodes[tails->items[place]].branch != nodes[index].branch)
        place++;
    if (place == tails->count)
        tails->items[tails->count++] = index;
    else if (tails->items[place] < index)
        tails->items[place] = index;
}

static yoke_status add_node(yoke_stream *stream, yk_node *node)
{
    LOCK_BLOCK();
    yk_recording *recording = NULL;
    YK_TRY(recording_of(stream, &recording));
    yoke_graph *graph = recording->graph;
    member *from = member_for(recording, stream);
    if (graph->nodes.count == YOKE_MAX_GRAPH_NODES)
        return YK_FAIL_LIMIT(YOKE_ERROR_UNSUPPORTED, YOKE_MAX_GRAPH_NODES + 1, YOKE_MAX_GRAPH_NODES,
                             "a graph can have %d nodes", YOKE_MAX_GRAPH_NODES);
    if (!YK_ARRAY_RESERVE(graph->nodes, 1) || !YK_ARRAY_RESERVE(graph->launches, 1) ||
        !YK_ARRAY_RESERVE(from->tails, 1))
        return YK_NO_HOST_MEMORY();
    YK_TRY(list_tails(graph, from, &node->after));
    node->branch = (uint32_t)(from - recording->members.items);

    uint32_t index = (uint32_t)graph->nodes.count++;
    graph->nodes.items[index] = *node;
    if (node->kind == YOKE_NODE_LAUNCH)
        graph->launches.items[graph->launches.count++] = index;
    from->tails.items[0] = index;
    from->tails.count = 1;
    return YOKE_OK;
}

yoke_status yk_recording_add(yoke_stream *stream, yk_node *node)
{
    yoke_status status = add_node(stream, node);
    if (status != YOKE_OK)
        yk_node_clear(node);
    return status;
}

yoke_status yk_recording_add_wait(yoke_stream *stream, yk_fence *fence)
{
    LOCK_BLOCK();
    yk_recording *recording = NULL;
    YK_TRY(recording_of(stream, &recording));
    return add_wait(recording->graph, fence);
}

yoke_status yk_recording_mark_point(yoke_stream *stream, uint32_t *serial, uint32_t *point)
{
    LOCK_BLOCK();
    yk_recording *recording = NULL;
    YK_TRY(recording_of(stream, &recording));
    if (!YK_ARRAY_RESERVE(recording->points, 1))
        return YK_NO_HOST_MEMORY();
    YK_TRY(list_tails(recording->graph, member_for(recording, stream),
                      &recording->points.items[recording->points.count]));
    *serial = recording->serial;
    *point = (uint32_t)recording->points.count++;
    return YOKE_OK;
}

static yoke_status follow_point(yk_recording *recording, const yk_work *work, yk_span point)
{
    if (work->device != recording->graph->device)
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED,
                       "a stream of device %d cannot join a recording on device %d", work->device,
                       recording->graph->device);
    if (!member_for(recording, work->stream))
        YK_TRY(admit(recording, work));
    yk_indices *tails = &member_for(recording, work->stream)->tails;
    if (!YK_ARRAY_RESERVE(*tails, point.count))
        return YK_NO_HOST_MEMORY();
    for (uint32_t i = 0; i < point.count; i++)
        add_tail(recording->graph, tails, recording->graph->dependencies.items[point.first + i]);
    return YOKE_OK;
}

yoke_status yk_recording_join(const yk_work *work, uint32_t serial, uint32_t point)
{
    LOCK_BLOCK();
    YK_LIST_EACH (link, &recordings) {
        yk_recording *recording = YK_CONTAINER(link, yk_recording, link);
        if (recording->serial == serial)
            return follow_point(recording, work, recording->points.items[point]);
    }
    return YK_FAIL(YOKE_ERROR_UNSUPPORTED,
                   "the event's latest record was made inside a recording that has ended");
}

yoke_status yk_recordings_visit(const yoke_stream *stream, bool mine,
                                yoke_status (*visit)(const yk_recording_view *, void *),
                                void *context)
{
    LOCK_BLOCK();
    YK_LIST_EACH (link, &recordings) {
        yk_recording *recording = YK_CONTAINER(link, yk_recording, link);
        member *within = member_for(recording, stream);
        if (within || (mine && pthread_equal(recording->opener, pthread_self())))
            YK_TRY(visit(&(yk_recording_view){recording->graph, recording->serial,
                                              recording->members.count == 1,
                                              within ? &within->spares : NULL},
                         context));
    }
    return YOKE_OK;
}
