#include "backends/cuda_like/status.h"

yoke_status yk_gpu_status(gpu_result result)
{
    if (result >= GPU_FIRST_CAPTURE_ERROR && result <= GPU_LAST_CAPTURE_ERROR)
        return YOKE_ERROR_UNSUPPORTED;
    switch (result) {
    case GPU_OUT_OF_MEMORY:
        return YOKE_ERROR_OUT_OF_MEMORY;
    case GPU_UNCORRECTABLE:
    case GPU_ILLEGAL_ADDRESS:
    case GPU_LAUNCH_TIMEOUT:
    case GPU_ASSERT:
    case GPU_LAUNCH_FAILED:
        return YOKE_ERROR_DEVICE_FAULT;
    case GPU_INVALID_IMAGE:
    case GPU_INVALID_CODE:
    case GPU_NOT_FOUND:
    case GPU_REGISTERED:
    case GPU_NOT_REGISTERED:
        return YOKE_ERROR_INVALID_ARGUMENT;
    case GPU_NO_BINARY:
    case GPU_NO_PEER_ACCESS:
    case GPU_NOT_SUPPORTED:
        return YOKE_ERROR_UNSUPPORTED;
    case GPU_OUT_OF_RESOURCES:
    case GPU_NOT_RESIDENT:
        return YOKE_ERROR_LAUNCH_REFUSED;
    default:
        return YOKE_ERROR_DRIVER;
    }
}
