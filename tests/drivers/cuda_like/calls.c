/* The checks that start every call, and the calls about devices. */
#include "drivers/cuda_like/runtime.h"

result begin_call(sim_outcome outcome, unsigned needs)
{
    TRY(face_begin_call(needs));
    REFUSE_IF(outcome == SIM_FAIL_OUT_OF_MEMORY, OUT_OF_MEMORY);
    REFUSE_IF(outcome == SIM_FAIL_UNKNOWN, ERROR(UNKNOWN, Unknown));
    if ((needs & CONTEXT) == CONTEXT) {
        REFUSE_IF(!face_context(), ERROR(INVALID_CONTEXT, InvalidContext));
        TRY(check_health(face_context()->device));
    }
    return needs & UNSAFE ? capture_check_unsafe_call() : SUCCESS;
}

result check_device(int device)
{
    return device >= 0 && device < GPU->device_count ? SUCCESS : fail(INVALID_DEVICE);
}

result check_health(const sim_device *device)
{
    /* HIP's is among the codes of a crash that do not look like one. */
    return device->faulted ? fail(ERROR(ILLEGAL_ADDRESS, InvalidKernelFile)) : SUCCESS;
}

const char *error_name(result code)
{
#define NAME(cuda, hip)                                                                            \
    if (code == EITHER(CUDA_ERROR_##cuda, hipError##hip))                                          \
    return EITHER("CUDA_ERROR_" #cuda, "hipError" #hip)
    NAME(INVALID_VALUE, InvalidValue);
    NAME(OUT_OF_MEMORY, OutOfMemory);
    NAME(NO_DEVICE, NoDevice);
    NAME(INVALID_DEVICE, InvalidDevice);
    NAME(INVALID_IMAGE, InvalidImage);
    NAME(INVALID_CONTEXT, InvalidContext);
    NAME(NO_BINARY_FOR_GPU, NoBinaryForGpu);
    NAME(INVALID_PTX, InvalidKernelFile);
    NAME(INVALID_HANDLE, InvalidHandle);
    NAME(NOT_FOUND, NotFound);
    NAME(ILLEGAL_ADDRESS, IllegalAddress);
    NAME(STREAM_CAPTURE_UNSUPPORTED, StreamCaptureUnsupported);
    NAME(STREAM_CAPTURE_INVALIDATED, StreamCaptureInvalidated);
    NAME(UNKNOWN, Unknown);
    return NULL;
}

context *context_create(sim_device *device)
{
    context *created = sim_new(sizeof *created);
    created->device = device;
    created->handle = sim_handle_open(GPU, SIM_CONTEXT, created);
    created->legacy = stream_create(created, false);
    device->contexts++;
    return created;
}

void context_destroy(context *destroyed)
{
    sim_handle_close(GPU, SIM_CONTEXT, destroyed->handle);
    while (destroyed->streams)
        stream_destroy(destroyed->streams);
    free(destroyed);
}

CALL(cuCtxSynchronize, hipDeviceSynchronize)(void)
{
    ENTER(CONTEXT);
    const context *current = face_context();
    result captured = SUCCESS;
    for (const stream *each = current->streams; each; each = each->next)
        if (each->capture)
            captured = capture_break(each->capture, CAPTURE_UNSUPPORTED);
    TRY(captured);
    sim_device_await(current->device);
    return check_health(current->device);
}

CALL(cuDeviceGetCount, hipGetDeviceCount)(int *count)
{
    *count = 0;
    ENTER(STARTED);
    *count = GPU->device_count;
    return SUCCESS;
}

CALL(cuCtxGetStreamPriorityRange, hipDeviceGetStreamPriorityRange)(int *least, int *greatest)
{
    ENTER(CONTEXT);
    if (least)
        *least = EITHER(0, 1);
    if (greatest)
        *greatest = EITHER(-5, -1);
    return SUCCESS;
}
