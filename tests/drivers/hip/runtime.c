/* libamdhip64's devices, its last error, and the calls whose shape is HIP's own. A crashed kernel
 * fails every later call on every device, as from ROCm 7 on; ROCm 6 would abort. */
#include <stdio.h>

#include "drivers/cuda_like/runtime.h"

static context *contexts[SIM_MAX_DEVICES];
static _Thread_local int current;
static _Thread_local result last_error;

/* ---- Errors: ROCm 6 keeps each call's result, and ROCm 7 each failure until it is taken ---- */

result fail(result code)
{
    if (HIP_VERSION_MAJOR < 7 || code != hipErrorNotReady)
        last_error = code;
    return code;
}

result face_begin_call(unsigned needs)
{
    if (HIP_VERSION_MAJOR < 7)
        last_error = SUCCESS;
    REFUSE_IF(needs & STARTED && GPU->device_count == 0, hipErrorNoDevice);
    for (int device = 0; device < GPU->device_count; device++)
        TRY(check_health(&GPU->devices[device]));
    return SUCCESS;
}

CALL(, hipPeekAtLastError)(void)
{
    SIM_CALL(outcome, GPU, "hipPeekAtLastError");
    return last_error;
}

CALL(, hipGetLastError)(void)
{
    SIM_CALL(outcome, GPU, "hipGetLastError");
    result taken = last_error;
    last_error = SUCCESS;
    return taken;
}

#define TEXT_CALL(symbol) DEFINE_TYPED_CALL(const char *, symbol, call_##symbol)

TEXT_CALL(hipGetErrorName)(result code)
{
    return error_name(code) ? error_name(code) : "hipErrorUnknown";
}

TEXT_CALL(hipGetErrorString)(result code)
{
    return call_hipGetErrorName(code);
}

/* ---- Devices ---- */

/* The runtime takes a device's queues and memory at its first real use. */
context *face_context(void)
{
    if (!contexts[current])
        contexts[current] = context_create(&GPU->devices[current]);
    return contexts[current];
}

CALL(, hipInit)(unsigned flags)
{
    ENTER(STARTED);
    REFUSE_IF(flags, INVALID_VALUE);
    return SUCCESS;
}

CALL(, hipRuntimeGetVersion)(int *version)
{
    ENTER(NOTHING);
    *version = GPU->version ? GPU->version : HIP_VERSION;
    return SUCCESS;
}

CALL(, hipGetDevice)(int *device)
{
    ENTER(STARTED);
    *device = current;
    return SUCCESS;
}

CALL(, hipSetDevice)(int device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    current = device;
    return SUCCESS;
}

CALL(, hipGetDevicePropertiesR0600)(hipDeviceProp_tR0600 *properties, int device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    const sim_model *model = GPU->devices[device].model;
    *properties = (hipDeviceProp_tR0600){
        .totalGlobalMem = GPU->devices[device].memory_bytes,
        .sharedMemPerBlock = model->max_shared_bytes,
        .maxSharedMemoryPerMultiProcessor = model->unit_shared_bytes,
        .warpSize = (int)model->max_sub_group,
        .maxThreadsPerBlock = (int)model->max_block_threads,
        .major = (int)model->major,
        .minor = (int)model->minor,
        .multiProcessorCount = (int)model->compute_units,
        .maxThreadsPerMultiProcessor = (int)model->unit_threads,
        .integrated = model->integrated,
        .pciBusID = 0x40 + device,
        .cooperativeLaunch = 1,
    };
    memcpy(properties->maxThreadsDim, model->max_block, sizeof model->max_block);
    memcpy(properties->maxGridSize, model->max_grid, sizeof model->max_grid);
    memset(properties->uuid.bytes, 'A' + device, sizeof properties->uuid.bytes);
    snprintf(properties->name, sizeof properties->name, "%s", model->name);
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", model->architecture);
    return SUCCESS;
}

CALL(, hipStreamGetDevice)(hipStream_t handle, hipDevice_t *device)
{
    ENTER(STARTED);
    stream *found;
    TRY(stream_find(handle, &found));
    *device = found->context->device->index;
    return SUCCESS;
}

/* ---- Memory ---- */

CALL(, hipDeviceEnablePeerAccess)(int peer, unsigned flags)
{
    ENTER(CONTEXT);
    return peer_enable(peer, flags);
}

CALL(, hipDeviceDisablePeerAccess)(int peer)
{
    ENTER(STARTED);
    uint32_t *peers = &GPU->devices[current].peers;
    TRY(check_device(peer));
    REFUSE_IF(peer == current || !GPU->peers_possible, hipErrorInvalidDevice);
    REFUSE_IF(!(*peers >> peer & 1), hipErrorPeerAccessNotEnabled);
    *peers &= ~(1U << peer);
    return SUCCESS;
}

CALL(, hipPointerGetAttributes)(hipPointerAttribute_t *attributes, const void *pointer)
{
    static const hipMemoryType types[] = {[SIM_DEVICE] = hipMemoryTypeDevice,
                                          [SIM_PINNED] = hipMemoryTypeHost,
                                          [SIM_REGISTERED] = hipMemoryTypeHost,
                                          [SIM_MANAGED] = hipMemoryTypeManaged};
    ENTER(STARTED);
    REFUSE_IF(!pointer, INVALID_VALUE);
    const sim_allocation *found = sim_locate(GPU, pointer);
    *attributes = (hipPointerAttribute_t){hipMemoryTypeUnregistered, .device = hipInvalidDeviceId};
    if (found)
        *attributes = (hipPointerAttribute_t){types[found->space],
                                              found->device->index,
                                              device_address(found, (void *)pointer),
                                              found->space == SIM_DEVICE ? NULL : (void *)pointer,
                                              found->space == SIM_MANAGED,
                                              0};
    return SUCCESS;
}

static sim_copy copy_of(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                        size_t row_bytes, size_t rows, hipMemcpyKind kind)
{
    SIM_REQUIRE(kind == hipMemcpyDefault,
                "only copies that find their own direction are simulated");
    return (sim_copy){to, from, to_pitch, from_pitch, row_bytes, rows, false};
}

CALL(, hipMemcpyAsync)
(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t handle)
{
    ENTER(CONTEXT);
    return copy_submit(handle, copy_of(to, bytes, from, bytes, bytes, 1, kind));
}

CALL(, hipMemcpy2DAsync)
(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t row_bytes, size_t rows,
 hipMemcpyKind kind, hipStream_t handle)
{
    ENTER(CONTEXT);
    return copy_submit(handle, copy_of(to, to_pitch, from, from_pitch, row_bytes, rows, kind));
}

CALL(, hipGraphAddMemcpyNode1D)
(hipGraphNode_t *added, hipGraph_t handle, const hipGraphNode_t *dependencies, size_t count,
 void *to, const void *from, size_t bytes, hipMemcpyKind kind)
{
    ENTER(CONTEXT);
    work copy = {COPY, .copy = copy_of(to, bytes, from, bytes, bytes, 1, kind)};
    TRY(copy_check(&copy.copy));
    return graph_add(added, handle, dependencies, count, &copy);
}

CALL(, hipGraphAddMemsetNode)
(hipGraphNode_t *added, hipGraph_t handle, const hipGraphNode_t *dependencies, size_t count,
 const hipMemsetParams *given)
{
    ENTER(CONTEXT);
    work fill;
    TRY(fill_prepare(&fill, given->dst, given->pitch, given->value, given->elementSize,
                     given->width, given->height));
    return graph_add(added, handle, dependencies, count, &fill);
}

/* ---- Functions ---- */

TEXT_CALL(hipKernelNameRef)(hipFunction_t handle)
{
    SIM_CALL(outcome, GPU, "hipKernelNameRef");
    return outcome == SIM_PROCEED ? function_of(handle)->symbol : NULL;
}

/* No program here has kernels that hipcc compiled in, so a symbol is a table of each device's. */
CALL(, hipGetFuncBySymbol)(hipFunction_t *found, const void *symbol)
{
    ENTER(CONTEXT);
    *found = ((const hipFunction_t *)symbol)[face_context()->device->index];
    return *found ? SUCCESS : fail(hipErrorInvalidDeviceFunction);
}

result face_function_attribute(const function *asked, int attribute, int *value)
{
    (void)asked;
    (void)value;
    sim_violation("function attribute %d is not simulated", attribute);
}

/* The runtime narrows the threads along an axis to 32 bits, and not every path checks first. */
result face_check_launch(const function *called, const launch *given)
{
    for (int axis = 0; axis < 3; axis++)
        SIM_REQUIRE((uint64_t)given->grid[axis] * given->block[axis] <= UINT32_MAX,
                    "the threads of %s along axis %d wrap around", called->symbol, axis);
    return SUCCESS;
}

launch face_node_launch(const hipKernelNodeParams *given)
{
    return (launch){given->func,
                    {given->gridDim.x, given->gridDim.y, given->gridDim.z},
                    {given->blockDim.x, given->blockDim.y, given->blockDim.z},
                    .shared_bytes = given->sharedMemBytes};
}
