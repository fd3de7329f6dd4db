/* All that this backend uses of Level Zero's interface. driver.h makes declarations of these lists,
 * and tests/abi/level_zero holds the same lists against the real headers. */
#ifndef YK_LEVEL_ZERO_ABI_H
#define YK_LEVEL_ZERO_ABI_H

/* clang-format off */
#define YK_ZE_HANDLES(X)                                                                           \
    X(ze_driver_handle_t)                                                                          \
    X(ze_device_handle_t)                                                                          \
    X(ze_context_handle_t)                                                                         \
    X(ze_command_list_handle_t)                                                                    \
    X(ze_event_pool_handle_t)                                                                      \
    X(ze_event_handle_t)                                                                           \
    X(ze_module_handle_t)                                                                          \
    X(ze_module_build_log_handle_t)                                                                \
    X(ze_kernel_handle_t)

#define YK_ZE_INTEGERS(X)                                                                          \
    X(uint8_t, ze_bool_t)                                                                          \
    X(uint32_t, ze_result_t)                                                                       \
    X(uint32_t, ze_init_flags_t)                                                                   \
    X(uint32_t, ze_kernel_indirect_access_flags_t)                                                 \
    X(uint32_t, zel_handle_type_t)

#define YK_ZE_RESULTS(X)                                                                           \
    X(ZE_RESULT_SUCCESS, 0)                                                                        \
    X(ZE_RESULT_NOT_READY, 1)                                                                      \
    X(ZE_RESULT_ERROR_DEVICE_LOST, 0x70000001)                                                     \
    X(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, 0x70000002)                                              \
    X(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, 0x70000003)                                            \
    X(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, 0x70000004)                                            \
    X(ZE_RESULT_ERROR_MODULE_LINK_FAILURE, 0x70000005)                                             \
    X(ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET, 0x70000006)                                           \
    X(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, 0x70010000)                                        \
    X(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, 0x70020000)                                          \
    X(ZE_RESULT_ERROR_UNINITIALIZED, 0x78000001)                                                   \
    X(ZE_RESULT_ERROR_UNSUPPORTED_VERSION, 0x78000002)                                             \
    X(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, 0x78000003)                                             \
    X(ZE_RESULT_ERROR_INVALID_ARGUMENT, 0x78000004)                                                \
    X(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, 0x78000009)                                                \
    X(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, 0x78000010)                                             \
    X(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, 0x78000011)                                             \
    X(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, 0x78000013)                                    \
    X(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, 0x78000016)                                    \
    X(ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, 0x78000018)                                         \
    X(ZE_RESULT_ERROR_UNKNOWN, 0x7ffffffe)

#define YK_ZE_CONSTANTS(X)                                                                         \
    X(ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, 0x20021)                                            \
    X(ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, 0x1)                                                    \
    X(ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, 0x20006)                                            \
    X(ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT, 0x1000f)                                            \
    X(ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES, 0x4)                                            \
    X(ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES, 0x5)                                             \
    X(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, 0x7)                                             \
    X(ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES, 0x8)                                      \
    X(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES, 0x6)                                       \
    X(ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES, 0x10008)                                               \
    X(ZE_STRUCTURE_TYPE_CONTEXT_DESC, 0xd)                                                         \
    X(ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, 0xe)                                                   \
    X(ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, 0x10)                                                     \
    X(ZE_STRUCTURE_TYPE_EVENT_DESC, 0x11)                                                          \
    X(ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, 0x15)                                               \
    X(ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, 0x16)                                                 \
    X(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC, 0x20001)                               \
    X(ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, 0x17)                                        \
    X(ZE_STRUCTURE_TYPE_MODULE_DESC, 0x1b)                                                         \
    X(ZE_STRUCTURE_TYPE_KERNEL_DESC, 0x1d)                                                         \
    X(ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, 0x1e)                                                   \
    X(ZE_INIT_DRIVER_TYPE_FLAG_GPU, 1 << 0)                                                        \
    X(ZE_DEVICE_TYPE_GPU, 1)                                                                       \
    X(ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 1 << 0)                                                  \
    X(ZE_DEVICE_MODULE_FLAG_FP16, 1 << 0)                                                          \
    X(ZE_DEVICE_MODULE_FLAG_FP64, 1 << 1)                                                          \
    X(ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS, 1 << 2)                                                 \
    X(ZE_MEMORY_ACCESS_CAP_FLAG_RW, 1 << 0)                                                        \
    X(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, 1 << 0)                                        \
    X(ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS, 1 << 2)                            \
    X(ZE_COMMAND_QUEUE_FLAG_IN_ORDER, 1 << 1)                                                      \
    X(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS, 2)                                                       \
    X(ZE_COMMAND_QUEUE_PRIORITY_NORMAL, 0)                                                         \
    X(ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW, 1)                                                   \
    X(ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH, 2)                                                  \
    X(ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1 << 0)                                                     \
    X(ZE_EVENT_SCOPE_FLAG_HOST, 1 << 2)                                                            \
    X(ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE, 1 << 0)                                      \
    X(ZE_MEMORY_TYPE_UNKNOWN, 0)                                                                   \
    X(ZE_MEMORY_TYPE_DEVICE, 2)                                                                    \
    X(ZE_MEMORY_TYPE_SHARED, 3)                                                                    \
    X(ZE_MODULE_FORMAT_IL_SPIRV, 0)                                                                \
    X(ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST, 1 << 0)                                                 \
    X(ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE, 1 << 1)                                               \
    X(ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED, 1 << 2)                                               \
    X(ZEL_HANDLE_DRIVER, 0)

#define YK_ZE_STRUCTS(S, F)                                                                        \
    S(ze_driver_uuid_t, F(uint8_t[16], id))                                                        \
    S(ze_device_uuid_t, F(uint8_t[16], id))                                                        \
    S(ze_native_kernel_uuid_t, F(uint8_t[16], id))                                                 \
    S(ze_kernel_uuid_t, F(uint8_t[16], kid) F(uint8_t[16], mid))                                   \
    S(ze_init_driver_type_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags))    \
    S(ze_driver_properties_t, F(uint32_t, stype) F(void *, pNext) F(ze_driver_uuid_t, uuid)        \
      F(uint32_t, driverVersion))                                                                  \
    S(ze_device_properties_t, F(uint32_t, stype) F(void *, pNext) F(uint32_t, type)                \
      F(uint32_t, vendorId) F(uint32_t, deviceId) F(uint32_t, flags) F(uint32_t, subdeviceId)      \
      F(uint32_t, coreClockRate) F(uint64_t, maxMemAllocSize) F(uint32_t, maxHardwareContexts)     \
      F(uint32_t, maxCommandQueuePriority) F(uint32_t, numThreadsPerEU)                            \
      F(uint32_t, physicalEUSimdWidth) F(uint32_t, numEUsPerSubslice)                              \
      F(uint32_t, numSubslicesPerSlice) F(uint32_t, numSlices) F(uint64_t, timerResolution)        \
      F(uint32_t, timestampValidBits) F(uint32_t, kernelTimestampValidBits)                        \
      F(ze_device_uuid_t, uuid) F(char[256], name))                                                \
    S(ze_device_ip_version_ext_t, F(uint32_t, stype) F(const void *, pNext)                        \
      F(uint32_t, ipVersion))                                                                      \
    S(ze_device_compute_properties_t, F(uint32_t, stype) F(void *, pNext)                          \
      F(uint32_t, maxTotalGroupSize) F(uint32_t, maxGroupSizeX) F(uint32_t, maxGroupSizeY)         \
      F(uint32_t, maxGroupSizeZ) F(uint32_t, maxGroupCountX) F(uint32_t, maxGroupCountY)           \
      F(uint32_t, maxGroupCountZ) F(uint32_t, maxSharedLocalMemory) F(uint32_t, numSubGroupSizes)  \
      F(uint32_t[8], subGroupSizes))                                                               \
    S(ze_device_module_properties_t, F(uint32_t, stype) F(void *, pNext)                           \
      F(uint32_t, spirvVersionSupported) F(uint32_t, flags) F(uint32_t, fp16flags)                 \
      F(uint32_t, fp32flags) F(uint32_t, fp64flags) F(uint32_t, maxArgumentsSize)                  \
      F(uint32_t, printfBufferSize) F(ze_native_kernel_uuid_t, nativeKernelSupported))             \
    S(ze_device_memory_properties_t, F(uint32_t, stype) F(void *, pNext) F(uint32_t, flags)        \
      F(uint32_t, maxClockRate) F(uint32_t, maxBusWidth) F(uint64_t, totalSize)                    \
      F(char[256], name))                                                                          \
    S(ze_device_memory_access_properties_t, F(uint32_t, stype) F(void *, pNext)                    \
      F(uint32_t, hostAllocCapabilities) F(uint32_t, deviceAllocCapabilities)                      \
      F(uint32_t, sharedSingleDeviceAllocCapabilities)                                             \
      F(uint32_t, sharedCrossDeviceAllocCapabilities) F(uint32_t, sharedSystemAllocCapabilities))  \
    S(ze_command_queue_group_properties_t, F(uint32_t, stype) F(void *, pNext) F(uint32_t, flags)  \
      F(size_t, maxMemoryFillPatternSize) F(uint32_t, numQueues))                                  \
    S(ze_pci_address_ext_t, F(uint32_t, domain) F(uint32_t, bus) F(uint32_t, device)               \
      F(uint32_t, function))                                                                       \
    S(ze_pci_speed_ext_t, F(int32_t, genVersion) F(int32_t, width) F(int64_t, maxBandwidth))       \
    S(ze_pci_ext_properties_t, F(uint32_t, stype) F(void *, pNext)                                 \
      F(ze_pci_address_ext_t, address) F(ze_pci_speed_ext_t, maxSpeed))                            \
    S(ze_context_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags))             \
    S(ze_command_queue_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, ordinal)      \
      F(uint32_t, index) F(uint32_t, flags) F(uint32_t, mode) F(uint32_t, priority))               \
    S(ze_copy_region_t, F(uint32_t, originX) F(uint32_t, originY) F(uint32_t, originZ)             \
      F(uint32_t, width) F(uint32_t, height) F(uint32_t, depth))                                   \
    S(ze_group_count_t, F(uint32_t, groupCountX) F(uint32_t, groupCountY)                          \
      F(uint32_t, groupCountZ))                                                                    \
    S(ze_event_pool_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags)           \
      F(uint32_t, count))                                                                          \
    S(ze_event_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, index)                \
      F(uint32_t, signal) F(uint32_t, wait))                                                       \
    S(ze_device_mem_alloc_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags)     \
      F(uint32_t, ordinal))                                                                        \
    S(ze_host_mem_alloc_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags))      \
    S(ze_relaxed_allocation_limits_exp_desc_t, F(uint32_t, stype) F(const void *, pNext)           \
      F(uint32_t, flags))                                                                          \
    S(ze_memory_allocation_properties_t, F(uint32_t, stype) F(void *, pNext) F(uint32_t, type)     \
      F(uint64_t, id) F(uint64_t, pageSize))                                                       \
    S(ze_module_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, format)              \
      F(size_t, inputSize) F(const uint8_t *, pInputModule) F(const char *, pBuildFlags)           \
      F(const struct _ze_module_constants_t *, pConstants))                                        \
    S(ze_kernel_desc_t, F(uint32_t, stype) F(const void *, pNext) F(uint32_t, flags)               \
      F(const char *, pKernelName))                                                                \
    S(ze_kernel_properties_t, F(uint32_t, stype) F(void *, pNext) F(uint32_t, numKernelArgs)       \
      F(uint32_t, requiredGroupSizeX) F(uint32_t, requiredGroupSizeY)                              \
      F(uint32_t, requiredGroupSizeZ) F(uint32_t, requiredNumSubGroups)                            \
      F(uint32_t, requiredSubgroupSize) F(uint32_t, maxSubgroupSize) F(uint32_t, maxNumSubgroups)  \
      F(uint32_t, localMemSize) F(uint32_t, privateMemSize) F(uint32_t, spillMemSize)              \
      F(ze_kernel_uuid_t, uuid))

/* Each returns a ze_result_t. Loader 1.16 has them all. */
#define YK_ZE_REQUIRED_FUNCTIONS(X)                                                                \
    X(zeInit, ze_init_flags_t)                                                                     \
    X(zeDriverGet, uint32_t *, ze_driver_handle_t *)                                               \
    X(zeDriverGetProperties, ze_driver_handle_t, ze_driver_properties_t *)                         \
    X(zeDriverGetExtensionFunctionAddress, ze_driver_handle_t, const char *, void **)              \
    X(zeDeviceGet, ze_driver_handle_t, uint32_t *, ze_device_handle_t *)                           \
    X(zeDeviceGetRootDevice, ze_device_handle_t, ze_device_handle_t *)                             \
    X(zeDeviceGetProperties, ze_device_handle_t, ze_device_properties_t *)                         \
    X(zeDeviceGetComputeProperties, ze_device_handle_t, ze_device_compute_properties_t *)          \
    X(zeDeviceGetModuleProperties, ze_device_handle_t, ze_device_module_properties_t *)            \
    X(zeDeviceGetMemoryProperties, ze_device_handle_t, uint32_t *,                                 \
      ze_device_memory_properties_t *)                                                             \
    X(zeDeviceGetMemoryAccessProperties, ze_device_handle_t,                                       \
      ze_device_memory_access_properties_t *)                                                      \
    X(zeDeviceGetCommandQueueGroupProperties, ze_device_handle_t, uint32_t *,                      \
      ze_command_queue_group_properties_t *)                                                       \
    X(zeDevicePciGetPropertiesExt, ze_device_handle_t, ze_pci_ext_properties_t *)                  \
    X(zeDeviceCanAccessPeer, ze_device_handle_t, ze_device_handle_t, ze_bool_t *)                  \
    X(zeDeviceGetStatus, ze_device_handle_t)                                                       \
    X(zeContextCreate, ze_driver_handle_t, const ze_context_desc_t *, ze_context_handle_t *)       \
    X(zeContextMakeMemoryResident, ze_context_handle_t, ze_device_handle_t, void *, size_t)        \
    X(zeCommandListCreateImmediate, ze_context_handle_t, ze_device_handle_t,                       \
      const ze_command_queue_desc_t *, ze_command_list_handle_t *)                                 \
    X(zeCommandListDestroy, ze_command_list_handle_t)                                              \
    X(zeCommandListHostSynchronize, ze_command_list_handle_t, uint64_t)                            \
    X(zeCommandListGetDeviceHandle, ze_command_list_handle_t, ze_device_handle_t *)                \
    X(zeCommandListGetContextHandle, ze_command_list_handle_t, ze_context_handle_t *)              \
    X(zeCommandListIsImmediate, ze_command_list_handle_t, ze_bool_t *)                             \
    X(zeCommandListAppendBarrier, ze_command_list_handle_t, ze_event_handle_t, uint32_t,           \
      ze_event_handle_t *)                                                                         \
    X(zeCommandListAppendWriteGlobalTimestamp, ze_command_list_handle_t, uint64_t *,               \
      ze_event_handle_t, uint32_t, ze_event_handle_t *)                                            \
    X(zeCommandListAppendMemoryCopy, ze_command_list_handle_t, void *, const void *, size_t,       \
      ze_event_handle_t, uint32_t, ze_event_handle_t *)                                            \
    X(zeCommandListAppendMemoryCopyRegion, ze_command_list_handle_t, void *,                       \
      const ze_copy_region_t *, uint32_t, uint32_t, const void *, const ze_copy_region_t *,        \
      uint32_t, uint32_t, ze_event_handle_t, uint32_t, ze_event_handle_t *)                        \
    X(zeCommandListAppendMemoryFill, ze_command_list_handle_t, void *, const void *, size_t,       \
      size_t, ze_event_handle_t, uint32_t, ze_event_handle_t *)                                    \
    X(zeCommandListAppendLaunchKernel, ze_command_list_handle_t, ze_kernel_handle_t,               \
      const ze_group_count_t *, ze_event_handle_t, uint32_t, ze_event_handle_t *)                  \
    X(zeCommandListAppendLaunchCooperativeKernel, ze_command_list_handle_t, ze_kernel_handle_t,    \
      const ze_group_count_t *, ze_event_handle_t, uint32_t, ze_event_handle_t *)                  \
    X(zeCommandListAppendLaunchKernelIndirect, ze_command_list_handle_t, ze_kernel_handle_t,       \
      const ze_group_count_t *, ze_event_handle_t, uint32_t, ze_event_handle_t *)                  \
    X(zeEventPoolCreate, ze_context_handle_t, const ze_event_pool_desc_t *, uint32_t,              \
      ze_device_handle_t *, ze_event_pool_handle_t *)                                              \
    X(zeEventPoolDestroy, ze_event_pool_handle_t)                                                  \
    X(zeEventCreate, ze_event_pool_handle_t, const ze_event_desc_t *, ze_event_handle_t *)         \
    X(zeEventDestroy, ze_event_handle_t)                                                           \
    X(zeEventHostSignal, ze_event_handle_t)                                                        \
    X(zeEventHostSynchronize, ze_event_handle_t, uint64_t)                                         \
    X(zeEventQueryStatus, ze_event_handle_t)                                                       \
    X(zeEventHostReset, ze_event_handle_t)                                                         \
    X(zeMemAllocDevice, ze_context_handle_t, const ze_device_mem_alloc_desc_t *, size_t, size_t,   \
      ze_device_handle_t, void **)                                                                 \
    X(zeMemAllocHost, ze_context_handle_t, const ze_host_mem_alloc_desc_t *, size_t, size_t,       \
      void **)                                                                                     \
    X(zeMemFree, ze_context_handle_t, void *)                                                      \
    X(zeMemGetAllocProperties, ze_context_handle_t, const void *,                                  \
      ze_memory_allocation_properties_t *, ze_device_handle_t *)                                   \
    X(zeModuleCreate, ze_context_handle_t, ze_device_handle_t, const ze_module_desc_t *,           \
      ze_module_handle_t *, ze_module_build_log_handle_t *)                                        \
    X(zeModuleDestroy, ze_module_handle_t)                                                         \
    X(zeModuleBuildLogGetString, ze_module_build_log_handle_t, size_t *, char *)                   \
    X(zeModuleBuildLogDestroy, ze_module_build_log_handle_t)                                       \
    X(zeModuleGetGlobalPointer, ze_module_handle_t, const char *, size_t *, void **)               \
    X(zeKernelCreate, ze_module_handle_t, const ze_kernel_desc_t *, ze_kernel_handle_t *)          \
    X(zeKernelDestroy, ze_kernel_handle_t)                                                         \
    X(zeKernelGetProperties, ze_kernel_handle_t, ze_kernel_properties_t *)                         \
    X(zeKernelSetGroupSize, ze_kernel_handle_t, uint32_t, uint32_t, uint32_t)                      \
    X(zeKernelSetArgumentValue, ze_kernel_handle_t, uint32_t, size_t, const void *)                \
    X(zeKernelSetIndirectAccess, ze_kernel_handle_t, ze_kernel_indirect_access_flags_t)            \
    X(zeKernelSuggestMaxCooperativeGroupCount, ze_kernel_handle_t, uint32_t *)

#define YK_ZE_OPTIONAL_FUNCTIONS(X)                                                                \
    X(zeInitDrivers, uint32_t *, ze_driver_handle_t *, ze_init_driver_type_desc_t *)               \
    X(zelLoaderTranslateHandle, zel_handle_type_t, void *, void **)

/* From Intel's driver itself, past the loader, whose headers do not declare them. */
#define YK_ZE_EXTENSION_FUNCTIONS(X)                                                               \
    X(zexDriverImportExternalPointer, ze_driver_handle_t, void *, size_t)                          \
    X(zexDriverReleaseImportedPointer, ze_driver_handle_t, void *)                                 \
    X(zexDriverGetHostPointerBaseAddress, ze_driver_handle_t, void *, void **)
/* clang-format on */

#endif
