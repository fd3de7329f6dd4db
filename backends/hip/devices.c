/* Devices, with their streams and events. */
#include <stdio.h>

#include "backends/hip/driver.h"
#include "backends/hip/image.h"

#include "backends/cuda_like/slots/events.h"
#include "backends/cuda_like/slots/streams.h"

GPU_HOT static yoke_status device_get(int *device, yoke_failure *failure)
{
    return GPU_CALL(device_get, device);
}

GPU_HOT static yoke_status device_exchange(int device, yoke_binding *binding, yoke_failure *failure)
{
    int found = 0;
    YK_TRY(GPU_CALL(device_get, &found));
    binding->found = (void *)(intptr_t)found;
    binding->switched = found != device;
    return binding->switched ? GPU_CALL(device_set, device) : YOKE_OK;
}

GPU_HOT static void device_restore(void *found)
{
    int current = -1;
    gpu_succeeded(driver.device_get(&current));
    if (YK_UNLIKELY(current != (intptr_t)found))
        gpu_succeeded(driver.device_set((int)(intptr_t)found));
}

static yoke_status device_native(int device, void **native_device, void **native_context,
                                 yoke_failure *failure)
{
    (void)failure;
    if (native_device)
        *native_device = (void *)(intptr_t)device;
    if (native_context)
        *native_context = NULL;
    return YOKE_OK;
}

static yoke_status check_stream_owner(int device, gpu_stream native, yoke_failure *failure)
{
    int owner = -1;
    yoke_status status = GPU_CALL(stream_device, native, &owner);
    if (status != YOKE_OK)
        return status == YOKE_ERROR_DRIVER ? YOKE_ERROR_INVALID_ARGUMENT : status;
    if (owner == device)
        return YOKE_OK;
    return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                            "stream %p belongs to device %d, not to device %d", (void *)native,
                            owner, device);
}

static yoke_dim dim_of(const int axes[3])
{
    return (yoke_dim){(uint64_t)axes[0], (uint64_t)axes[1], (uint64_t)axes[2]};
}

static yoke_status device_describe(int device, yoke_device_properties *properties,
                                   yoke_failure *failure)
{
    yk_hipDeviceProp_tR0600 hip = {0};
    YK_TRY(GPU_CALL(device_properties, &hip, device));
    *properties = (yoke_device_properties){
        .vendor = YOKE_VENDOR_AMD,
        /* The runtime's own major and minor make a gfx90a look like an H100. */
        .capability = yk_hip_capability(hip.gcnArchName),
        .features = YOKE_FEATURE_FP16 | YOKE_FEATURE_FP64 | YOKE_FEATURE_ATOMICS_64 |
                    YOKE_FEATURE_HARDWARE_BARRIERS |
                    (hip.integrated ? YOKE_FEATURE_INTEGRATED : 0) |
                    (hip.pageableMemoryAccess ? YOKE_FEATURE_PAGEABLE_ACCESS : 0) |
                    (hip.cooperativeLaunch ? YOKE_FEATURE_COOPERATIVE : 0),
        .memory_bytes = hip.totalGlobalMem,
        .max_allocation_bytes = hip.totalGlobalMem,
        .compute_units = (uint64_t)hip.multiProcessorCount,
        .max_unit_threads = (uint64_t)hip.maxThreadsPerMultiProcessor,
        .min_sub_group = (uint64_t)hip.warpSize,
        .max_sub_group = (uint64_t)hip.warpSize,
        .load_bytes = 16,
        .max_grid = dim_of(hip.maxGridSize),
        .max_block = dim_of(hip.maxThreadsDim),
        .max_block_threads = (uint64_t)hip.maxThreadsPerBlock,
        .max_axis_threads = UINT32_MAX, /* a dispatch packet counts threads, in 32 bits */
        .max_shared_bytes = hip.sharedMemPerBlock,
        .max_argument_bytes = 4096,
    };
    snprintf(properties->name, sizeof properties->name, "%.255s", hip.name);
    snprintf(properties->target, sizeof properties->target, "%.63s", hip.gcnArchName);
    snprintf(properties->architecture, sizeof properties->architecture, "%.*s",
             (int)strcspn(properties->target, ":"), properties->target);
    snprintf(properties->pci_address, sizeof properties->pci_address, "%04x:%02x:%02x.0",
             (uint16_t)hip.pciDomainID, (uint8_t)hip.pciBusID, (uint8_t)hip.pciDeviceID);
    memcpy(properties->uuid, hip.uuid.bytes, sizeof properties->uuid);
    return YOKE_OK;
}

yoke_guard_table yk_hip_guard = {GPU_GUARD_SLOTS};
const yoke_event_table yk_hip_event = {GPU_EVENT_SLOTS};
