#include "backends/cuda/parameters.h"

#define PORTABLE_CLUSTER_BLOCKS 8

yoke_status yk_cuda_allow_cluster(gpu_function function, uint64_t blocks, yoke_failure *failure)
{
    if (blocks <= PORTABLE_CLUSTER_BLOCKS)
        return YOKE_OK;
    return GPU_CALL(function_set, function, yk_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                    1);
}

static yk_CUlaunchAttributeValue *add(yk_cuda_attributes *attributes, gpu_enum id)
{
    yk_CUlaunchAttribute *attribute = &attributes->items[attributes->count++];
    *attribute = (yk_CUlaunchAttribute){.id = id};
    return &attribute->value;
}

#define ADD(name) add(attributes, yk_CU_LAUNCH_ATTRIBUTE_##name)

static yoke_status add_hints(const yoke_backend_attributes *asked, int device,
                             yk_cuda_attributes *attributes, yoke_failure *failure)
{
    int priority = asked->priority;
    YK_TRY(gpu_clamp_priority(&priority, failure));
    if (priority)
        ADD(PRIORITY)->priority = priority;
    if (asked->cluster_policy != YOKE_CLUSTER_DEFAULT &&
        yk_cuda_attribute(device, yk_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH))
        ADD(CLUSTER_SCHEDULING_POLICY_PREFERENCE)->clusterSchedulingPolicyPreference =
            asked->cluster_policy == YOKE_CLUSTER_SPREAD
                ? yk_CU_CLUSTER_SCHEDULING_POLICY_SPREAD
                : yk_CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    if (asked->sync_domain == YOKE_SYNC_REMOTE &&
        yk_cuda_attribute(device, yk_CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT) > 1)
        ADD(MEM_SYNC_DOMAIN)->memSyncDomain = yk_CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE;
    return YOKE_OK;
}

yoke_status yk_cuda_attributes_of(const yoke_backend_launch *launch, yk_cuda_attributes *attributes,
                                  yoke_failure *failure)
{
    const yoke_backend_attributes *asked = launch->attributes;
    const function_record *function = launch->function;
    attributes->count = 0;
    if (!asked)
        return YOKE_OK;
    if (asked->cooperative)
        ADD(COOPERATIVE)->cooperative = 1;
    if (asked->dependent)
        ADD(PROGRAMMATIC_STREAM_SERIALIZATION)->programmaticStreamSerializationAllowed = 1;
    if (asked->ready_event && !function->releases_early)
        ADD(PROGRAMMATIC_EVENT)->programmaticEvent.event = asked->ready_event;
    const uint32_t *cluster = asked->cluster;
    if (cluster[0]) {
        ADD(CLUSTER_DIMENSION)->clusterDim = (yk_clusterDim){cluster[0], cluster[1], cluster[2]};
        YK_TRY(yk_cuda_allow_cluster(function->native,
                                     (uint64_t)cluster[0] * cluster[1] * cluster[2], failure));
    }
    return add_hints(asked, function->device, attributes, failure);
}

static gpu_enum memory_type(yoke_place place)
{
    return place.space == YOKE_SPACE_ORDINARY ? GPU_MEMORY_HOST : yk_CU_MEMORYTYPE_UNIFIED;
}

/* The driver reads the host or the device address, by the memory's type. */
yk_CUDA_MEMCPY3D yk_cuda_copy_of(const yoke_backend_copy *copy)
{
    yk_CUDA_MEMCPY3D result = {
        .srcMemoryType = memory_type(copy->from_place),
        .srcHost = copy->from,
        .srcDevice = (gpu_address)copy->from,
        .dstMemoryType = memory_type(copy->to_place),
        .dstHost = copy->to,
        .dstDevice = (gpu_address)copy->to,
        .WidthInBytes = copy->row_bytes * copy->rows,
        .Height = 1,
        .Depth = 1,
    };
    if (!gpu_rows_touch(copy)) {
        result.srcPitch = copy->from_pitch;
        result.dstPitch = copy->to_pitch;
        result.WidthInBytes = copy->row_bytes;
        result.Height = result.srcHeight = result.dstHeight = copy->rows;
    }
    return result;
}
