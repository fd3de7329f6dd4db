#include <yoke/memory.h>

#include "api/allocate.h"
#include "api/pointer.h"
#include "base/sized.h"
#include "device/current.h"

static yoke_status start_on_account(int *account)
{
    return *account == YOKE_PINNED_MEMORY ? yk_start() : yk_start_on(account);
}

yoke_status yoke_memory_describe_sized(int device, yoke_memory_stats *stats, size_t stats_size)
{
    YK_REQUIRE(stats);
    YK_TRY(yk_sized_clear(stats, stats_size));
    YK_TRY(start_on_account(&device));
    yoke_memory_stats ours;
    yk_memory_stats(device, &ours);
    yk_sized_write(stats, stats_size, &ours, sizeof ours);
    return YOKE_OK;
}

static void reset_peak(yk_pool *pool, void *unused)
{
    (void)unused;
    yk_pool_reset_peak(pool);
}

yoke_status yoke_memory_reset_peaks(int device)
{
    YK_TRY(start_on_account(&device));
    yk_account_of(device)->peak = yk_account_of(device)->reserved;
    yk_pools_visit(device, reset_peak, NULL);
    return YOKE_OK;
}

yoke_status yoke_memory_trim(int device)
{
    YK_TRY(start_on_account(&device));
    return yk_memory_trim(device);
}

yoke_status yoke_memory_cap(int device, size_t bytes)
{
    YK_TRY(start_on_account(&device));
    yk_account_of(device)->cap = bytes;
    return YOKE_OK;
}

yoke_status yoke_memory_available(int device, size_t *free_bytes, size_t *total_bytes)
{
    YK_OUTPUT(free_bytes);
    YK_OUTPUT(total_bytes);
    YK_TRY(yk_start_on(&device));
    return yk_memory_available(device, free_bytes, total_bytes);
}

yoke_status yoke_memory_use_source_sized(const yoke_memory_source *source, size_t source_size)
{
    yoke_memory_source ours = {0};
    if (source) {
        YK_TRY(yk_sized_read(&ours, sizeof ours, source, source_size));
        if (!ours.allocate || !ours.release)
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                           "a memory source needs both `allocate` and `release`");
    }
    YK_TRY(yk_start());
    yk_segments_use_source(&ours);
    return YOKE_OK;
}

static yoke_status start_registering(const void *pointer, int *device)
{
    *device = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_start_on(device));
    if (!yk.memory.host_register)
        return YK_LACKS("way to pin a caller's buffer");
    if (yk_map_find(pointer))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "%p is yoke's own memory, not a caller's buffer", pointer);
    return YOKE_OK;
}

yoke_status yoke_host_register(void *pointer, size_t bytes)
{
    if (!bytes)
        return YOKE_OK;
    YK_REQUIRE(pointer);
    int device;
    YK_TRY(start_registering(pointer, &device));
    if (bytes >> YK_MAX_BYTES_LOG2 || bytes > UINTPTR_MAX - (uintptr_t)pointer)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, bytes, 1ULL << YK_MAX_BYTES_LOG2,
                             "%zu bytes at %p overflow the address space", bytes, pointer);
    if (yk.memory.locate(pointer).space != YOKE_SPACE_ORDINARY)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "%p is already pinned, or is not host memory at all", pointer);
    YK_BIND_BLOCK(device);
    yoke_failure failure;
    return yk_checked(device, yk.memory.host_register(device, pointer, bytes, &failure), &failure);
}

yoke_status yoke_host_unregister(void *pointer)
{
    if (!pointer)
        return YOKE_OK;
    int device;
    YK_TRY(start_registering(pointer, &device));
    if (yk.memory.locate(pointer).space != YOKE_SPACE_PINNED)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%p is not registered", pointer);
    YK_TRY(yk_wait_for_work_so_far());
    YK_BIND_BLOCK(device);
    yoke_failure failure;
    return yk_checked(device, yk.memory.host_unregister(device, pointer, &failure), &failure);
}

yoke_status yoke_peer_possible(int device, int peer, bool *possible)
{
    YK_OUTPUT(possible);
    YK_TRY(yk_start_on(&device));
    YK_TRY(yk_device_resolve(&peer));
    *possible = device == peer;
    if (*possible || !yk.memory.peer_possible)
        return YOKE_OK;
    yoke_failure failure;
    return yk_checked(device, yk.memory.peer_possible(device, peer, possible, &failure), &failure);
}

yoke_status yoke_peer_enable(int device, int peer)
{
    YK_TRY(yk_start_on(&device));
    YK_TRY(yk_device_resolve(&peer));
    bool possible;
    YK_TRY(yoke_peer_possible(device, peer, &possible));
    if (!possible)
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED, "device %d cannot reach the memory of device %d",
                       device, peer);
    if (device == peer)
        return YOKE_OK;
    YK_BIND_BLOCK(device);
    yoke_failure failure;
    return yk_checked(device, yk.memory.peer_enable(device, peer, &failure), &failure);
}
