/* What the driver says of a device, in yoke's terms. */
#include <stdio.h>
#include <string.h>

#include "backends/level_zero/driver.h"

#define INTEL_PCI_ID 0x8086
#define MAX_LISTED 16 /* memories, and queue groups */

/* The names that Intel's compiler has for each range of IP versions. */
static const char *architecture_of(uint32_t major, uint32_t minor)
{
    static const struct {
        uint8_t major, first_minor, last_minor;
        char name[5];
    } known[] = {
        {12, 0, 0, "tgl"},   {12, 1, 1, "rkl"},   {12, 2, 4, "adl"},   {12, 10, 10, "dg1"},
        {12, 55, 57, "dg2"}, {12, 60, 61, "pvc"}, {12, 70, 71, "mtl"}, {12, 74, 74, "arl"},
        {20, 1, 2, "bmg"},   {20, 4, 4, "lnl"},   {30, 0, 1, "ptl"},
    };
    for (size_t i = 0; i < YK_COUNT(known); i++)
        if (major == known[i].major && minor >= known[i].first_minor &&
            minor <= known[i].last_minor)
            return known[i].name;
    return "unknown";
}

static yoke_status read_identity(yk_ze_device *device, yoke_failure *failure)
{
    ze_device_ip_version_ext_t ip = {.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    /* With this structure type the timer's resolution is in ticks a second. */
    ze_device_properties_t core = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2, .pNext = &ip};
    YK_TRY(YK_ZE(zeDeviceGetProperties, device->handle, &core));

    yoke_device_properties *properties = &device->properties;
    uint32_t major = ip.ipVersion >> 22, minor = ip.ipVersion >> 14 & 0xff;
    snprintf(properties->name, sizeof properties->name, "%.255s", core.name);
    snprintf(properties->architecture, sizeof properties->architecture, "%s",
             architecture_of(major, minor));
    snprintf(properties->target, sizeof properties->target, "spirv");
    memcpy(properties->uuid, core.uuid.id, sizeof properties->uuid);
    properties->vendor = core.vendorId == INTEL_PCI_ID ? YOKE_VENDOR_INTEL : YOKE_VENDOR_OTHER;
    properties->capability = YOKE_CAPABILITY(major, minor, ip.ipVersion & 0x3f);
    if (core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED)
        properties->features |= YOKE_FEATURE_INTEGRATED;

    /* A block runs on one sub-slice, and each of its sub-groups on one hardware thread. */
    properties->compute_units = (uint64_t)core.numSlices * core.numSubslicesPerSlice;
    device->unit_sub_groups = core.numEUsPerSubslice * core.numThreadsPerEU;
    device->plain_allocation_bytes = core.maxMemAllocSize;
    device->timer_hertz = core.timerResolution;
    device->timer_mask =
        core.timestampValidBits < 64 ? (UINT64_C(1) << core.timestampValidBits) - 1 : UINT64_MAX;

    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    if (!yk_ze.zeDevicePciGetPropertiesExt(device->handle, &pci))
        snprintf(properties->pci_address, sizeof properties->pci_address, "%04x:%02x:%02x.%x",
                 pci.address.domain & 0xffff, pci.address.bus & 0xff, pci.address.device & 0xff,
                 pci.address.function & 0xf);
    return YOKE_OK;
}

static yoke_status read_launch_limits(yk_ze_device *device, yoke_failure *failure)
{
    ze_device_compute_properties_t compute = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ze_device_module_properties_t module = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    YK_TRY(YK_ZE(zeDeviceGetComputeProperties, device->handle, &compute));
    YK_TRY(YK_ZE(zeDeviceGetModuleProperties, device->handle, &module));

    yoke_device_properties *properties = &device->properties;
    properties->max_grid =
        (yoke_dim){compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ};
    properties->max_block =
        (yoke_dim){compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ};
    properties->max_block_threads = compute.maxTotalGroupSize;
    properties->max_axis_threads = UINT32_MAX; /* kernels get their global size in 32 bits */
    properties->max_shared_bytes = compute.maxSharedLocalMemory;
    properties->max_argument_bytes = module.maxArgumentsSize;
    properties->load_bytes = 16;

    properties->min_sub_group = properties->max_sub_group = 1;
    for (size_t i = 0; i < compute.numSubGroupSizes && i < YK_COUNT(compute.subGroupSizes); i++) {
        if (i == 0 || compute.subGroupSizes[i] < properties->min_sub_group)
            properties->min_sub_group = compute.subGroupSizes[i];
        if (compute.subGroupSizes[i] > properties->max_sub_group)
            properties->max_sub_group = compute.subGroupSizes[i];
    }
    properties->max_unit_threads = device->unit_sub_groups * properties->max_sub_group;

    properties->features |= YOKE_FEATURE_DEVICE_GRID;
    if (module.flags & ZE_DEVICE_MODULE_FLAG_FP16)
        properties->features |= YOKE_FEATURE_FP16;
    if (module.flags & ZE_DEVICE_MODULE_FLAG_FP64)
        properties->features |= YOKE_FEATURE_FP64;
    if (module.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS)
        properties->features |= YOKE_FEATURE_ATOMICS_64;
    return YOKE_OK;
}

static yoke_status read_memory(yk_ze_device *device, yoke_failure *failure)
{
    ze_device_memory_access_properties_t access = {
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
    ze_device_memory_properties_t memories[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    for (uint32_t i = 0; i < count; i++)
        memories[i] =
            (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    YK_TRY(YK_ZE(zeDeviceGetMemoryProperties, device->handle, &count, memories));
    YK_TRY(YK_ZE(zeDeviceGetMemoryAccessProperties, device->handle, &access));

    /* Allocations name the first memory. */
    yoke_device_properties *properties = &device->properties;
    properties->memory_bytes = count ? memories[0].totalSize : device->plain_allocation_bytes;
    properties->max_allocation_bytes = properties->memory_bytes;
    if (access.sharedSystemAllocCapabilities & ZE_MEMORY_ACCESS_CAP_FLAG_RW)
        properties->features |= YOKE_FEATURE_PAGEABLE_ACCESS;
    return YOKE_OK;
}

static yoke_status find_compute_queues(yk_ze_device *device, yoke_failure *failure)
{
    ze_command_queue_group_properties_t groups[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    for (uint32_t i = 0; i < count; i++)
        groups[i] = (ze_command_queue_group_properties_t){
            .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    YK_TRY(YK_ZE(zeDeviceGetCommandQueueGroupProperties, device->handle, &count, groups));

    for (uint32_t i = 0; i < count; i++) {
        if (!(groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) ||
            !groups[i].numQueues)
            continue;
        device->queue_group = i;
        device->queue_count = groups[i].numQueues;
        if (groups[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS)
            device->properties.features |= YOKE_FEATURE_COOPERATIVE;
        return YOKE_OK;
    }
    return YK_ZE_REFUSE(YOKE_ERROR_NO_ACCELERATOR,
                        "%s has no queue that runs kernels; hide it with ZE_AFFINITY_MASK",
                        device->properties.name);
}

yoke_status yk_ze_device_read(yk_ze_device *device, yoke_failure *failure)
{
    YK_TRY(read_identity(device, failure));
    YK_TRY(read_launch_limits(device, failure));
    YK_TRY(read_memory(device, failure));
    return find_compute_queues(device, failure);
}
