/* Allocations, peers, copies and fills. Real drivers wait for the device when they free; these do
 * not, so that a free that comes too early is a violation and not merely slow. */
#include "drivers/cuda_like/runtime.h"

static result memory_allocate(sim_space space, size_t bytes, void **pointer)
{
    *pointer = NULL;
    if (bytes == 0)
        return IS_CUDA ? fail(INVALID_VALUE) : SUCCESS;
    sim_allocation *allocation = sim_allocate(face_context()->device, space, bytes);
    if (!allocation)
        return fail(OUT_OF_MEMORY);
    allocation->owner = face_context();
    *pointer = allocation->base;
    return SUCCESS;
}

static result allocate_address(sim_space space, size_t bytes, address *allocated)
{
    void *pointer;
    TRY(memory_allocate(space, bytes, &pointer));
    *allocated = (address)pointer;
    return SUCCESS;
}

static result release(void *pointer, sim_space space)
{
    sim_allocation *allocation = sim_locate(GPU, pointer);
    if (!pointer)
        return SUCCESS;
    SIM_REQUIRE(allocation && allocation->base == pointer &&
                    (allocation->space == SIM_MANAGED ? SIM_DEVICE : allocation->space) == space,
                "%p is not the start of a live allocation of this kind", pointer);
    TRY(check_health(allocation->device));
    sim_release(allocation);
    return SUCCESS;
}

CALL(cuMemAlloc, hipMalloc)(address *allocated, size_t bytes)
{
    ENTER(CONTEXT | UNSAFE);
    return allocate_address(SIM_DEVICE, bytes, allocated);
}

CALL(cuMemAllocManaged, hipMallocManaged)(address *allocated, size_t bytes, unsigned flags)
{
    ENTER(CONTEXT | UNSAFE);
    REFUSE_IF(flags != EITHER(CU_MEM_ATTACH_GLOBAL, hipMemAttachGlobal), INVALID_VALUE);
    return allocate_address(SIM_MANAGED, bytes, allocated);
}

CALL(cuMemFree, hipFree)(address freed)
{
    ENTER(STARTED | UNSAFE);
    return release((void *)freed, SIM_DEVICE);
}

CALL(cuMemHostAlloc, hipHostMalloc)(void **pointer, size_t bytes, unsigned flags)
{
    (void)flags;
    ENTER(CONTEXT | UNSAFE);
    return memory_allocate(SIM_PINNED, bytes, pointer);
}

CALL(cuMemFreeHost, hipHostFree)(void *pointer)
{
    ENTER(STARTED | UNSAFE);
    return release(pointer, SIM_PINNED);
}

CALL(cuMemHostRegister, hipHostRegister)(void *pointer, size_t bytes, unsigned flags)
{
    (void)flags;
    ENTER(CONTEXT | UNSAFE);
    const sim_allocation *known = sim_locate(GPU, pointer);
    REFUSE_IF(!pointer || !bytes || (known && known->space != SIM_REGISTERED), INVALID_VALUE);
    sim_allocation *registered = sim_register(face_context()->device, pointer, bytes);
    SIM_REQUIRE(registered || IS_CUDA, "HIP does not notice that %p overlaps another buffer",
                pointer);
    if (!registered)
        return fail(ERROR(HOST_MEMORY_ALREADY_REGISTERED, HostMemoryAlreadyRegistered));
    registered->owner = face_context();
    return SUCCESS;
}

CALL(cuMemHostUnregister, hipHostUnregister)(void *pointer)
{
    ENTER(CONTEXT | UNSAFE);
    const sim_allocation *known = sim_locate(GPU, pointer);
    /* HIP takes any address that it knows. */
    REFUSE_IF(!known || (IS_CUDA && (known->space != SIM_REGISTERED || known->base != pointer)),
              ERROR(HOST_MEMORY_NOT_REGISTERED, HostMemoryNotRegistered));
    return release(pointer, SIM_REGISTERED);
}

address device_address(const sim_allocation *allocation, address pointer)
{
    bool aliased = GPU->aliases && allocation->space == SIM_REGISTERED;
    return (address)((uintptr_t)pointer ^ (uintptr_t)aliased << 46);
}

CALL(cuMemGetInfo, hipMemGetInfo)(size_t *free_bytes, size_t *total_bytes)
{
    ENTER(CONTEXT);
    const sim_device *device = face_context()->device;
    *free_bytes = device->memory_bytes - device->used_bytes;
    *total_bytes = device->memory_bytes;
    return SUCCESS;
}

/* ---- Peers ---- */

static bool peer_possible(int device, int peer)
{
    return GPU->peers_possible && device != peer && !GPU->devices[device].model->integrated &&
           !GPU->devices[peer].model->integrated;
}

CALL(cuDeviceCanAccessPeer, hipDeviceCanAccessPeer)(int *possible, int device, int peer)
{
    ENTER(STARTED);
    TRY(check_device(device));
    TRY(check_device(peer));
    *possible = peer_possible(device, peer);
    return SUCCESS;
}

result peer_enable(int peer, unsigned flags)
{
    sim_device *device = face_context()->device;
    REFUSE_IF(flags, INVALID_VALUE);
    TRY(check_device(peer));
    REFUSE_IF(!peer_possible(device->index, peer), ERROR(PEER_ACCESS_UNSUPPORTED, InvalidDevice));
    REFUSE_IF(device->peers >> peer & 1,
              ERROR(PEER_ACCESS_ALREADY_ENABLED, PeerAccessAlreadyEnabled));
    device->peers |= 1U << peer;
    return SUCCESS;
}

/* ---- Copies and fills ---- */

static result check_rows(const void *start, size_t pitch, size_t row_bytes, size_t rows)
{
    const sim_allocation *allocation = sim_locate(GPU, start);
    REFUSE_IF(!start || !rows || (rows > 1 && (pitch < row_bytes || pitch > INT32_MAX)),
              INVALID_VALUE);
    REFUSE_IF(allocation && (rows - 1) * pitch + row_bytes >
                                (size_t)(allocation->base + allocation->bytes - (char *)start),
              INVALID_VALUE);
    return SUCCESS;
}

result copy_check(const sim_copy *copy)
{
    TRY(check_rows(copy->to, copy->to_pitch, copy->row_bytes, copy->rows));
    return check_rows(copy->from, copy->from_pitch, copy->row_bytes, copy->rows);
}

result copy_submit(stream_handle handle, sim_copy copy)
{
    stream *on;
    TRY(stream_use(handle, &on));
    if (!copy.row_bytes || !copy.rows)
        return SUCCESS;
    TRY(copy_check(&copy));
    copy.staged = !on->capture && !sim_locate(GPU, copy.from);
    TRY(stream_submit(on, &(work){COPY, .copy = copy}));
    const sim_device *device = on->context->device;
    if (!on->capture && !sim_locate(GPU, copy.to))
        sim_queue_await(on->queue, SIM_FOREVER);
    return check_health(device);
}

result fill_prepare(work *prepared, address to, size_t pitch, unsigned value, size_t element_bytes,
                    size_t width, size_t rows)
{
    sim_fill fill = {(void *)to, pitch, width * element_bytes, rows, element_bytes, {0}};
    if (element_bytes != 1 && element_bytes != 2 && element_bytes != 4)
        return fail(INVALID_VALUE);
    REFUSE_IF(!sim_locate(GPU, fill.to) || (uintptr_t)fill.to % element_bytes ||
                  (rows > 1 && pitch % element_bytes),
              INVALID_VALUE);
    TRY(check_rows(fill.to, pitch, fill.row_bytes, rows));
    memcpy(fill.pattern, &value, element_bytes);
    *prepared = (work){FILL, .fill = fill};
    return SUCCESS;
}

result fill_submit(stream_handle handle, address to, size_t pitch, unsigned value,
                   size_t element_bytes, size_t width, size_t rows)
{
    stream *on;
    work fill;
    TRY(stream_use(handle, &on));
    TRY(fill_prepare(&fill, to, pitch, value, element_bytes, width, rows));
    REFUSE_IF(!sim_reaches(on->context->device, sim_locate(GPU, (void *)to)), INVALID_VALUE);
    return stream_submit(on, &fill);
}

CALL(cuMemsetD8Async, hipMemsetD8Async)
(address to, unsigned char value, size_t count, stream_handle handle)
{
    ENTER(CONTEXT);
    return fill_submit(handle, to, 0, value, 1, count, 1);
}

CALL(cuMemsetD16Async, hipMemsetD16Async)
(address to, unsigned short value, size_t count, stream_handle handle)
{
    ENTER(CONTEXT);
    return fill_submit(handle, to, 0, value, 2, count, 1);
}

CALL(cuMemsetD32Async, hipMemsetD32Async)
(address to, EITHER(unsigned, int) value, size_t count, stream_handle handle)
{
    ENTER(CONTEXT);
    return fill_submit(handle, to, 0, (unsigned)value, 4, count, 1);
}
