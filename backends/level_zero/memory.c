#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include <yoke/memory.h>

#include "backends/level_zero/stream.h"
#include "backends/level_zero/tables.h"

/* A kernel finds a peer's memory through a pointer inside a struct only if that allocation has been
 * made resident on the kernel's device. So each device's allocations are listed. */
typedef struct allocation {
    void *base;
    size_t bytes;
} allocation;

static struct owner {
    void *allocations;       /* a tsearch tree */
    _Atomic uint64_t guests; /* a bit for each device that has been given access */
} owners[YOKE_MAX_DEVICES];
static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_bases(const void *a, const void *b)
{
    uintptr_t first = (uintptr_t)((const allocation *)a)->base;
    uintptr_t second = (uintptr_t)((const allocation *)b)->base;
    return (first > second) - (first < second);
}

static yoke_status make_resident(int device, const allocation *memory, yoke_failure *failure)
{
    return YK_ZE(zeContextMakeMemoryResident, yk_ze.context, yk_ze.devices[device].handle,
                 memory->base, memory->bytes);
}

/* The driver commits memory lazily: it is residency that finds a device full. */
static yoke_status list_and_commit(int device, allocation memory, yoke_failure *failure)
{
    allocation *entry = malloc(sizeof *entry);
    if (!entry)
        return YK_ZE_NO_HOST_MEMORY();
    *entry = memory;
    pthread_mutex_lock(&owners_lock);
    bool listed = tsearch(entry, &owners[device].allocations, compare_bases);
    uint64_t users = owners[device].guests | UINT64_C(1) << device;
    pthread_mutex_unlock(&owners_lock);
    if (!listed) {
        free(entry);
        return YK_ZE_NO_HOST_MEMORY();
    }
    for (; users; users &= users - 1)
        YK_TRY(make_resident(__builtin_ctzll(users), &memory, failure));
    return YOKE_OK;
}

static void release(int device, yoke_space space, void *pointer)
{
    if (space == YOKE_SPACE_DEVICE) {
        const allocation key = {.base = pointer};
        pthread_mutex_lock(&owners_lock);
        allocation **node = tfind(&key, &owners[device].allocations, compare_bases);
        allocation *entry = node ? *node : NULL;
        tdelete(&key, &owners[device].allocations, compare_bases);
        pthread_mutex_unlock(&owners_lock);
        free(entry);
    }
    yk_ze.zeMemFree(yk_ze.context, pointer);
}

static yoke_status allocate(int device, yoke_space space, size_t bytes, void **pointer,
                            yoke_failure *failure)
{
    /* Modules are built to match: see BUILD_FLAGS. */
    static const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
        .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    const yk_ze_device *owner = &yk_ze.devices[device];
    bool pinned = space == YOKE_SPACE_PINNED;
    /* The limit for pinned memory is that of a device of the driver's choosing. */
    const void *limits = pinned || bytes > owner->plain_allocation_bytes ? &relaxed : NULL;
    const ze_host_mem_alloc_desc_t on_host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, limits, 0};
    const ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, limits,
                                                  0, 0};
    YK_TRY(yk_ze_need_context(failure));

    yoke_status status =
        pinned ? YK_ZE(zeMemAllocHost, yk_ze.context, &on_host, bytes, YOKE_ALIGNMENT, pointer)
               : YK_ZE(zeMemAllocDevice, yk_ze.context, &on_device, bytes, YOKE_ALIGNMENT,
                       owner->handle, pointer);
    if (status && failure->vendor_code == ZE_RESULT_ERROR_UNSUPPORTED_SIZE)
        return YOKE_ERROR_OUT_OF_MEMORY;
    if (status || pinned)
        return status;
    status = list_and_commit(device, (allocation){*pointer, bytes}, failure);
    if (status)
        release(device, space, *pointer);
    return status;
}

static bool is_registered(const void *pointer)
{
    return yk_ze.bare_handle &&
           !yk_ze.zexDriverGetHostPointerBaseAddress(yk_ze.bare_handle, (void *)pointer, NULL);
}

static yoke_place locate(const void *pointer)
{
    ze_memory_allocation_properties_t properties = {
        .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES, .type = ZE_MEMORY_TYPE_UNKNOWN};
    ze_device_handle_t handle = NULL;
    if (!pointer || !yk_ze.context ||
        yk_ze.zeMemGetAllocProperties(yk_ze.context, pointer, &properties, &handle))
        return (yoke_place){YOKE_SPACE_ORDINARY, 0};
    if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
        return (yoke_place){is_registered(pointer) ? YOKE_SPACE_PINNED : YOKE_SPACE_ORDINARY, 0};
    if (properties.type != ZE_MEMORY_TYPE_DEVICE && properties.type != ZE_MEMORY_TYPE_SHARED)
        return (yoke_place){YOKE_SPACE_PINNED, 0};
    /* Shared memory need not have a device. */
    int device = yk_ze_device_index(handle);
    if (device < 0)
        return (yoke_place){YOKE_SPACE_MANAGED, 0};
    return (yoke_place){
        properties.type == ZE_MEMORY_TYPE_DEVICE ? YOKE_SPACE_DEVICE : YOKE_SPACE_MANAGED, device};
}

static yoke_status host_register(int device, void *pointer, size_t bytes, yoke_failure *failure)
{
    (void)device;
    YK_TRY(yk_ze_need_context(failure));
    /* The driver takes a second import in silence, and the first release would end both. */
    if (locate(pointer).space != YOKE_SPACE_ORDINARY ||
        locate((char *)pointer + bytes - 1).space != YOKE_SPACE_ORDINARY)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT,
                            "%p is already registered, or is not ordinary host memory", pointer);
    return YK_ZE(zexDriverImportExternalPointer, yk_ze.bare_handle, pointer, bytes);
}

static yoke_status host_unregister(int device, void *pointer, yoke_failure *failure)
{
    (void)device;
    if (!is_registered(pointer))
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT, "%p is not registered", pointer);
    return YK_ZE(zexDriverReleaseImportedPointer, yk_ze.bare_handle, pointer);
}

static yoke_status peer_possible(int device, int peer, bool *possible, yoke_failure *failure)
{
    ze_bool_t answer = 0;
    YK_TRY(YK_ZE(zeDeviceCanAccessPeer, yk_ze.devices[device].handle, yk_ze.devices[peer].handle,
                 &answer));
    *possible = answer;
    return YOKE_OK;
}

typedef struct peer_walk {
    int guest;
    yoke_status status;
    yoke_failure *failure;
} peer_walk;

static void admit_guest(const void *node, VISIT visit, void *context)
{
    peer_walk *walk = context;
    if ((visit == postorder || visit == leaf) && !walk->status)
        walk->status = make_resident(walk->guest, *(allocation *const *)node, walk->failure);
}

static yoke_status peer_enable(int device, int peer, yoke_failure *failure)
{
    peer_walk walk = {.guest = device, .failure = failure};
    pthread_mutex_lock(&owners_lock);
    if (!(owners[peer].guests >> device & 1))
        twalk_r(owners[peer].allocations, admit_guest, &walk);
    if (!walk.status)
        owners[peer].guests |= UINT64_C(1) << device;
    pthread_mutex_unlock(&owners_lock);
    return walk.status;
}

static bool reachable(int device, const void *pointer)
{
    yoke_place place = locate(pointer);
    if (place.space == YOKE_SPACE_DEVICE && place.device != device)
        return owners[place.device].guests >> device & 1;
    return place.space != YOKE_SPACE_ORDINARY;
}

/* The driver maps a peer's memory by itself for a copy, wherever there is a link. */
static bool can_copy(int device, yoke_place place)
{
    bool possible = true;
    yoke_failure ignored;
    if (place.space == YOKE_SPACE_DEVICE && place.device != device)
        peer_possible(device, place.device, &possible, &ignored);
    return possible;
}

static yoke_status append_rows(yk_ze_stream *stream, const yoke_backend_copy *copy,
                               yoke_failure *failure)
{
    /* A region's offsets have 32 bits, so a larger copy goes in bands of rows. */
    size_t pitch = copy->to_pitch > copy->from_pitch ? copy->to_pitch : copy->from_pitch;
    size_t band = pitch <= UINT32_MAX ? UINT32_MAX / pitch : 1;
    for (size_t row = 0; row < copy->rows; row += band) {
        size_t rows = copy->rows - row < band ? copy->rows - row : band;
        char *to = (char *)copy->to + row * copy->to_pitch;
        const char *from = (const char *)copy->from + row * copy->from_pitch;
        const ze_copy_region_t region = {.width = (uint32_t)copy->row_bytes,
                                         .height = (uint32_t)rows};
        YK_TRY(yk_ze_stream_order(stream, failure));
        if (rows == 1)
            YK_TRY(YK_ZE(zeCommandListAppendMemoryCopy, stream->list, to, from, copy->row_bytes,
                         NULL, 0, NULL));
        else
            YK_TRY(YK_ZE(zeCommandListAppendMemoryCopyRegion, stream->list, to, &region,
                         (uint32_t)copy->to_pitch, 0, from, &region, (uint32_t)copy->from_pitch, 0,
                         NULL, 0, NULL));
    }
    return YOKE_OK;
}

static yoke_status copy_memory(void *handle, const yoke_backend_copy *copy, yoke_failure *failure)
{
    yk_ze_stream *stream = handle;
    if (!can_copy(stream->device, copy->to_place) || !can_copy(stream->device, copy->from_place))
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED, "device %d has no link to the other device",
                            stream->device);
    /* The driver may do such a copy on this thread, and would wait for the stream under its lock.
     */
    if (copy->to_place.space == YOKE_SPACE_ORDINARY ||
        copy->from_place.space == YOKE_SPACE_ORDINARY)
        YK_TRY(yk_ze_guard_table.stream_synchronize(stream, failure));
    pthread_mutex_lock(&stream->lock);
    yoke_status status = append_rows(stream, copy, failure);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

static yoke_status fill_memory(void *handle, const yoke_backend_fill *fill, yoke_failure *failure)
{
    yk_ze_stream *stream = handle;
    pthread_mutex_lock(&stream->lock);
    yoke_status status = yk_ze_stream_order(stream, failure);
    if (!status)
        status = YK_ZE(zeCommandListAppendMemoryFill, stream->list, fill->to, fill->pattern,
                       fill->pattern_bytes, fill->bytes, NULL, 0, NULL);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

yoke_memory_table yk_ze_memory_table = {
    .allocate = allocate,
    .release = release,
    .host_register = host_register,
    .host_unregister = host_unregister,
    .locate = locate,
    .reachable = reachable,
    .peer_possible = peer_possible,
    .peer_enable = peer_enable,
    .copy = copy_memory,
    .fill = fill_memory,
};
