#include "backends/cuda/parameters.h"

#include "backends/cuda_like/slots/memory.h"

static yoke_place locate(const void *pointer)
{
    gpu_enum questions[] = {yk_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, yk_CU_POINTER_ATTRIBUTE_IS_MANAGED,
                            yk_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, managed = 0;
    int device = 0;
    void *answers[] = {&type, &managed, &device};
    /* Unlike the singular form, this succeeds with zeros for an address that it does not know. */
    driver.pointer_attributes(YK_COUNT(questions), questions, answers, (gpu_address)pointer);
    if (managed)
        return (yoke_place){YOKE_SPACE_MANAGED, device < 0 ? 0 : device};
    if (type == GPU_MEMORY_DEVICE)
        return (yoke_place){YOKE_SPACE_DEVICE, device};
    return (yoke_place){type == GPU_MEMORY_HOST ? YOKE_SPACE_PINNED : YOKE_SPACE_ORDINARY, 0};
}

/* The driver has an address for it in the current context only if kernels there can reach it. For
 * registered memory that may be another address. */
GPU_HOT static bool reachable(int device, const void *pointer)
{
    (void)device;
    gpu_address address;
    gpu_result result = driver.pointer_attribute(&address, yk_CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                                 (gpu_address)pointer);
    return YK_LIKELY(result == GPU_SUCCESS) ? address == (gpu_address)pointer
                                            : result != GPU_INVALID_VALUE;
}

static yoke_status peer_enable(int device, int peer, yoke_failure *failure)
{
    (void)device;
    gpu_context context;
    YK_TRY(yk_cuda_context(peer, &context, failure));
    GPU_RELAX();
    return check_peer_enabled(driver.peer_enable(context, 0), failure);
}

static yoke_status copy_bytes(gpu_stream stream, void *to, const void *from, size_t bytes,
                              yoke_failure *failure)
{
    return GPU_CALL(copy, (gpu_address)to, (gpu_address)from, bytes, stream);
}

static yoke_status copy_rows(gpu_stream stream, const yoke_backend_copy *copy,
                             yoke_failure *failure)
{
    yk_CUDA_MEMCPY3D rows = yk_cuda_copy_of(copy);
    return GPU_CALL(copy_rows, &rows, stream);
}

/* The first value everywhere, then the second as a column that is one value wide. */
static yoke_status fill_in_turn(gpu_stream stream, char *to, size_t bytes, const uint32_t values[2],
                                yoke_failure *failure)
{
    YK_TRY(GPU_CALL(fill_32, (gpu_address)to, values[0], bytes / 4, stream));
    return GPU_CALL(fill_rows_32, (gpu_address)(to + 4), 8, values[1], 1, bytes / 8, stream);
}

yoke_memory_table yk_cuda_memory = {
    GPU_MEMORY_SLOTS,
    .host_register = host_register,
    .host_unregister = host_unregister,
    .copy_stages_ordinary_memory = true,
};
