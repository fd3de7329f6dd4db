#include <string.h>

#include "drivers/level_zero/face.h"

bool face_reaches(const sim_device *device, const void *address)
{
    const sim_allocation *allocation = sim_locate(GPU, address);
    return !allocation || sim_reaches(device, allocation);
}

static ze_result_t allocate(ze_context_handle_t context, sim_device *device, sim_space space,
                            const void *next, size_t bytes, void **pointer)
{
    const ze_relaxed_allocation_limits_exp_desc_t *limits =
        face_extension(next, ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
    bool relaxed = limits && limits->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
    OBJECT(SIM_CONTEXT, context);
    *pointer = NULL;
    if (bytes > (relaxed ? device->memory_bytes : PLAIN_ALLOCATION_BYTES))
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    sim_allocation *allocation = sim_allocate(device, space, bytes);
    if (!allocation)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    allocation->owner = context;
    *pointer = allocation->base;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeMemAllocDevice(ze_context_handle_t context,
                                         const ze_device_mem_alloc_desc_t *description,
                                         size_t bytes, size_t alignment, ze_device_handle_t device,
                                         void **pointer)
{
    ENTER();
    (void)alignment;
    return allocate(context, face_use_device(context, device), SIM_DEVICE, description->pNext,
                    bytes, pointer);
}

static ze_result_t face_zeMemAllocHost(ze_context_handle_t context,
                                       const ze_host_mem_alloc_desc_t *description, size_t bytes,
                                       size_t alignment, void **pointer)
{
    ENTER();
    (void)alignment;
    return allocate(context, GPU->devices, SIM_PINNED, description->pNext, bytes, pointer);
}

static ze_result_t face_zeMemAllocShared(ze_context_handle_t context,
                                         const ze_device_mem_alloc_desc_t *on_device,
                                         const ze_host_mem_alloc_desc_t *on_host, size_t bytes,
                                         size_t alignment, ze_device_handle_t device,
                                         void **pointer)
{
    ENTER();
    (void)on_host, (void)alignment;
    return allocate(context, face_use_device(context, device), SIM_MANAGED, on_device->pNext, bytes,
                    pointer);
}

static ze_result_t face_zeMemFree(ze_context_handle_t context, void *pointer)
{
    ENTER();
    sim_allocation *allocation = sim_locate(GPU, pointer);
    SIM_REQUIRE(allocation && allocation->base == pointer && allocation->owner == context,
                "%p is no allocation of this context", pointer);
    sim_release(allocation);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeMemGetAllocProperties(ze_context_handle_t context, const void *pointer,
                                                ze_memory_allocation_properties_t *properties,
                                                ze_device_handle_t *device)
{
    ENTER();
    static const ze_memory_type_t types[] = {[SIM_DEVICE] = ZE_MEMORY_TYPE_DEVICE,
                                             [SIM_PINNED] = ZE_MEMORY_TYPE_HOST,
                                             [SIM_REGISTERED] = ZE_MEMORY_TYPE_UNKNOWN,
                                             [SIM_MANAGED] = ZE_MEMORY_TYPE_SHARED};
    const sim_allocation *allocation = sim_locate(GPU, pointer);
    OBJECT(SIM_CONTEXT, context);
    properties->type = allocation ? types[allocation->space] : ZE_MEMORY_TYPE_UNKNOWN;
    if (properties->type == ZE_MEMORY_TYPE_UNKNOWN || !allocation)
        return ZE_RESULT_SUCCESS;
    properties->id = allocation->id;
    if (device)
        *device = allocation->space == SIM_PINNED ? NULL : (ze_device_handle_t)allocation->device;
    return ZE_RESULT_SUCCESS;
}

TABLE(Mem, mem)
{
    SLOT(Mem, AllocDevice);
    SLOT(Mem, AllocHost);
    SLOT(Mem, AllocShared);
    SLOT(Mem, Free);
    SLOT(Mem, GetAllocProperties);
}

static sim_allocation *imported(ze_driver_handle_t driver, const void *pointer)
{
    face_check_driver(driver);
    sim_allocation *allocation = sim_locate(GPU, pointer);
    return allocation && allocation->space == SIM_REGISTERED ? allocation : NULL;
}

static ze_result_t face_zexDriverImportExternalPointer(ze_driver_handle_t driver, void *pointer,
                                                       size_t bytes)
{
    ENTER();
    const sim_allocation *known = imported(driver, pointer);
    if (known && (char *)pointer + bytes <= known->base + known->bytes)
        return ZE_RESULT_SUCCESS;
    return sim_register(GPU->devices, pointer, bytes) ? ZE_RESULT_SUCCESS
                                                      : ZE_RESULT_ERROR_OVERLAPPING_REGIONS;
}

static ze_result_t face_zexDriverReleaseImportedPointer(ze_driver_handle_t driver, void *pointer)
{
    ENTER();
    sim_allocation *allocation = imported(driver, pointer);
    if (!allocation)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    sim_release(allocation);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zexDriverGetHostPointerBaseAddress(ze_driver_handle_t driver, void *pointer,
                                                           void **base)
{
    ENTER();
    const sim_allocation *allocation = imported(driver, pointer);
    if (allocation && base)
        *base = allocation->base;
    return allocation ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

void *face_memory_extension(const char *name)
{
#define OFFER(function)                                                                            \
    if (strcmp(name, #function) == 0)                                                              \
    return __extension__(void *) face_##function
    OFFER(zexDriverImportExternalPointer);
    OFFER(zexDriverReleaseImportedPointer);
    OFFER(zexDriverGetHostPointerBaseAddress);
    return NULL;
}
