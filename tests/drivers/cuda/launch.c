/* CUDA's own calls about functions, launch attributes and graph edges. */
#include "drivers/cuda_like/runtime.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8, MAX_CLUSTER_BLOCKS = 16 };

static const sim_model *model_of(const function *asked)
{
    return asked->module->context->device->model;
}

result face_function_attribute(const function *asked, int attribute, int *value)
{
    int axis = attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
    SIM_REQUIRE(axis >= 0 && axis < 3, "function attribute %d is not simulated", attribute);
    *value = (int)asked->required_cluster[axis];
    return SUCCESS;
}

CALL(cuFuncSetAttribute, )(CUfunction handle, CUfunction_attribute attribute, int value)
{
    ENTER(STARTED);
    function *changed = function_of(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        changed->large_clusters = value;
        return SUCCESS;
    }
    SIM_REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                "function attribute %d is not simulated", attribute);
    REFUSE_IF(value < 0 ||
                  (uint32_t)value + changed->shared_bytes > model_of(changed)->max_shared_bytes,
              INVALID_VALUE);
    changed->max_dynamic_shared_bytes = (uint32_t)value;
    return SUCCESS;
}

CALL(cuFuncGetName, )(const char **name, CUfunction handle)
{
    ENTER(STARTED);
    *name = function_of(handle)->symbol;
    return SUCCESS;
}

CALL(cuFuncGetParamInfo, )(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    ENTER(STARTED);
    const function *asked = function_of(handle);
    REFUSE_IF(index >= asked->parameter_count, INVALID_VALUE);
    *offset = asked->parameters[index].offset;
    if (size)
        *size = asked->parameters[index].size;
    return SUCCESS;
}

CALL(cuModuleGetFunctionCount, )(unsigned *count, CUmodule handle)
{
    ENTER(STARTED);
    *count = (unsigned)module_of(handle)->function_count;
    return SUCCESS;
}

CALL(cuModuleEnumerateFunctions, )(CUfunction *functions, unsigned count, CUmodule handle)
{
    ENTER(STARTED);
    const module *owner = module_of(handle);
    for (size_t i = 0; i < count && i < owner->function_count; i++)
        functions[i] = owner->functions[i].handle;
    return SUCCESS;
}

/* ---- Launches ---- */

static result count_cluster(const function *called, const launch *given, uint32_t *blocks)
{
    const uint32_t *required = called->required_cluster;
    const uint32_t *cluster = given->cluster[0] ? given->cluster : required;
    *blocks = 1;
    if (!cluster[0])
        return SUCCESS;
    REFUSE_IF(model_of(called)->major < 9, CUDA_ERROR_NOT_SUPPORTED);
    for (int axis = 0; axis < 3; axis++) {
        if (!cluster[axis] || cluster[axis] > MAX_CLUSTER_BLOCKS ||
            given->grid[axis] % cluster[axis] || (required[0] && cluster[axis] != required[axis]))
            return CUDA_ERROR_INVALID_CLUSTER_SIZE;
        *blocks *= cluster[axis];
    }
    REFUSE_IF(*blocks > (called->large_clusters ? MAX_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS),
              CUDA_ERROR_INVALID_CLUSTER_SIZE);
    return SUCCESS;
}

/* A cluster lies within one group of 16 compute units; units outside a whole group take none. */
static uint64_t resident_clusters(const function *called, const launch *given, uint32_t blocks)
{
    uint32_t threads = given->block[0] * given->block[1] * given->block[2];
    uint64_t in_group =
        MAX_CLUSTER_BLOCKS * function_occupancy(called, threads, given->shared_bytes);
    return in_group / blocks * (model_of(called)->compute_units / MAX_CLUSTER_BLOCKS);
}

result face_check_launch(const function *called, const launch *given)
{
    uint32_t blocks;
    TRY(count_cluster(called, given, &blocks));
    uint64_t clusters = (uint64_t)given->grid[0] * given->grid[1] * given->grid[2] / blocks;
    REFUSE_IF(given->cooperative && blocks > 1 &&
                  clusters > resident_clusters(called, given, blocks),
              CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return SUCCESS;
}

#define LAUNCH_OF(handle, given)                                                                   \
    (launch)                                                                                       \
    {                                                                                              \
        handle, {(given)->gridDimX, (given)->gridDimY, (given)->gridDimZ},                         \
            {(given)->blockDimX, (given)->blockDimY, (given)->blockDimZ},                          \
            .shared_bytes = (given)->sharedMemBytes                                                \
    }

launch face_node_launch(const CUDA_KERNEL_NODE_PARAMS *given)
{
    return LAUNCH_OF(given->func, given);
}

static result apply_attribute(launch *changed, CUlaunchAttributeID id,
                              const CUlaunchAttributeValue *value)
{
    switch (id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        changed->cooperative = value->cooperative;
        return SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        changed->cluster[0] = value->clusterDim.x;
        changed->cluster[1] = value->clusterDim.y;
        changed->cluster[2] = value->clusterDim.z;
        return SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        GPU->hints[SIM_CLUSTER_POLICY] = (int)value->clusterSchedulingPolicyPreference;
        return value->clusterSchedulingPolicyPreference >
                       CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING
                   ? INVALID_VALUE
                   : SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
        GPU->hints[SIM_SYNC_DOMAIN] = (int)value->memSyncDomain;
        return value->memSyncDomain > CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE ? INVALID_VALUE : SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
        GPU->hints[SIM_LAUNCH_PRIORITY] = value->priority;
        return SUCCESS;
    default:
        return INVALID_VALUE;
    }
}

static result read_config(const CUlaunchConfig *config, CUfunction handle, launch *read,
                          event **ready)
{
    *read = LAUNCH_OF(handle, config);
    *ready = NULL;
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *each = &config->attrs[i];
        if (each->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
            *ready = event_of(each->value.programmaticEvent.event);
            REFUSE_IF((*ready)->timing || (*ready)->context != face_context(), INVALID_VALUE);
        } else if (each->id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
            TRY(apply_attribute(read, each->id, &each->value));
        }
    }
    return SUCCESS;
}

CALL(cuLaunchKernelEx, )
(const CUlaunchConfig *config, CUfunction handle, void **arguments, void **extra)
{
    ENTER(CONTEXT);
    launch given;
    event *ready;
    stream *on;
    TRY(read_config(config, handle, &given, &ready));
    TRY(launch_submit(config->hStream, given, arguments, extra));
    TRY(stream_find(config->hStream, &on));
    return ready ? event_record(ready, on) : SUCCESS;
}

CALL(cuOccupancyMaxActiveClusters, )(int *clusters, CUfunction handle, const CUlaunchConfig *config)
{
    ENTER(CONTEXT);
    const function *asked = function_of(handle);
    launch given;
    event *ready;
    uint32_t blocks;
    TRY(read_config(config, handle, &given, &ready));
    REFUSE_IF(!given.cluster[0] && !asked->required_cluster[0], INVALID_VALUE);
    TRY(count_cluster(asked, &given, &blocks));
    *clusters = (int)resident_clusters(asked, &given, blocks);
    return SUCCESS;
}

CALL(cuGraphKernelNodeSetAttribute, )
(CUgraphNode handle, CUkernelNodeAttrID id, const CUkernelNodeAttrValue *value)
{
    ENTER(STARTED);
    work *changed = &node_of(handle)->work;
    REFUSE_IF(changed->kind != LAUNCH, INVALID_VALUE);
    return apply_attribute(&changed->launch, id, value);
}

CALL(cuGraphAddDependencies, )
(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to, const CUgraphEdgeData *edges,
 size_t count)
{
    ENTER(STARTED);
    const graph *owner = sim_handle_object(GPU, SIM_GRAPH, handle);
    for (size_t i = 0; i < count; i++) {
        node *earlier = node_of(from[i]), *later = node_of(to[i]);
        size_t edges_before = later->dependencies.count;
        REFUSE_IF(earlier->graph != owner || later->graph != owner, INVALID_VALUE);
        REFUSE_IF(edges && (edges[i].type || edges[i].from_port) &&
                      (earlier->work.kind != LAUNCH || later->work.kind != LAUNCH),
                  INVALID_VALUE);
        node_set_add(&later->dependencies, &from[i], 1);
        REFUSE_IF(later->dependencies.count == edges_before, INVALID_VALUE);
    }
    return SUCCESS;
}
