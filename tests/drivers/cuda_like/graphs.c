/* Graphs, their executable copies, and the user objects that both keep alive. */
#include "drivers/cuda_like/runtime.h"

/* ---- User objects ---- */

typedef struct object {
    object_handle handle;
    void (*destroy)(void *);
    void *data;
    size_t references;
} object;

/* Each holds one reference to each of its objects. */
typedef struct object_list {
    object **objects;
    size_t count;
} object_list;

static void object_release(object *released, size_t count)
{
    static sim_device never_faulted;
    static sim_queue *destructors;
    SIM_REQUIRE(count <= released->references, "a user object is released too often");
    if ((released->references -= count) > 0)
        return;
    if (!destructors)
        destructors = sim_queue_create(&never_faulted);
    sim_queue_call(destructors, released->destroy, released->data);
    free(sim_handle_close(GPU, SIM_OTHER, released->handle));
}

static object_list *objects_share(const object_list *list)
{
    object_list shared = {sim_duplicate(list->objects, list->count * sizeof(object *)),
                          list->count};
    for (size_t i = 0; i < list->count; i++)
        list->objects[i]->references++;
    return sim_duplicate(&shared, sizeof shared);
}

static void objects_release(void *released)
{
    object_list *list = released;
    for (size_t i = 0; i < list->count; i++)
        object_release(list->objects[i], 1);
    free(list->objects);
    free(list);
}

CALL(cuUserObjectCreate, hipUserObjectCreate)
(object_handle *handle, void *data, void (*destroy)(void *), unsigned references, unsigned flags)
{
    ENTER(STARTED);
    REFUSE_IF(!references ||
                  flags != EITHER(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, hipUserObjectNoDestructorSync),
              INVALID_VALUE);
    object *created = sim_duplicate(&(object){NULL, destroy, data, references}, sizeof(object));
    *handle = created->handle = sim_handle_open(GPU, SIM_OTHER, created);
    return SUCCESS;
}

CALL(cuUserObjectRelease, hipUserObjectRelease)(object_handle handle, unsigned count)
{
    ENTER(STARTED);
    object_release(sim_handle_object(GPU, SIM_OTHER, handle), count);
    return SUCCESS;
}

/* ---- Graphs ---- */

struct graph {
    uint64_t id;
    node **nodes;
    size_t count;
    object_list *kept;
};

static graph *graph_of(graph_handle handle)
{
    return sim_handle_object(GPU, SIM_GRAPH, handle);
}

node *node_of(node_handle handle)
{
    return sim_handle_object(GPU, SIM_GRAPH_NODE, handle);
}

void node_set_add(node_set *set, const node_handle *handles, size_t count)
{
    set->handles = sim_grow(set->handles, (set->count + count) * sizeof *handles);
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        while (place < set->count && set->handles[place] != handles[i])
            place++;
        set->handles[place] = handles[i];
        set->count += place == set->count;
    }
}

static work work_duplicate(const work *original)
{
    work copy = *original;
    copy.launch.arguments = sim_duplicate(copy.launch.arguments, copy.launch.argument_bytes);
    return copy;
}

graph_handle graph_create(void)
{
    static uint64_t last_id;
    graph created = {.id = ++last_id, .kept = sim_new(sizeof(object_list))};
    return sim_handle_open(GPU, SIM_GRAPH, sim_duplicate(&created, sizeof created));
}

void graph_destroy(graph_handle handle)
{
    graph *destroyed = sim_handle_close(GPU, SIM_GRAPH, handle);
    for (size_t i = 0; i < destroyed->count; i++) {
        node *each = sim_handle_close(GPU, SIM_GRAPH_NODE, destroyed->nodes[i]->handle);
        free(each->work.launch.arguments);
        free(each->dependencies.handles);
        free(each);
    }
    objects_release(destroyed->kept);
    free(destroyed->nodes);
    free(destroyed);
}

result graph_add(node_handle *added, graph_handle handle, const node_handle *dependencies,
                 size_t count, const work *given)
{
    graph *owner = graph_of(handle);
    for (size_t i = 0; i < count; i++) {
        REFUSE_IF(node_of(dependencies[i])->graph != owner, INVALID_VALUE);
        for (size_t earlier = 0; earlier < i; earlier++)
            REFUSE_IF(dependencies[earlier] == dependencies[i], INVALID_VALUE);
    }
    node *created = sim_new(sizeof *created);
    *added = sim_handle_open(GPU, SIM_GRAPH_NODE, created);
    *created = (node){owner, owner->count, *added, work_duplicate(given), {0}};
    node_set_add(&created->dependencies, dependencies, count);
    owner->nodes = sim_grow(owner->nodes, (owner->count + 1) * sizeof(node *));
    owner->nodes[owner->count++] = created;
    return SUCCESS;
}

typedef struct ordering {
    size_t *indices, count;
    bool *seen;
} ordering;

static ordering ordering_create(const graph *ordered)
{
    return (ordering){sim_new(ordered->count * sizeof(size_t)), 0, sim_new(ordered->count)};
}

/* Adds a node, after all that it depends on. */
static void visit(ordering *order, const node *visited)
{
    if (order->seen[visited->index])
        return;
    order->seen[visited->index] = true;
    for (size_t i = visited->dependencies.count; i-- > 0;)
        visit(order, node_of(visited->dependencies.handles[i]));
    order->indices[order->count++] = visited->index;
}

bool graph_ends_in(graph_handle handle, const node_set *tail)
{
    ordering order = ordering_create(graph_of(handle));
    for (size_t i = 0; i < tail->count; i++)
        visit(&order, node_of(tail->handles[i]));
    free(order.indices);
    free(order.seen);
    return order.count == graph_of(handle)->count;
}

CALL(cuGraphCreate, hipGraphCreate)(graph_handle *handle, unsigned flags)
{
    ENTER(STARTED);
    REFUSE_IF(flags, INVALID_VALUE);
    *handle = graph_create();
    return SUCCESS;
}

CALL(cuGraphDestroy, hipGraphDestroy)(graph_handle handle)
{
    ENTER(STARTED);
    graph_destroy(handle);
    return SUCCESS;
}

CALL(cuGraphRetainUserObject, hipGraphRetainUserObject)
(graph_handle handle, object_handle kept_handle, unsigned count, unsigned flags)
{
    ENTER(STARTED);
    object_list *list = graph_of(handle)->kept;
    object *kept = sim_handle_object(GPU, SIM_OTHER, kept_handle);
    REFUSE_IF(!count, INVALID_VALUE);
    list->objects = sim_grow(list->objects, (list->count + 1) * sizeof(object *));
    list->objects[list->count++] = kept;
    kept->references++;
    if (flags & EITHER(CU_GRAPH_USER_OBJECT_MOVE, hipGraphUserObjectMove))
        object_release(kept, count);
    return SUCCESS;
}

CALL(cuGraphAddKernelNode, hipGraphAddKernelNode)
(node_handle *added, graph_handle handle, const node_handle *dependencies, size_t count,
 const launch_parameters *parameters)
{
    ENTER(CONTEXT);
    work given = {LAUNCH, .launch = face_node_launch(parameters)};
    TRY(launch_pack(&given.launch, parameters->kernelParams, parameters->extra));
    result code = graph_add(added, handle, dependencies, count, &given);
    free(given.launch.arguments);
    return code;
}

/* ---- Executable graphs ---- */

typedef struct executable {
    uint64_t graph;
    work *nodes;
    size_t *order, count;
    object_list *kept;
    sim_signal *last_run;
} executable;

CALL(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags)
(executable_handle *handle, graph_handle source_handle, unsigned long long flags)
{
    (void)flags;
    ENTER(CONTEXT);
    const graph *source = graph_of(source_handle);
    for (size_t i = 0; i < source->count; i++)
        if (source->nodes[i]->work.kind == LAUNCH)
            TRY(launch_check(&source->nodes[i]->work.launch));

    /* The newest node first: the order least likely to hide a missing edge. */
    ordering order = ordering_create(source);
    work *nodes = sim_new(source->count * sizeof *nodes);
    for (size_t i = source->count; i-- > 0;) {
        visit(&order, source->nodes[i]);
        nodes[i] = work_duplicate(&source->nodes[i]->work);
    }
    free(order.seen);
    executable made = {source->id, nodes, order.indices, order.count, objects_share(source->kept),
                       0};
    *handle = sim_handle_open(GPU, SIM_EXECUTABLE, sim_duplicate(&made, sizeof made));
    return SUCCESS;
}

CALL(cuGraphExecDestroy, hipGraphExecDestroy)(executable_handle handle)
{
    ENTER(STARTED | UNSAFE);
    executable *destroyed = sim_handle_close(GPU, SIM_EXECUTABLE, handle);
    for (size_t i = 0; i < destroyed->count; i++)
        free(destroyed->nodes[i].launch.arguments);
    objects_release(destroyed->kept);
    sim_signal_release(destroyed->last_run);
    free(destroyed->nodes);
    free(destroyed->order);
    free(destroyed);
    return SUCCESS;
}

CALL(cuGraphExecKernelNodeSetParams, hipGraphExecKernelNodeSetParams)
(executable_handle handle, node_handle original_handle, const launch_parameters *parameters)
{
    ENTER(CONTEXT);
    const executable *patched = sim_handle_object(GPU, SIM_EXECUTABLE, handle);
    const node *original = node_of(original_handle);
    REFUSE_IF(original->graph->id != patched->graph || original->index >= patched->count ||
                  original->work.kind != LAUNCH,
              INVALID_VALUE);
    launch *old = &patched->nodes[original->index].launch, given = face_node_launch(parameters);
    REFUSE_IF(function_of(given.function)->module->context !=
                  function_of(old->function)->module->context,
              INVALID_VALUE);
    given.cooperative = old->cooperative;
    memcpy(given.cluster, old->cluster, sizeof given.cluster);
    TRY(launch_pack(&given, parameters->kernelParams, parameters->extra));
    free(old->arguments);
    *old = given;
    return SUCCESS;
}

CALL(cuGraphLaunch, hipGraphLaunch)(executable_handle handle, stream_handle on_handle)
{
    ENTER(CONTEXT);
    executable *launched = sim_handle_object(GPU, SIM_EXECUTABLE, handle);
    stream *on;
    TRY(stream_use(on_handle, &on));
    if (on->capture)
        return capture_break(on->capture, CAPTURE_UNSUPPORTED);
    if (launched->last_run)
        sim_queue_wait(on->queue, launched->last_run);
    for (size_t i = 0; i < launched->count; i++)
        work_enqueue(on->queue, &launched->nodes[launched->order[i]]);
    sim_queue_step(on->queue, objects_release, objects_share(launched->kept));
    sim_signal_release(launched->last_run);
    launched->last_run = sim_signal_create();
    sim_queue_signal(on->queue, launched->last_run);
    return SUCCESS;
}
