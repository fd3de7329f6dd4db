#include <pthread.h>

#include "backends/hip/driver.h"

#include "backends/cuda_like/slots/memory.h"

/* Keeps yoke from enabling peer access while it probes for it. */
static pthread_mutex_t peer_lock = PTHREAD_MUTEX_INITIALIZER;

static yoke_place locate(const void *pointer)
{
    yk_hipPointerAttribute_t found = {0};
    if (!gpu_succeeded(driver.pointer_attributes(&found, pointer)))
        return (yoke_place){YOKE_SPACE_ORDINARY, 0};
    if (found.isManaged || found.type == yk_hipMemoryTypeManaged)
        return (yoke_place){YOKE_SPACE_MANAGED, found.device < 0 ? 0 : found.device};
    if (found.type == GPU_MEMORY_DEVICE)
        return (yoke_place){YOKE_SPACE_DEVICE, found.device};
    return (yoke_place){found.type == GPU_MEMORY_HOST ? YOKE_SPACE_PINNED : YOKE_SPACE_ORDINARY, 0};
}

/* HIP tells whether someone has enabled peer access only by refusing to enable it again. So this
 * changes something, and changes it back, only on the way to refusing a launch. */
static bool peer_is_enabled(int device, int peer)
{
    int possible = 0;
    if (!gpu_succeeded(driver.peer_possible(&possible, device, peer)))
        return true;
    if (!possible)
        return false;
    GPU_RELAX();
    pthread_mutex_lock(&peer_lock);
    bool was_off = gpu_succeeded(driver.peer_enable(peer, 0));
    if (was_off)
        gpu_succeeded(driver.peer_disable(peer));
    pthread_mutex_unlock(&peer_lock);
    return !was_off;
}

static bool reachable(int device, const void *pointer)
{
    yoke_place place = locate(pointer);
    if (place.space == YOKE_SPACE_DEVICE && place.device != device)
        return peer_is_enabled(device, place.device);
    return place.space != YOKE_SPACE_ORDINARY;
}

static yoke_status peer_enable(int device, int peer, yoke_failure *failure)
{
    (void)device;
    GPU_RELAX();
    pthread_mutex_lock(&peer_lock);
    gpu_result result = driver.peer_enable(peer, 0);
    pthread_mutex_unlock(&peer_lock);
    return check_peer_enabled(result, failure);
}

static yoke_status copy_bytes(gpu_stream stream, void *to, const void *from, size_t bytes,
                              yoke_failure *failure)
{
    return GPU_CALL(copy, to, from, bytes, yk_hipMemcpyDefault, stream);
}

static yoke_status copy_rows(gpu_stream stream, const yoke_backend_copy *copy,
                             yoke_failure *failure)
{
    return GPU_CALL(copy_rows, copy->to, copy->to_pitch, copy->from, copy->from_pitch,
                    copy->row_bytes, copy->rows, yk_hipMemcpyDefault, stream);
}

/* ROCm 6 fills rows only with bytes. So write the pattern once, and keep doubling it. */
static yoke_status fill_in_turn(gpu_stream stream, char *to, size_t bytes, const uint32_t values[2],
                                yoke_failure *failure)
{
    YK_TRY(GPU_CALL(fill_32, to, (int)values[0], 1, stream));
    YK_TRY(GPU_CALL(fill_32, to + 4, (int)values[1], 1, stream));
    for (size_t done = 8; done < bytes; done *= 2)
        YK_TRY(
            copy_bytes(stream, to + done, to, done < bytes - done ? done : bytes - done, failure));
    return YOKE_OK;
}

const yoke_memory_table yk_hip_memory = {GPU_MEMORY_SLOTS};
