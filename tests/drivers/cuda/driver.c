/* libcuda's start, devices and contexts. */
#include <stdio.h>

#include "drivers/cuda_like/runtime.h"

static bool started;
static _Thread_local CUcontext current;

int driver_version(void)
{
    return GPU->version ? GPU->version : CUDA_VERSION;
}

result fail(result code)
{
    return code;
}

result face_begin_call(unsigned needs)
{
    REFUSE_IF(GPU->stub, CUDA_ERROR_STUB_LIBRARY);
    REFUSE_IF(needs & STARTED && !started, CUDA_ERROR_NOT_INITIALIZED);
    return SUCCESS;
}

context *face_context(void)
{
    return current ? sim_handle_object(GPU, SIM_CONTEXT, current) : NULL;
}

CALL(cuInit, )(unsigned flags)
{
    ENTER(NOTHING);
    REFUSE_IF(flags, INVALID_VALUE);
    REFUSE_IF(GPU->device_count == 0, CUDA_ERROR_NO_DEVICE);
    started = true;
    return SUCCESS;
}

CALL(cuDriverGetVersion, )(int *version)
{
    ENTER(NOTHING);
    *version = driver_version();
    return SUCCESS;
}

/* NVRTC 13 starts the driver and asks for this, to reach its cache. */
CALL(cuGetExportTable, )(const void **table, const CUuuid *id)
{
    (void)id;
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}

static result describe_error(result code, const char **text)
{
    *text = error_name(code);
    return *text ? SUCCESS : INVALID_VALUE;
}

CALL(cuGetErrorName, )(result code, const char **name)
{
    ENTER(NOTHING);
    return describe_error(code, name);
}

CALL(cuGetErrorString, )(result code, const char **text)
{
    ENTER(NOTHING);
    return describe_error(code, text);
}

/* ---- Devices ---- */

CALL(cuDeviceGet, )(CUdevice *device, int ordinal)
{
    ENTER(STARTED);
    TRY(check_device(ordinal));
    *device = ordinal;
    return SUCCESS;
}

CALL(cuDeviceGetName, )(char *name, int bytes, CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    snprintf(name, (size_t)bytes, "%s", GPU->devices[device].model->name);
    return SUCCESS;
}

CALL(cuDeviceGetUuid, )(CUuuid *uuid, CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    memset(uuid->bytes, 'a' + device, sizeof uuid->bytes);
    return SUCCESS;
}

CALL(cuDeviceTotalMem, )(size_t *bytes, CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    *bytes = GPU->devices[device].memory_bytes;
    return SUCCESS;
}

CALL(cuDeviceGetAttribute, )(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    const sim_model *model = GPU->devices[device].model;
#define ATTRIBUTE(name, figure)                                                                    \
    {                                                                                              \
        CU_DEVICE_ATTRIBUTE_##name, (figure)                                                       \
    }
    const struct {
        CUdevice_attribute attribute;
        uint32_t value;
    } known[] = {
        ATTRIBUTE(MAX_THREADS_PER_BLOCK, model->max_block_threads),
        ATTRIBUTE(MAX_BLOCK_DIM_X, model->max_block[0]),
        ATTRIBUTE(MAX_BLOCK_DIM_Y, model->max_block[1]),
        ATTRIBUTE(MAX_BLOCK_DIM_Z, model->max_block[2]),
        ATTRIBUTE(MAX_GRID_DIM_X, model->max_grid[0]),
        ATTRIBUTE(MAX_GRID_DIM_Y, model->max_grid[1]),
        ATTRIBUTE(MAX_GRID_DIM_Z, model->max_grid[2]),
        ATTRIBUTE(WARP_SIZE, model->max_sub_group),
        ATTRIBUTE(MULTIPROCESSOR_COUNT, model->compute_units),
        ATTRIBUTE(INTEGRATED, model->integrated),
        ATTRIBUTE(PCI_DOMAIN_ID, 0),
        ATTRIBUTE(PCI_BUS_ID, 0x10 + device),
        ATTRIBUTE(PCI_DEVICE_ID, 0),
        ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR, model->unit_threads),
        ATTRIBUTE(MAX_BLOCKS_PER_MULTIPROCESSOR, model->unit_blocks),
        ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR, model->major),
        ATTRIBUTE(COMPUTE_CAPABILITY_MINOR, model->minor),
        ATTRIBUTE(PAGEABLE_MEMORY_ACCESS, false),
        ATTRIBUTE(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, false),
        ATTRIBUTE(UNIFIED_ADDRESSING, true),
        ATTRIBUTE(COOPERATIVE_LAUNCH, true),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK, SHARED_BYTES_WITHOUT_OPT_IN),
        ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model->max_shared_bytes),
        ATTRIBUTE(RESERVED_SHARED_MEMORY_PER_BLOCK,
                  model->unit_shared_bytes - model->max_shared_bytes),
        ATTRIBUTE(CLUSTER_LAUNCH, model->major >= 9),
        ATTRIBUTE(MEM_SYNC_DOMAIN_COUNT, model->major >= 9 ? 4 : 1),
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (known[i].attribute == attribute) {
            *value = (int)known[i].value;
            return SUCCESS;
        }
    }
    sim_violation("device attribute %d is not simulated", attribute);
}

/* ---- Contexts ---- */

static struct primary {
    context *context;
    size_t references;
} primaries[SIM_MAX_DEVICES];

CALL(cuDevicePrimaryCtxRetain, )(CUcontext *handle, CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    struct primary *primary = &primaries[device];
    if (primary->references++ == 0)
        primary->context = context_create(&GPU->devices[device]);
    *handle = primary->context->handle;
    return SUCCESS;
}

CALL(cuDevicePrimaryCtxRelease, )(CUdevice device)
{
    ENTER(STARTED);
    TRY(check_device(device));
    REFUSE_IF(primaries[device].references == 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--primaries[device].references == 0)
        context_destroy(primaries[device].context);
    return SUCCESS;
}

CALL(cuCtxCreate, )
(CUcontext *handle, CUctxCreateParams *parameters, unsigned flags, CUdevice device)
{
    ENTER(STARTED);
    SIM_REQUIRE(!parameters && !flags, "a context's options are not simulated");
    TRY(check_device(device));
    *handle = current = context_create(&GPU->devices[device])->handle;
    return SUCCESS;
}

CALL(cuCtxDestroy, )(CUcontext handle)
{
    ENTER(STARTED);
    context_destroy(sim_handle_object(GPU, SIM_CONTEXT, handle));
    if (current == handle)
        current = NULL;
    return SUCCESS;
}

CALL(cuCtxGetCurrent, )(CUcontext *handle)
{
    ENTER(STARTED);
    *handle = current;
    return SUCCESS;
}

CALL(cuCtxSetCurrent, )(CUcontext handle)
{
    ENTER(STARTED);
    if (handle)
        sim_handle_object(GPU, SIM_CONTEXT, handle);
    current = handle;
    return SUCCESS;
}

CALL(cuCtxGetDevice, )(CUdevice *device)
{
    ENTER(STARTED);
    REFUSE_IF(!current, CUDA_ERROR_INVALID_CONTEXT);
    *device = face_context()->device->index;
    return SUCCESS;
}

CALL(cuStreamGetCtx, )(CUstream handle, CUcontext *owner)
{
    ENTER(STARTED);
    stream *found;
    TRY(stream_find(handle, &found));
    *owner = found->context->handle;
    return SUCCESS;
}

CALL(cuCtxEnablePeerAccess, )(CUcontext peer, unsigned flags)
{
    ENTER(CONTEXT);
    const context *other = sim_handle_object(GPU, SIM_CONTEXT, peer);
    return peer_enable(other->device->index, flags);
}
