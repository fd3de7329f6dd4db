/* cuGetProcAddress. A function serves from the version that has its prototype, which the compiler
 * holds against the toolkit's typedef, until one that changed it again. */
#include <dlfcn.h>
#include <limits.h>

#include "drivers/cuda_like/runtime.h"

#define QUOTE(symbol) #symbol /* by now the header has made it cuMemAlloc_v2 or the like */
// clang-format off
#define UNTIL(name, since, until) {#name, QUOTE(name), _Generic(&(name), PFN_##name##_v##since: (since)), until}
#define SINCE(name, since) {#name, QUOTE(name), _Generic(&(name), PFN_##name##_v##since: (since)), INT_MAX}
// clang-format on

static const struct entry {
    const char *name, *symbol;
    int since, until;
} entries[] = {
    SINCE(cuCtxCreate, 12050),
    SINCE(cuCtxDestroy, 4000),
    SINCE(cuCtxEnablePeerAccess, 4000),
    SINCE(cuCtxGetCurrent, 4000),
    UNTIL(cuCtxGetDevice, 2000, 13000),
    SINCE(cuCtxGetStreamPriorityRange, 5050),
    SINCE(cuCtxSetCurrent, 4000),
    UNTIL(cuCtxSynchronize, 2000, 13000),
    SINCE(cuDeviceCanAccessPeer, 4000),
    SINCE(cuDeviceGet, 2000),
    SINCE(cuDeviceGetAttribute, 2000),
    SINCE(cuDeviceGetCount, 2000),
    SINCE(cuDeviceGetName, 2000),
    SINCE(cuDeviceGetUuid, 11040),
    SINCE(cuDevicePrimaryCtxRelease, 11000),
    SINCE(cuDevicePrimaryCtxRetain, 7000),
    SINCE(cuDeviceTotalMem, 3020),
    SINCE(cuDriverGetVersion, 2020),
    SINCE(cuEventCreate, 2000),
    SINCE(cuEventDestroy, 4000),
    SINCE(cuEventElapsedTime, 2000),
    SINCE(cuEventQuery, 2000),
    SINCE(cuEventRecord, 2000),
    SINCE(cuEventSynchronize, 2000),
    SINCE(cuFuncGetAttribute, 2020),
    SINCE(cuFuncGetName, 12030),
    SINCE(cuFuncGetParamInfo, 12040),
    SINCE(cuFuncSetAttribute, 9000),
    SINCE(cuGetErrorName, 6000),
    SINCE(cuGetErrorString, 6000),
    SINCE(cuGraphAddDependencies, 12030),
    SINCE(cuGraphAddKernelNode, 12000),
    SINCE(cuGraphAddMemcpyNode, 10000),
    SINCE(cuGraphAddMemsetNode, 10000),
    SINCE(cuGraphCreate, 10000),
    SINCE(cuGraphDestroy, 10000),
    SINCE(cuGraphExecDestroy, 10000),
    SINCE(cuGraphExecKernelNodeSetParams, 12000),
    SINCE(cuGraphInstantiateWithFlags, 11040),
    SINCE(cuGraphKernelNodeSetAttribute, 11000),
    SINCE(cuGraphLaunch, 10000),
    SINCE(cuGraphRetainUserObject, 11030),
    SINCE(cuInit, 2000),
    SINCE(cuLaunchCooperativeKernel, 9000),
    SINCE(cuLaunchHostFunc, 10000),
    SINCE(cuLaunchKernel, 4000),
    SINCE(cuLaunchKernelEx, 11060),
    SINCE(cuMemAlloc, 3020),
    SINCE(cuMemAllocManaged, 6000),
    SINCE(cuMemFree, 3020),
    SINCE(cuMemFreeHost, 2000),
    SINCE(cuMemGetInfo, 3020),
    SINCE(cuMemHostAlloc, 2020),
    SINCE(cuMemHostRegister, 6050),
    SINCE(cuMemHostUnregister, 4000),
    SINCE(cuMemcpy3DAsync, 3020),
    SINCE(cuMemcpyAsync, 4000),
    SINCE(cuMemsetD16Async, 3020),
    SINCE(cuMemsetD2D32Async, 3020),
    SINCE(cuMemsetD32Async, 3020),
    SINCE(cuMemsetD8Async, 3020),
    SINCE(cuModuleEnumerateFunctions, 12040),
    SINCE(cuModuleGetFunction, 2000),
    SINCE(cuModuleGetFunctionCount, 12040),
    SINCE(cuModuleGetGlobal, 3020),
    SINCE(cuModuleLoadData, 2000),
    SINCE(cuModuleLoadDataEx, 2010),
    SINCE(cuModuleUnload, 2000),
    SINCE(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050),
    SINCE(cuOccupancyMaxActiveClusters, 11070),
    SINCE(cuPointerGetAttribute, 4000),
    SINCE(cuPointerGetAttributes, 7000),
    SINCE(cuStreamBeginCapture, 10010),
    SINCE(cuStreamCreateWithPriority, 5050),
    SINCE(cuStreamDestroy, 4000),
    SINCE(cuStreamEndCapture, 10000),
    {"cuStreamGetCaptureInfo", "cuStreamGetCaptureInfo_v2", 11030, 12030},
    UNTIL(cuStreamGetCtx, 9020, 12050),
    SINCE(cuStreamIsCapturing, 10000),
    SINCE(cuStreamQuery, 2000),
    SINCE(cuStreamSynchronize, 2000),
    SINCE(cuStreamWaitEvent, 3020),
    SINCE(cuThreadExchangeStreamCaptureMode, 10010),
    SINCE(cuUserObjectCreate, 11030),
    SINCE(cuUserObjectRelease, 11030),
};

static void *find(const char *name, int version)
{
    for (const struct entry *entry = entries; entry < entries + sizeof entries / sizeof *entries;
         entry++) {
        if (strcmp(entry->name, name) == 0) {
            SIM_REQUIRE(version >= entry->since && version < entry->until,
                        "%s is not simulated as it is in version %d", name, version);
            return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), entry->symbol);
        }
    }
    sim_violation("%s is not simulated", name);
}

CALL(cuGetProcAddress, )
(const char *name, void **found, int version, cuuint64_t flags, CUdriverProcAddressQueryResult *why)
{
    ENTER(NOTHING);
    SIM_REQUIRE(flags != CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                "a per-thread default stream is not simulated");
    REFUSE_IF(version > driver_version(), INVALID_VALUE);
    *found = find(name, version);
    if (why)
        *why = *found ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return SUCCESS;
}
