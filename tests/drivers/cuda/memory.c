/* CUDA's own calls about pointers, copies and fills. */
#include "drivers/cuda_like/runtime.h"

#define GIVE(type, value) memcpy(data, &(type){value}, sizeof(type))

/* False where the attribute does not apply, having given its default. */
static bool give_attribute(void *data, CUpointer_attribute attribute, CUdeviceptr pointer)
{
    const sim_allocation *found = sim_locate(GPU, (void *)pointer);
    bool on_device = found && (found->space == SIM_DEVICE || found->space == SIM_MANAGED);
    bool reached = found && face_context() && sim_reaches(face_context()->device, found);
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        GIVE(unsigned, on_device ? CU_MEMORYTYPE_DEVICE : found ? CU_MEMORYTYPE_HOST : 0);
        return found;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        GIVE(unsigned, found && found->space == SIM_MANAGED);
        return found;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        GIVE(int, found ? found->device->index : CU_DEVICE_INVALID);
        return found;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        GIVE(CUdeviceptr, reached ? device_address(found, pointer) : 0);
        return reached;
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        GIVE(void *, found ? ((context *)found->owner)->handle : NULL);
        return found;
    default:
        sim_violation("pointer attribute %d is not simulated", attribute);
    }
}

CALL(cuPointerGetAttribute, )(void *data, CUpointer_attribute attribute, CUdeviceptr pointer)
{
    ENTER(attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER ? CONTEXT : STARTED);
    return give_attribute(data, attribute, pointer) ? SUCCESS : INVALID_VALUE;
}

CALL(cuPointerGetAttributes, )
(unsigned count, CUpointer_attribute *attributes, void **data, CUdeviceptr pointer)
{
    ENTER(STARTED);
    for (unsigned i = 0; i < count; i++)
        give_attribute(data[i], attributes[i], pointer);
    return SUCCESS;
}

CALL(cuMemcpyAsync, )(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream handle)
{
    ENTER(CONTEXT);
    return copy_submit(handle, (sim_copy){(void *)to, (void *)from, bytes, bytes, bytes, 1, false});
}

static result read_side(CUmemorytype type, const void *host, CUdeviceptr device, void **pointer)
{
    *pointer = type == CU_MEMORYTYPE_HOST ? (void *)host : (void *)device;
    const sim_allocation *found = sim_locate(GPU, *pointer);
    bool fits = type == CU_MEMORYTYPE_HOST     ? !found || found->space != SIM_DEVICE
                : type == CU_MEMORYTYPE_DEVICE ? found != NULL
                                               : type == CU_MEMORYTYPE_UNIFIED;
    return fits ? SUCCESS : INVALID_VALUE;
}

static result read_copy(const CUDA_MEMCPY3D *given, sim_copy *copy)
{
    void *to, *from;
    SIM_REQUIRE(given->Depth == 1 && !(given->srcXInBytes | given->srcY | given->srcZ) &&
                    !(given->dstXInBytes | given->dstY | given->dstZ),
                "copies with depth or an origin are not simulated");
    REFUSE_IF(given->srcLOD || given->dstLOD || given->reserved0 || given->reserved1,
              INVALID_VALUE);
    REFUSE_IF(given->srcPitch > INT32_MAX || given->dstPitch > INT32_MAX, INVALID_VALUE);
    REFUSE_IF((given->srcHeight && given->srcHeight < given->Height) ||
                  (given->dstHeight && given->dstHeight < given->Height),
              INVALID_VALUE);
    TRY(read_side(given->dstMemoryType, given->dstHost, given->dstDevice, &to));
    TRY(read_side(given->srcMemoryType, given->srcHost, given->srcDevice, &from));
    *copy = (sim_copy){
        to, from, given->dstPitch, given->srcPitch, given->WidthInBytes, given->Height, false};
    return SUCCESS;
}

CALL(cuMemcpy3DAsync, )(const CUDA_MEMCPY3D *given, CUstream handle)
{
    ENTER(CONTEXT);
    sim_copy copy;
    TRY(read_copy(given, &copy));
    return copy_submit(handle, copy);
}

CALL(cuMemsetD2D32Async, )
(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t rows, CUstream handle)
{
    ENTER(CONTEXT);
    return fill_submit(handle, to, pitch, value, sizeof value, width, rows);
}

CALL(cuGraphAddMemcpyNode, )
(CUgraphNode *added, CUgraph handle, const CUgraphNode *dependencies, size_t count,
 const CUDA_MEMCPY3D *given, CUcontext owner)
{
    ENTER(STARTED);
    work copy = {.kind = COPY};
    sim_handle_object(GPU, SIM_CONTEXT, owner);
    TRY(read_copy(given, &copy.copy));
    TRY(copy_check(&copy.copy));
    return graph_add(added, handle, dependencies, count, &copy);
}

CALL(cuGraphAddMemsetNode, )
(CUgraphNode *added, CUgraph handle, const CUgraphNode *dependencies, size_t count,
 const CUDA_MEMSET_NODE_PARAMS *given, CUcontext owner)
{
    ENTER(STARTED);
    work fill;
    sim_handle_object(GPU, SIM_CONTEXT, owner);
    TRY(fill_prepare(&fill, given->dst, given->pitch, given->value, given->elementSize,
                     given->width, given->height));
    return graph_add(added, handle, dependencies, count, &fill);
}
