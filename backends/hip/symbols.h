/* All that yoke uses of libamdhip64, hipRTC and comgr. The fields carry the names that cuda_like/
 * calls. */
#ifndef YK_HIP_SYMBOLS_H
#define YK_HIP_SYMBOLS_H

#include "backends/cuda_like/abi.h"

typedef struct ihipStream_t *gpu_stream;
typedef struct ihipEvent_t *gpu_event;
typedef struct ihipModule_t *gpu_module;
typedef struct ihipModuleSymbol_t *gpu_function;
typedef struct ihipGraph *gpu_graph;
typedef struct hipGraphNode *gpu_node;
typedef struct hipGraphExec *gpu_executable;
typedef struct hipUserObject *gpu_object;
typedef void *gpu_address;
typedef unsigned long long gpu_capture_id;
typedef struct _hiprtcProgram *rtc_program;
typedef const char **rtc_strings;

// clang-format off
/* Result, field, symbol, parameters. */
#define YK_HIP_VERSION(X) X(gpu_result, version, hipRuntimeGetVersion, (int *))

#define YK_HIP_REQUIRED(X) \
    X(gpu_result, init, hipInit, (unsigned)) \
    X(const char *, error_name, hipGetErrorName, (gpu_result)) \
    X(const char *, error_string, hipGetErrorString, (gpu_result)) \
    X(gpu_result, error_peek, hipPeekAtLastError, (void)) \
    X(gpu_result, error_take, hipGetLastError, (void)) \
    X(gpu_result, device_count, hipGetDeviceCount, (int *)) \
    X(gpu_result, device_properties, hipGetDevicePropertiesR0600, (VENDOR(hipDeviceProp_tR0600) *, int)) \
    X(gpu_result, device_get, hipGetDevice, (int *)) \
    X(gpu_result, device_set, hipSetDevice, (int)) \
    X(gpu_result, device_synchronize, hipDeviceSynchronize, (void)) \
    X(gpu_result, priority_range, hipDeviceGetStreamPriorityRange, (int *, int *)) \
    X(gpu_result, stream_create, hipStreamCreateWithPriority, (gpu_stream *, unsigned, int)) \
    X(gpu_result, stream_destroy, hipStreamDestroy, (gpu_stream)) \
    X(gpu_result, stream_device, hipStreamGetDevice, (gpu_stream, int *)) \
    X(gpu_result, stream_query, hipStreamQuery, (gpu_stream)) \
    X(gpu_result, stream_synchronize, hipStreamSynchronize, (gpu_stream)) \
    X(gpu_result, stream_wait, hipStreamWaitEvent, (gpu_stream, gpu_event, unsigned)) \
    X(gpu_result, stream_call, hipLaunchHostFunc, (gpu_stream, gpu_callback, void *)) \
    X(gpu_result, capture_status, hipStreamIsCapturing, (gpu_stream, gpu_enum *)) \
    X(gpu_result, capture_info, hipStreamGetCaptureInfo_v2, (gpu_stream, gpu_enum *, gpu_capture_id *, gpu_graph *, const gpu_node **, size_t *)) \
    X(gpu_result, capture_mode, hipThreadExchangeStreamCaptureMode, (gpu_enum *)) \
    X(gpu_result, object_create, hipUserObjectCreate, (gpu_object *, void *, gpu_callback, unsigned, unsigned)) \
    X(gpu_result, object_release, hipUserObjectRelease, (gpu_object, unsigned)) \
    X(gpu_result, graph_retain, hipGraphRetainUserObject, (gpu_graph, gpu_object, unsigned, unsigned)) \
    X(gpu_result, event_create, hipEventCreateWithFlags, (gpu_event *, unsigned)) \
    X(gpu_result, event_destroy, hipEventDestroy, (gpu_event)) \
    X(gpu_result, event_record, hipEventRecord, (gpu_event, gpu_stream)) \
    X(gpu_result, event_query, hipEventQuery, (gpu_event)) \
    X(gpu_result, event_synchronize, hipEventSynchronize, (gpu_event)) \
    X(gpu_result, event_elapsed, hipEventElapsedTime, (float *, gpu_event, gpu_event)) \
    X(gpu_result, allocate, hipMalloc, (gpu_address *, size_t)) \
    X(gpu_result, release, hipFree, (gpu_address)) \
    X(gpu_result, host_allocate, hipHostMalloc, (void **, size_t, unsigned)) \
    X(gpu_result, host_release, hipHostFree, (void *)) \
    X(gpu_result, host_register, hipHostRegister, (void *, size_t, unsigned)) \
    X(gpu_result, host_unregister, hipHostUnregister, (void *)) \
    X(gpu_result, available, hipMemGetInfo, (size_t *, size_t *)) \
    X(gpu_result, pointer_attributes, hipPointerGetAttributes, (VENDOR(hipPointerAttribute_t) *, const void *)) \
    X(gpu_result, peer_possible, hipDeviceCanAccessPeer, (int *, int, int)) \
    X(gpu_result, peer_enable, hipDeviceEnablePeerAccess, (int, unsigned)) \
    X(gpu_result, peer_disable, hipDeviceDisablePeerAccess, (int)) \
    X(gpu_result, copy, hipMemcpyAsync, (void *, const void *, size_t, gpu_enum, gpu_stream)) \
    X(gpu_result, copy_rows, hipMemcpy2DAsync, (void *, size_t, const void *, size_t, size_t, size_t, gpu_enum, gpu_stream)) \
    X(gpu_result, fill_8, hipMemsetD8Async, (gpu_address, unsigned char, size_t, gpu_stream)) \
    X(gpu_result, fill_16, hipMemsetD16Async, (gpu_address, unsigned short, size_t, gpu_stream)) \
    X(gpu_result, fill_32, hipMemsetD32Async, (gpu_address, int, size_t, gpu_stream)) \
    X(gpu_result, module_load, hipModuleLoadData, (gpu_module *, const void *)) \
    X(gpu_result, module_unload, hipModuleUnload, (gpu_module)) \
    X(gpu_result, module_function, hipModuleGetFunction, (gpu_function *, gpu_module, const char *)) \
    X(gpu_result, module_variable, hipModuleGetGlobal, (gpu_address *, size_t *, gpu_module, const char *)) \
    X(gpu_result, function_attribute, hipFuncGetAttribute, (int *, gpu_enum, gpu_function)) \
    X(gpu_result, occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int *, gpu_function, int, size_t)) \
    X(gpu_result, launch, hipModuleLaunchKernel, (gpu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, gpu_stream, void **, void **)) \
    X(gpu_result, launch_cooperative, hipModuleLaunchCooperativeKernel, (gpu_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, gpu_stream, void **))

/* Without any one of these, the core replays graphs itself. */
#define YK_HIP_GRAPHS(X) \
    X(gpu_result, graph_create, hipGraphCreate, (gpu_graph *, unsigned)) \
    X(gpu_result, graph_destroy, hipGraphDestroy, (gpu_graph)) \
    X(gpu_result, graph_add_launch, hipGraphAddKernelNode, (gpu_node *, gpu_graph, const gpu_node *, size_t, const VENDOR(hipKernelNodeParams) *)) \
    X(gpu_result, graph_add_copy, hipGraphAddMemcpyNode1D, (gpu_node *, gpu_graph, const gpu_node *, size_t, void *, const void *, size_t, gpu_enum)) \
    X(gpu_result, graph_add_fill, hipGraphAddMemsetNode, (gpu_node *, gpu_graph, const gpu_node *, size_t, const VENDOR(hipMemsetParams) *)) \
    X(gpu_result, graph_instantiate, hipGraphInstantiateWithFlags, (gpu_executable *, gpu_graph, unsigned long long)) \
    X(gpu_result, graph_patch, hipGraphExecKernelNodeSetParams, (gpu_executable, gpu_node, const VENDOR(hipKernelNodeParams) *)) \
    X(gpu_result, graph_launch, hipGraphLaunch, (gpu_executable, gpu_stream)) \
    X(gpu_result, executable_destroy, hipGraphExecDestroy, (gpu_executable))

#define YK_HIP_OPTIONAL(X) \
    X(gpu_result, function_of_symbol, hipGetFuncBySymbol, (gpu_function *, const void *)) \
    X(const char *, function_name, hipKernelNameRef, (gpu_function))

#define YK_HIPRTC_FUNCTIONS(X) YK_RTC_FUNCTIONS(X, hiprtc, Code)

#define YK_COMGR_FUNCTIONS(X) \
    X(gpu_enum, isa_metadata, amd_comgr_get_isa_metadata, (const char *, VENDOR(amd_comgr_metadata_node_t) *)) \
    X(gpu_enum, data_create, amd_comgr_create_data, (gpu_enum, VENDOR(amd_comgr_data_t) *)) \
    X(gpu_enum, data_set, amd_comgr_set_data, (VENDOR(amd_comgr_data_t), size_t, const char *)) \
    X(gpu_enum, data_release, amd_comgr_release_data, (VENDOR(amd_comgr_data_t))) \
    X(gpu_enum, data_metadata, amd_comgr_get_data_metadata, (VENDOR(amd_comgr_data_t), VENDOR(amd_comgr_metadata_node_t) *)) \
    X(gpu_enum, node_look_up, amd_comgr_metadata_lookup, (VENDOR(amd_comgr_metadata_node_t), const char *, VENDOR(amd_comgr_metadata_node_t) *)) \
    X(gpu_enum, node_count, amd_comgr_get_metadata_list_size, (VENDOR(amd_comgr_metadata_node_t), size_t *)) \
    X(gpu_enum, node_item, amd_comgr_index_list_metadata, (VENDOR(amd_comgr_metadata_node_t), size_t, VENDOR(amd_comgr_metadata_node_t) *)) \
    X(gpu_enum, node_string, amd_comgr_get_metadata_string, (VENDOR(amd_comgr_metadata_node_t), size_t *, char *)) \
    X(gpu_enum, node_destroy, amd_comgr_destroy_metadata, (VENDOR(amd_comgr_metadata_node_t)))

#define YK_HIP_CONSTANTS(X) \
    X(hipMemoryTypeManaged, 3) \
    X(hipMemcpyDefault, 4) \
    X(AMD_COMGR_DATA_KIND_EXECUTABLE, 8)

/* F is a field that yoke uses, and GAP stands for those that it does not. */
#define YK_FIELDS_hipUUID(F, GAP, S) F(S, char, bytes[16])
#define YK_FIELDS_hipDeviceProp_tR0600(F, GAP, S) \
    F(S, char, name[256]) F(S, yk_hipUUID, uuid) GAP(luid, 12) F(S, size_t, totalGlobalMem) \
    F(S, size_t, sharedMemPerBlock) GAP(registers, 4) F(S, int, warpSize) GAP(pitch, 8) \
    F(S, int, maxThreadsPerBlock) F(S, int, maxThreadsDim[3]) F(S, int, maxGridSize[3]) \
    GAP(clocks, 40) F(S, int, multiProcessorCount) GAP(timeout, 4) F(S, int, integrated) \
    GAP(textures, 184) F(S, int, pciBusID) F(S, int, pciDeviceID) F(S, int, pciDomainID) \
    GAP(caches, 28) F(S, int, maxThreadsPerMultiProcessor) GAP(boards, 44) \
    F(S, int, pageableMemoryAccess) GAP(managed, 12) F(S, int, cooperativeLaunch) GAP(pools, 468) \
    F(S, char, gcnArchName[256]) GAP(rest, 56)
#define YK_FIELDS_hipPointerAttribute_t(F, GAP, S) \
    F(S, gpu_enum, type) F(S, int, device) F(S, void *, devicePointer) GAP(host, 8) \
    F(S, int, isManaged) GAP(flags, 4)
#define YK_FIELDS_dim3(F, GAP, S) F(S, uint32_t, x) F(S, uint32_t, y) F(S, uint32_t, z)
#define YK_FIELDS_hipKernelNodeParams(F, GAP, S) \
    F(S, yk_dim3, blockDim) F(S, void **, extra) F(S, void *, func) F(S, yk_dim3, gridDim) \
    F(S, void **, kernelParams) F(S, unsigned, sharedMemBytes)
#define YK_FIELDS_hipMemsetParams(F, GAP, S) \
    F(S, void *, dst) F(S, unsigned, elementSize) F(S, size_t, height) F(S, size_t, pitch) \
    F(S, unsigned, value) F(S, size_t, width)
#define YK_FIELDS_amd_comgr_data_t(F, GAP, S) F(S, uint64_t, handle)
#define YK_FIELDS_amd_comgr_metadata_node_t(F, GAP, S) F(S, uint64_t, handle)

#define YK_HIP_STRUCTS(X) \
    X(struct, hipUUID) X(struct, hipDeviceProp_tR0600) X(struct, hipPointerAttribute_t) \
    X(struct, dim3) X(struct, hipKernelNodeParams) X(struct, hipMemsetParams) \
    X(struct, amd_comgr_data_t) X(struct, amd_comgr_metadata_node_t)

enum { YK_HIP_CONSTANTS(GPU_DECLARE_CONSTANT) };
YK_HIP_STRUCTS(GPU_DECLARE_STRUCT)
// clang-format on

#endif
