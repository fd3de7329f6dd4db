#include <pthread.h>

#include "runtime.h"

/* The driver cannot be asked who owns memory: it shares mappings between contexts of one card. */
typedef struct allocation {
    CUdeviceptr start, end;
    int device;
    struct allocation *next;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;

/* Under the lock. The link holds NULL if no allocation has the address. */
static allocation **link_to(const void *pointer)
{
    allocation **link = &allocations;
    while (*link && ((CUdeviceptr)pointer < (*link)->start || (CUdeviceptr)pointer >= (*link)->end))
        link = &(*link)->next;
    return link;
}

static int owner_of(const void *pointer)
{
    pthread_mutex_lock(&lock);
    const allocation *found = *link_to(pointer);
    int device = found ? found->device : 0;
    pthread_mutex_unlock(&lock);
    return device;
}

hipError_t hipMalloc(void **pointer, size_t bytes)
{
    CUdeviceptr start = 0;
    CUresult result = enter();
    result = result ? result : cu.allocate(&start, bytes);
    *pointer = (void *)start;
    if (result == CUDA_SUCCESS) {
        allocation *made = checked(malloc(sizeof *made));
        pthread_mutex_lock(&lock);
        *made =
            (allocation){start, start + bytes, device_of_context(current_context()), allocations};
        allocations = made;
        pthread_mutex_unlock(&lock);
    }
    return answer(result);
}

hipError_t hipFree(void *pointer)
{
    pthread_mutex_lock(&lock);
    allocation **link = link_to(pointer), *freed = *link;
    if (freed)
        *link = freed->next;
    pthread_mutex_unlock(&lock);
    free(freed);
    FORWARD(release((CUdeviceptr)pointer));
}

hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned flags)
{
    FORWARD(host_allocate(pointer, bytes, flags));
}

hipError_t hipHostFree(void *pointer)
{
    FORWARD(host_release(pointer));
}

hipError_t hipHostRegister(void *pointer, size_t bytes, unsigned flags)
{
    FORWARD(host_register(pointer, bytes, flags));
}

hipError_t hipHostUnregister(void *pointer)
{
    FORWARD(host_unregister(pointer));
}

hipError_t hipMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    FORWARD(available(free_bytes, total_bytes));
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    CUpointer_attribute questions[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, managed = 0;
    CUresult result =
        cu.pointer_attributes(2, questions, (void *[]){&type, &managed}, (CUdeviceptr)pointer);
    *attributes = (hipPointerAttribute_t){
        .type = managed ? hipMemoryTypeManaged : (hipMemoryType)type,
        .device = owner_of(pointer),
        .devicePointer = type ? (void *)pointer : NULL,
        .isManaged = (int)managed,
    };
    return answer(result);
}

hipError_t hipDeviceCanAccessPeer(int *possible, int device, int peer)
{
    *possible = 0;
    return answer(device < device_count() && peer < device_count() ? 0 : CUDA_ERROR_INVALID_DEVICE);
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    (void)peer, (void)flags;
    return answer(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
}

hipError_t hipDeviceDisablePeerAccess(int peer)
{
    (void)peer;
    return answer(CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}

/* Unified addresses tell the driver the direction. */
hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream)
{
    (void)kind;
    FORWARD(copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, (CUstream)stream));
}

static CUmemorytype type_of(const void *pointer)
{
    hipPointerAttribute_t attributes;
    return hipPointerGetAttributes(&attributes, pointer) == hipSuccess && attributes.devicePointer
               ? CU_MEMORYTYPE_UNIFIED
               : CU_MEMORYTYPE_HOST;
}

static CUDA_MEMCPY3D rows_of(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                             size_t width, size_t height)
{
    CUDA_MEMCPY3D rows = {.WidthInBytes = width, .Height = height, .Depth = 1};
    rows.dstMemoryType = type_of(to);
    rows.dstDevice = (CUdeviceptr)(rows.dstHost = to);
    rows.dstPitch = to_pitch;
    rows.srcMemoryType = type_of(from);
    rows.srcDevice = (CUdeviceptr)(rows.srcHost = from);
    rows.srcPitch = from_pitch;
    rows.srcHeight = rows.dstHeight = height;
    return rows;
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    (void)kind;
    CUDA_MEMCPY3D rows = rows_of(to, to_pitch, from, from_pitch, width, height);
    FORWARD(copy_rows(&rows, (CUstream)stream));
}

hipError_t hipGraphAddMemcpyNode1D(hipGraphNode_t *node, hipGraph_t graph,
                                   const hipGraphNode_t *after, size_t count, void *to,
                                   const void *from, size_t bytes, hipMemcpyKind kind)
{
    (void)kind;
    CUDA_MEMCPY3D row = rows_of(to, bytes, from, bytes, bytes, 1);
    FORWARD(graph_add_copy((CUgraphNode *)node, (CUgraph)graph, (const CUgraphNode *)after, count,
                           &row, current_context()));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count,
                            hipStream_t stream)
{
    FORWARD(fill_8((CUdeviceptr)to, value, count, (CUstream)stream));
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count,
                             hipStream_t stream)
{
    FORWARD(fill_16((CUdeviceptr)to, value, count, (CUstream)stream));
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream)
{
    FORWARD(fill_32((CUdeviceptr)to, (unsigned)value, count, (CUstream)stream));
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t *node, hipGraph_t graph,
                                 const hipGraphNode_t *after, size_t count,
                                 const hipMemsetParams *fill)
{
    CUDA_MEMSET_NODE_PARAMS same = {(CUdeviceptr)fill->dst, fill->pitch, fill->value,
                                    fill->elementSize,      fill->width, fill->height};
    FORWARD(graph_add_fill((CUgraphNode *)node, (CUgraph)graph, (const CUgraphNode *)after, count,
                           &same, current_context()));
}
