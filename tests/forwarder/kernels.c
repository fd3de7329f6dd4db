/* Modules, launches, graphs and captures. */
#include "runtime.h"

hipError_t hipModuleLoadData(hipModule_t *module, const void *image)
{
    const char *cubin = section_of(image, CUBIN_SECTION);
    if (!cubin)
        return answer(CUDA_ERROR_NO_BINARY_FOR_GPU);
    FORWARD(module_load((CUmodule *)module, cubin, 0, NULL, NULL));
}

hipError_t hipModuleUnload(hipModule_t module)
{
    FORWARD(module_unload((CUmodule)module));
}

/* HIP has no opt-in for shared memory, so every function gets it. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name)
{
    CUfunction found = NULL;
    int fixed = 0;
    CUresult result = enter();
    result = result ? result : cu.module_function(&found, (CUmodule)module, name);
    result =
        result ? result : cu.function_attribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, found);
    *function = (hipFunction_t)found;
    return answer(result ? result
                         : cu.function_set(found, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           SHARED_BYTES - fixed));
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *pointer, size_t *bytes, hipModule_t module,
                              const char *name)
{
    FORWARD(module_variable((CUdeviceptr *)pointer, bytes, (CUmodule)module, name));
}

const char *hipKernelNameRef(hipFunction_t function)
{
    const char *name = NULL;
    cu.function_name(&name, (CUfunction)function);
    return name;
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function)
{
    FORWARD(function_attribute(value, (CUfunction_attribute)attribute, (CUfunction)function));
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, hipFunction_t function,
                                                              int threads, size_t shared_bytes)
{
    CUresult result = enter();
    result = result ? result : cu.occupancy(blocks, (CUfunction)function, threads, shared_bytes);
    /* An AMD compute unit has no more shared memory than one block may use. */
    if (result == CUDA_SUCCESS && shared_bytes && (size_t)*blocks > SHARED_BYTES / shared_bytes)
        *blocks = (int)(SHARED_BYTES / shared_bytes);
    return answer(result);
}

#define SHAPE_PARAMETERS                                                                           \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y,         \
        unsigned block_z, unsigned shared_bytes
#define SHAPE grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes

hipError_t hipModuleLaunchKernel(hipFunction_t function, SHAPE_PARAMETERS, hipStream_t stream,
                                 void **arguments, void **extra)
{
    CUlaunchConfig config = {SHAPE, (CUstream)stream, NULL, 0};
    FORWARD(launch(&config, (CUfunction)function, arguments, extra));
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, SHAPE_PARAMETERS,
                                            hipStream_t stream, void **arguments)
{
    FORWARD(launch_cooperative((CUfunction)function, SHAPE, (CUstream)stream, arguments));
}

static CUDA_KERNEL_NODE_PARAMS launch_of(const hipKernelNodeParams *launch)
{
    return (CUDA_KERNEL_NODE_PARAMS){
        .func = launch->func,
        .gridDimX = launch->gridDim.x,
        .gridDimY = launch->gridDim.y,
        .gridDimZ = launch->gridDim.z,
        .blockDimX = launch->blockDim.x,
        .blockDimY = launch->blockDim.y,
        .blockDimZ = launch->blockDim.z,
        .sharedMemBytes = launch->sharedMemBytes,
        .kernelParams = launch->kernelParams,
    };
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags)
{
    FORWARD(graph_create((CUgraph *)graph, flags));
}

hipError_t hipGraphDestroy(hipGraph_t graph)
{
    FORWARD(graph_destroy((CUgraph)graph));
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *after, size_t count,
                                 const hipKernelNodeParams *launch)
{
    CUDA_KERNEL_NODE_PARAMS same = launch_of(launch);
    FORWARD(graph_add_launch((CUgraphNode *)node, (CUgraph)graph, (const CUgraphNode *)after, count,
                             &same));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *executable, hipGraph_t graph,
                                        unsigned long long flags)
{
    FORWARD(graph_instantiate((CUgraphExec *)executable, (CUgraph)graph, flags));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                           const hipKernelNodeParams *launch)
{
    CUDA_KERNEL_NODE_PARAMS same = launch_of(launch);
    FORWARD(graph_patch((CUgraphExec)executable, (CUgraphNode)node, &same));
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream)
{
    FORWARD(graph_launch((CUgraphExec)executable, (CUstream)stream));
}

hipError_t hipGraphExecDestroy(hipGraphExec_t executable)
{
    FORWARD(executable_destroy((CUgraphExec)executable));
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode)
{
    FORWARD(capture_begin((CUstream)stream, (CUstreamCaptureMode)mode));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph)
{
    FORWARD(capture_end((CUstream)stream, (CUgraph *)graph));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status)
{
    FORWARD(capture_status((CUstream)stream, (CUstreamCaptureStatus *)status));
}

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus *status,
                                      unsigned long long *id, hipGraph_t *graph,
                                      const hipGraphNode_t **after, size_t *count)
{
    FORWARD(capture_info((CUstream)stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id,
                         (CUgraph *)graph, (const CUgraphNode **)after, count));
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
    return answer(cu.capture_mode((CUstreamCaptureMode *)mode));
}

hipError_t hipUserObjectCreate(hipUserObject_t *object, void *pointer, hipHostFn_t destroy,
                               unsigned references, unsigned flags)
{
    FORWARD(object_create((CUuserObject *)object, pointer, destroy, references, flags));
}

hipError_t hipUserObjectRelease(hipUserObject_t object, unsigned count)
{
    FORWARD(object_release((CUuserObject)object, count));
}

hipError_t hipGraphRetainUserObject(hipGraph_t graph, hipUserObject_t object, unsigned count,
                                    unsigned flags)
{
    FORWARD(graph_retain((CUgraph)graph, (CUuserObject)object, count, flags));
}
