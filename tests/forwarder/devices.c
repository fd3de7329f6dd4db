/* Devices, streams and events. FORWARDER_DEVICES=N presents N devices, each a context of its own on
 * the first card, with no peer access between them. */
#include <pthread.h>
#include <stdatomic.h>

#include "runtime.h"

enum { MOST_DEVICES = 8 };

static _Atomic(CUcontext) contexts[MOST_DEVICES];
static _Thread_local int current_device;
static _Thread_local hipError_t last_error;

hipError_t answer(CUresult result)
{
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        last_error = (hipError_t)result;
    return (hipError_t)result;
}

int device_count(void)
{
    const char *asked = getenv("FORWARDER_DEVICES");
    long count = asked ? strtol(asked, NULL, 10) : 1;
    return !cuda_start() ? 0 : count < 1 ? 1 : count > MOST_DEVICES ? MOST_DEVICES : (int)count;
}

static CUresult create_context(int device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    CUcontext context = contexts[device];
    CUresult result = context       ? CUDA_SUCCESS
                      : device == 0 ? cu.primary_retain(&context, 0)
                                    : cu.context_create(&context, NULL, 0, 0);
    contexts[device] = context;
    pthread_mutex_unlock(&lock);
    return result;
}

CUresult enter(void)
{
    if (!cuda_start())
        return CUDA_ERROR_NO_DEVICE;
    CUresult result = current_context() ? CUDA_SUCCESS : create_context(current_device);
    return result ? result : cu.context_set(current_context());
}

CUcontext current_context(void)
{
    return contexts[current_device];
}

int device_of_context(CUcontext context)
{
    int device = MOST_DEVICES - 1;
    while (device > 0 && (!context || contexts[device] != context))
        device--;
    return device;
}

hipError_t hipRuntimeGetVersion(int *version)
{
    *version = HIP_VERSION;
    return hipSuccess;
}

hipError_t hipInit(unsigned flags)
{
    return answer(flags ? CUDA_ERROR_INVALID_VALUE : cuda_start() ? 0 : CUDA_ERROR_NO_DEVICE);
}

const char *hipGetErrorName(hipError_t error)
{
    const char *name = NULL;
    return cuda_start() && !cu.error_name((CUresult)error, &name) ? name : "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error)
{
    const char *text = NULL;
    return cuda_start() && !cu.error_string((CUresult)error, &text) ? text : "unknown error";
}

hipError_t hipPeekAtLastError(void)
{
    return last_error;
}

hipError_t hipGetLastError(void)
{
    hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}

hipError_t hipGetDeviceCount(int *count)
{
    *count = device_count();
    return answer(*count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
}

hipError_t hipGetDevice(int *device)
{
    *device = current_device;
    return hipSuccess;
}

hipError_t hipSetDevice(int device)
{
    if (device < 0 || device >= device_count())
        return answer(CUDA_ERROR_INVALID_DEVICE);
    current_device = device;
    return hipSuccess;
}

#define ATTRIBUTE(name) cuda_attribute(CU_DEVICE_ATTRIBUTE_##name)

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    if (device < 0 || device >= device_count())
        return answer(CUDA_ERROR_INVALID_DEVICE);
    *properties = (hipDeviceProp_t){
        .gcnArchName = ARCHITECTURE,
        .uuid = {{1, (char)device}},
        .sharedMemPerBlock = SHARED_BYTES,
        .warpSize = ATTRIBUTE(WARP_SIZE),
        .maxThreadsPerBlock = ATTRIBUTE(MAX_THREADS_PER_BLOCK),
        .maxThreadsDim = {ATTRIBUTE(MAX_BLOCK_DIM_X), ATTRIBUTE(MAX_BLOCK_DIM_Y),
                          ATTRIBUTE(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {ATTRIBUTE(MAX_GRID_DIM_X), ATTRIBUTE(MAX_GRID_DIM_Y),
                        ATTRIBUTE(MAX_GRID_DIM_Z)},
        .multiProcessorCount = ATTRIBUTE(MULTIPROCESSOR_COUNT),
        .maxThreadsPerMultiProcessor = ATTRIBUTE(MAX_THREADS_PER_MULTIPROCESSOR),
        .cooperativeLaunch = ATTRIBUTE(COOPERATIVE_LAUNCH),
        .pciBusID = ATTRIBUTE(PCI_BUS_ID),
        .pciDeviceID = device,
    };
    CUresult result = cu.device_name(properties->name, sizeof properties->name, 0);
    return answer(result ? result : cu.device_memory(&properties->totalGlobalMem, 0));
}

hipError_t hipDeviceSynchronize(void)
{
    FORWARD(device_synchronize());
}

hipError_t hipDeviceGetStreamPriorityRange(int *latest, int *soonest)
{
    FORWARD(priority_range(latest, soonest));
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority)
{
    FORWARD(stream_create((CUstream *)stream, flags, priority));
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    FORWARD(stream_destroy((CUstream)stream));
}

hipError_t hipStreamGetDevice(hipStream_t stream, hipDevice_t *device)
{
    CUcontext context = NULL;
    CUresult result = enter();
    result = result ? result : cu.stream_context((CUstream)stream, &context);
    *device = device_of_context(context);
    return answer(result);
}

hipError_t hipStreamQuery(hipStream_t stream)
{
    FORWARD(stream_query((CUstream)stream));
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    FORWARD(stream_synchronize((CUstream)stream));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags)
{
    FORWARD(stream_wait((CUstream)stream, (CUevent)event, flags));
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *context)
{
    FORWARD(stream_call((CUstream)stream, function, context));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    FORWARD(event_create((CUevent *)event, flags));
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    FORWARD(event_destroy((CUevent)event));
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    FORWARD(event_record((CUevent)event, (CUstream)stream));
}

hipError_t hipEventQuery(hipEvent_t event)
{
    FORWARD(event_query((CUevent)event));
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    FORWARD(event_synchronize((CUevent)event));
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end)
{
    FORWARD(event_elapsed(milliseconds, (CUevent)start, (CUevent)end));
}
