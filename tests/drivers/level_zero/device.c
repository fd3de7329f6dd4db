/* The driver, its devices and contexts. */
#include <stdio.h>
#include <string.h>

#include "drivers/level_zero/face.h"

static char the_driver;

void face_check_driver(ze_driver_handle_t driver)
{
    SIM_REQUIRE((char *)driver == &the_driver, "%p is not the driver", (void *)driver);
}

sim_device *face_device(ze_device_handle_t handle)
{
    for (int i = 0; i < GPU->device_count; i++)
        if ((sim_device *)handle == &GPU->devices[i])
            return &GPU->devices[i];
    sim_violation("%p is no device", (void *)handle);
}

sim_device *face_use_device(ze_context_handle_t context, ze_device_handle_t handle)
{
    uint32_t *used = OBJECT(SIM_CONTEXT, context);
    sim_device *device = face_device(handle);
    SIM_REQUIRE(!device->model->npu, "the NPU is taken for a GPU");
    device->contexts += !(*used >> device->index & 1);
    *used |= 1U << device->index;
    return device;
}

void *face_extension(const void *next, ze_structure_type_t type)
{
    const ze_base_desc_t *each = next;
    while (each && each->stype != type)
        each = each->pNext;
    return (void *)each;
}

/* How Level Zero returns a list: the number of items to fill in. */
static uint32_t to_list(uint32_t *count, const void *items, uint32_t available)
{
    bool asks_for_count = !*count || !items;
    if (asks_for_count || *count > available)
        *count = available;
    return asks_for_count ? 0 : *count;
}

static ze_result_t start(void)
{
    for (int i = 0; i < GPU->device_count; i++)
        for (int peer = 0; peer < GPU->device_count; peer++)
            if (GPU->peers_possible && GPU->devices[i].model == GPU->devices[peer].model)
                GPU->devices[i].peers |= 1U << peer;
    return GPU->device_count ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t list_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
    if (to_list(count, drivers, GPU->device_count > 0))
        drivers[0] = (ze_driver_handle_t)&the_driver;
    return start();
}

static ze_result_t face_zeInit(ze_init_flags_t flags)
{
    ENTER();
    (void)flags;
    return start();
}

static ze_result_t face_zeInitDrivers(uint32_t *count, ze_driver_handle_t *drivers,
                                      ze_init_driver_type_desc_t *wanted)
{
    ENTER();
    (void)wanted;
    return list_drivers(count, drivers);
}

TABLE(Global, global)
{
    SLOT(, Init);
    SLOT(, InitDrivers);
}

static ze_result_t face_zeDriverGet(uint32_t *count, ze_driver_handle_t *drivers)
{
    ENTER();
    return list_drivers(count, drivers);
}

static ze_result_t face_zeDriverGetApiVersion(ze_driver_handle_t driver, ze_api_version_t *version)
{
    ENTER();
    face_check_driver(driver);
    *version = ZE_API_VERSION_1_6; /* Intel's understates it too */
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDriverGetProperties(ze_driver_handle_t driver,
                                              ze_driver_properties_t *properties)
{
    ENTER();
    face_check_driver(driver);
    memset(&properties->uuid, 1, sizeof properties->uuid);
    properties->driverVersion = 0x01030000 + (uint32_t)BUILD_NUMBER;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDriverGetExtensionProperties(ze_driver_handle_t driver, uint32_t *count,
                                                       ze_driver_extension_properties_t *listed)
{
    ENTER();
    face_check_driver(driver);
    if (to_list(count, listed, 1))
        *listed = (ze_driver_extension_properties_t){ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME,
                                                     ZE_RELAXED_ALLOCATION_LIMITS_EXP_VERSION_1_0};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDriverGetExtensionFunctionAddress(ze_driver_handle_t driver,
                                                            const char *name, void **address)
{
    ENTER();
    face_check_driver(driver);
    *address = sim_lacks(GPU, name) ? NULL : face_memory_extension(name);
    return *address ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

TABLE(Driver, driver)
{
    SLOT(Driver, Get);
    SLOT(Driver, GetApiVersion);
    SLOT(Driver, GetProperties);
    SLOT(Driver, GetExtensionProperties);
    SLOT(Driver, GetExtensionFunctionAddress);
}

static ze_result_t face_zeDeviceGet(ze_driver_handle_t driver, uint32_t *count,
                                    ze_device_handle_t *devices)
{
    ENTER();
    face_check_driver(driver);
    face_settle_at_exit();
    for (uint32_t i = to_list(count, devices, (uint32_t)GPU->device_count); i--;)
        devices[i] = (ze_device_handle_t)&GPU->devices[i];
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceGetProperties(ze_device_handle_t handle,
                                              ze_device_properties_t *properties)
{
    ENTER();
    const sim_device *device = face_device(handle);
    const sim_model *model = device->model;
    bool in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *properties = (ze_device_properties_t){
        .stype = properties->stype,
        .pNext = properties->pNext,
        .type = model->npu ? ZE_DEVICE_TYPE_VPU : ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = model->pci_id,
        .flags = model->integrated ? ZE_DEVICE_PROPERTY_FLAG_INTEGRATED : 0,
        .maxMemAllocSize = PLAIN_ALLOCATION_BYTES,
        .numThreadsPerEU = model->unit_threads / model->max_sub_group / 8,
        .physicalEUSimdWidth = model->min_sub_group,
        .numEUsPerSubslice = 8,
        .numSubslicesPerSlice = model->compute_units / 2,
        .numSlices = 2,
        .timerResolution = in_hertz ? TIMER_HERTZ : 1000000000 / TIMER_HERTZ,
        .timestampValidBits = TIMER_BITS,
        .kernelTimestampValidBits = 32,
        .uuid = {{0x86, 0x80, (uint8_t)device->index}}};
    snprintf(properties->name, sizeof properties->name, "%s", model->name);
    ze_device_ip_version_ext_t *ip =
        face_extension(properties->pNext, ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT);
    if (ip)
        ip->ipVersion = model->major << 22 | model->minor << 14 | model->step;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceGetComputeProperties(ze_device_handle_t device,
                                                     ze_device_compute_properties_t *properties)
{
    ENTER();
    const sim_model *model = face_device(device)->model;
    properties->maxTotalGroupSize = model->max_block_threads;
    properties->maxGroupSizeX = model->max_block[0];
    properties->maxGroupSizeY = model->max_block[1];
    properties->maxGroupSizeZ = model->max_block[2];
    properties->maxGroupCountX = model->max_grid[0];
    properties->maxGroupCountY = model->max_grid[1];
    properties->maxGroupCountZ = model->max_grid[2];
    properties->maxSharedLocalMemory = model->max_shared_bytes;
    properties->numSubGroupSizes = 0;
    for (uint32_t size = model->min_sub_group; size && size <= model->max_sub_group; size *= 2)
        properties->subGroupSizes[properties->numSubGroupSizes++] = size;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceGetModuleProperties(ze_device_handle_t device,
                                                    ze_device_module_properties_t *properties)
{
    ENTER();
    const sim_model *model = face_device(device)->model;
    properties->spirvVersionSupported = ZE_MAKE_VERSION(1, 3);
    properties->flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS |
                        (model->fp64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0);
    properties->maxArgumentsSize = model->max_argument_bytes;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceGetMemoryProperties(ze_device_handle_t device, uint32_t *count,
                                                    ze_device_memory_properties_t *memories)
{
    ENTER();
    if (to_list(count, memories, 1))
        memories->totalSize = face_device(device)->memory_bytes;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t
face_zeDeviceGetMemoryAccessProperties(ze_device_handle_t device,
                                       ze_device_memory_access_properties_t *properties)
{
    ENTER();
    face_device(device);
    properties->hostAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    properties->deviceAllocCapabilities = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    properties->sharedSystemAllocCapabilities = 0;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t
face_zeDeviceGetCommandQueueGroupProperties(ze_device_handle_t device, uint32_t *count,
                                            ze_command_queue_group_properties_t *groups)
{
    ENTER();
    for (uint32_t i = to_list(count, groups, COMPUTE_GROUP + 1); i--;) {
        groups[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        if (i == COMPUTE_GROUP)
            groups[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        if (i == COMPUTE_GROUP && !face_device(device)->model->integrated)
            groups[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
        groups[i].maxMemoryFillPatternSize = 128;
        groups[i].numQueues = COMPUTE_QUEUES;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDevicePciGetPropertiesExt(ze_device_handle_t device,
                                                    ze_pci_ext_properties_t *properties)
{
    ENTER();
    properties->address =
        (ze_pci_address_ext_t){.bus = 0x3a + (uint32_t)face_device(device)->index};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceCanAccessPeer(ze_device_handle_t device, ze_device_handle_t peer,
                                              ze_bool_t *possible)
{
    ENTER();
    *possible = device == peer || face_device(device)->peers >> face_device(peer)->index & 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeDeviceGetStatus(ze_device_handle_t device)
{
    ENTER();
    return face_device(device)->faulted ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

TABLE(Device, device)
{
    SLOT(Device, Get);
    SLOT(Device, GetProperties);
    SLOT(Device, GetComputeProperties);
    SLOT(Device, GetModuleProperties);
    SLOT(Device, GetMemoryProperties);
    SLOT(Device, GetMemoryAccessProperties);
    SLOT(Device, GetCommandQueueGroupProperties);
    SLOT(Device, PciGetPropertiesExt);
    SLOT(Device, CanAccessPeer);
    SLOT(Device, GetStatus);
}

static ze_result_t face_zeContextCreate(ze_driver_handle_t driver,
                                        const ze_context_desc_t *description,
                                        ze_context_handle_t *context)
{
    ENTER();
    (void)description;
    face_check_driver(driver);
    *context = sim_handle_open(GPU, SIM_CONTEXT, sim_new(sizeof(uint32_t)));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeContextMakeMemoryResident(ze_context_handle_t context,
                                                    ze_device_handle_t device, void *pointer,
                                                    size_t bytes)
{
    ENTER();
    const sim_allocation *allocation = sim_locate(GPU, pointer);
    bool fits = allocation && (char *)pointer + bytes <= allocation->base + allocation->bytes;
    return fits && face_reaches(face_use_device(context, device), pointer)
               ? ZE_RESULT_SUCCESS
               : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

TABLE(Context, context)
{
    SLOT(Context, Create);
    SLOT(Context, MakeMemoryResident);
}
