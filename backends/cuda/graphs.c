#include "backends/cuda/parameters.h"

#include "backends/cuda_like/slots/graphs.h"

static inline yk_CUDA_KERNEL_NODE_PARAMS launch_node_of(const yoke_backend_launch *launch)
{
    return (yk_CUDA_KERNEL_NODE_PARAMS){
        gpu_function_of(launch->function), GPU_SHAPE(launch), launch->arguments, {0}};
}

/* A cooperative kernel needs the whole device, and so overlaps no neighbour. */
static bool is_cooperative(const yoke_backend_node *node)
{
    return node->as.launch->attributes && node->as.launch->attributes->cooperative;
}

static yoke_status add_launch(graph_record *graph, const yoke_backend_node *nodes, size_t index,
                              const gpu_node *after, yoke_failure *failure)
{
    const yoke_backend_node *node = &nodes[index];
    bool early = node->starts_early && driver.graph_add_edges && !is_cooperative(node) &&
                 !is_cooperative(&nodes[node->dependencies[0]]);
    gpu_node *added = &graph->nodes[index];
    yk_cuda_attributes attributes;
    YK_TRY(yk_cuda_attributes_of(node->as.launch, &attributes, failure));
    yk_CUDA_KERNEL_NODE_PARAMS parameters = launch_node_of(node->as.launch);
    YK_TRY(GPU_CALL(graph_add_launch, added, graph->native, early ? NULL : after,
                    early ? 0 : node->dependency_count, &parameters));

    for (unsigned i = 0; i < attributes.count; i++) {
        YK_TRY(GPU_CALL(node_set, *added, attributes.items[i].id, &attributes.items[i].value));
        if (attributes.items[i].id == yk_CU_LAUNCH_ATTRIBUTE_PRIORITY)
            graph->flags |= yk_CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    }
    static const yk_CUgraphEdgeData programmatic = {
        .from_port = yk_CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
        .type = yk_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC,
    };
    return early ? GPU_CALL(graph_add_edges, graph->native, after, added, &programmatic, 1)
                 : YOKE_OK;
}

static yoke_status add_copy(graph_record *graph, const yoke_backend_node *node, gpu_node *added,
                            const gpu_node *after, gpu_context context, yoke_failure *failure)
{
    if (!gpu_rows_touch(node->as.copy) && !gpu_pitches_fit(node->as.copy))
        return leave_to_the_core("a copy with a pitch of 2 GiB or more", failure);
    yk_CUDA_MEMCPY3D copy = yk_cuda_copy_of(node->as.copy);
    return GPU_CALL(graph_add_copy, added, graph->native, after, node->dependency_count, &copy,
                    context);
}

static yoke_status add_fill(graph_record *graph, const yoke_backend_node *node, gpu_node *added,
                            const gpu_node *after, gpu_context context, yoke_failure *failure)
{
    const yoke_backend_fill *fill = node->as.fill;
    gpu_pattern pattern = gpu_pattern_of(fill);
    yk_CUDA_MEMSET_NODE_PARAMS all = {
        .dst = (gpu_address)fill->to,
        .value = pattern.values[0],
        .elementSize = pattern.unit_bytes,
        .width = fill->bytes / pattern.unit_bytes,
        .height = 1,
    };
    YK_TRY(GPU_CALL(graph_add_fill, added, graph->native, after, node->dependency_count, &all,
                    context));
    if (!pattern.alternates)
        return YOKE_OK;
    gpu_node first = *added;
    yk_CUDA_MEMSET_NODE_PARAMS column = {
        .dst = all.dst + 4,
        .pitch = 8,
        .value = pattern.values[1],
        .elementSize = 4,
        .width = 1,
        .height = fill->bytes / 8,
    };
    return GPU_CALL(graph_add_fill, added, graph->native, &first, 1, &column, context);
}

static yoke_status add_node(graph_record *graph, const yoke_backend_node *nodes, size_t index,
                            const gpu_node *after, yoke_failure *failure)
{
    const yoke_backend_node *node = &nodes[index];
    if (node->kind == YOKE_NODE_LAUNCH)
        return add_launch(graph, nodes, index, after, failure);
    gpu_context context;
    YK_TRY(yk_cuda_context(graph->device, &context, failure));
    return (node->kind == YOKE_NODE_COPY ? add_copy : add_fill)(graph, node, &graph->nodes[index],
                                                                after, context, failure);
}

GPU_HOT static yoke_status graph_patch(void *graph, size_t node, const yoke_backend_launch *launch,
                                       yoke_failure *failure)
{
    const graph_record *record = graph;
    yk_CUDA_KERNEL_NODE_PARAMS parameters = launch_node_of(launch);
    return GPU_CALL(graph_patch, record->executable, record->nodes[node], &parameters);
}

const yoke_graph_table yk_cuda_graph = {GPU_GRAPH_SLOTS, .carries_batches = true};
