/* The graph table's slots. */
#include <stdlib.h>

typedef struct graph_record {
    gpu_graph native; /* kept, because a patch names its nodes */
    gpu_executable executable;
    unsigned long long flags; /* for instantiation */
    int device;
    gpu_node nodes[];
} graph_record;

/* The vendor defines graph_patch, and this. It stores the node that later ones must follow. */
static yoke_status add_node(graph_record *graph, const yoke_backend_node *nodes, size_t index,
                            const gpu_node *after, yoke_failure *failure);

static yoke_status leave_to_the_core(const char *what, yoke_failure *failure)
{
    return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                            "the driver's graphs cannot hold %s", what);
}

static void graph_destroy(void *graph)
{
    graph_record *record = graph;
    GPU_RELAX();
    if (record->executable)
        gpu_succeeded(driver.executable_destroy(record->executable));
    if (record->native)
        gpu_succeeded(driver.graph_destroy(record->native));
    free(record);
}

/* `after` has room for any node's dependencies. */
static yoke_status build(graph_record *graph, const yoke_backend_node *nodes, size_t count,
                         gpu_node *after, yoke_failure *failure)
{
    GPU_RELAX();
    YK_TRY(GPU_CALL(graph_create, &graph->native, 0));
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < nodes[i].dependency_count; j++)
            after[j] = graph->nodes[nodes[i].dependencies[j]];
        yoke_status status =
            add_node(graph, nodes, i, nodes[i].dependency_count ? after : NULL, failure);
        /* Graphs refuse some work that streams take: CUDA's a copy of managed memory, and HIP's any
         * fill, in a release that has the order of hipMemsetParams announced for 7.0. */
        if (status != YOKE_OK)
            return status == YOKE_ERROR_DRIVER && failure->vendor_code == GPU_INVALID_VALUE
                       ? YOKE_ERROR_UNSUPPORTED
                       : status;
    }
    gpu_executable executable = NULL;
    YK_TRY(GPU_CALL(graph_instantiate, &executable, graph->native, graph->flags));
    graph->executable = executable;
    return YOKE_OK;
}

static yoke_status graph_create(int device, const yoke_backend_node *nodes, size_t count,
                                void **graph, yoke_failure *failure)
{
    graph_record *record = calloc(1, sizeof *record + count * sizeof(gpu_node));
    if (!record)
        return GPU_NO_HOST_MEMORY();
    record->device = device;
    gpu_node *after = malloc((count + 1) * sizeof(gpu_node));
    yoke_status status = after ? build(record, nodes, count, after, failure) : GPU_NO_HOST_MEMORY();
    free(after);
    if (status == YOKE_OK)
        *graph = record;
    else
        graph_destroy(record);
    return status;
}

GPU_HOT static yoke_status graph_launch(void *graph, void *stream, yoke_failure *failure)
{
    return GPU_CALL(graph_launch, ((graph_record *)graph)->executable, gpu_stream_of(stream));
}

#define GPU_GRAPH_SLOTS                                                                            \
    .create = graph_create, .patch = graph_patch, .launch = graph_launch, .destroy = graph_destroy
