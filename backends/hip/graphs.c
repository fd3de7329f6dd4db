#include "backends/hip/driver.h"

#include "backends/cuda_like/slots/graphs.h"

static yk_hipKernelNodeParams launch_node_of(const yoke_backend_launch *launch)
{
    return (yk_hipKernelNodeParams){
        .func = gpu_function_of(launch->function),
        .gridDim = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .blockDim = {launch->block[0], launch->block[1], launch->block[2]},
        .sharedMemBytes = launch->shared_bytes,
        .kernelParams = launch->arguments,
    };
}

static yoke_status add_node(graph_record *graph, const yoke_backend_node *nodes, size_t index,
                            const gpu_node *after, yoke_failure *failure)
{
    const yoke_backend_node *node = &nodes[index];
    gpu_node *added = &graph->nodes[index];
    size_t count = node->dependency_count;
    if (node->kind == YOKE_NODE_LAUNCH) {
        if (node->as.launch->attributes && node->as.launch->attributes->cooperative)
            return leave_to_the_core("a cooperative launch", failure);
        yk_hipKernelNodeParams launch = launch_node_of(node->as.launch);
        return GPU_CALL(graph_add_launch, added, graph->native, after, count, &launch);
    }
    if (node->kind == YOKE_NODE_COPY) {
        const yoke_backend_copy *copy = node->as.copy;
        if (!gpu_rows_touch(copy))
            return leave_to_the_core("a pitched copy", failure);
        return GPU_CALL(graph_add_copy, added, graph->native, after, count, copy->to, copy->from,
                        copy->row_bytes * copy->rows, yk_hipMemcpyDefault);
    }
    gpu_pattern pattern = gpu_pattern_of(node->as.fill);
    if (pattern.alternates)
        return leave_to_the_core("a fill with an 8-byte pattern", failure);
    yk_hipMemsetParams fill = {
        .dst = node->as.fill->to,
        .value = pattern.values[0],
        .elementSize = pattern.unit_bytes,
        .width = node->as.fill->bytes / pattern.unit_bytes,
        .height = 1,
    };
    return GPU_CALL(graph_add_fill, added, graph->native, after, count, &fill);
}

static yoke_status graph_patch(void *graph, size_t node, const yoke_backend_launch *launch,
                               yoke_failure *failure)
{
    const graph_record *record = graph;
    yk_hipKernelNodeParams parameters = launch_node_of(launch);
    return GPU_CALL(graph_patch, record->executable, record->nodes[node], &parameters);
}

/* HIP takes new memory for each patch, so its graphs carry no batches. */
yoke_graph_table yk_hip_graph = {GPU_GRAPH_SLOTS};
