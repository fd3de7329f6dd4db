/* Device memory is host memory with an inaccessible page behind it. Released memory stays mapped
 * but inaccessible for a while, so that a late use is caught and does not land in a new owner's. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "drivers/gpu/internal.h"

enum { RUBBISH = 0xA5, RUBBISH_BYTES = 128 << 10, QUARANTINED = 64 };

typedef struct region {
    sim_allocation allocation;
    size_t span; /* of addresses that are its own */
    void *handle;
    bool released;
} region;

static void *regions;

static int compare(const void *left, const void *right)
{
    const region *a = left, *b = right;
    uintptr_t a_base = (uintptr_t)a->allocation.base, b_base = (uintptr_t)b->allocation.base;
    if (a_base < b_base)
        return b_base - a_base >= a->span ? -1 : 0;
    return a_base - b_base >= b->span;
}

static region *overlapping(const void *base, size_t span)
{
    region key = {.allocation.base = (char *)base, .span = span};
    region **found = tfind(&key, &regions, compare);
    return found ? *found : NULL;
}

static sim_allocation *add(sim_device *device, sim_space space, void *base, size_t bytes,
                           size_t span)
{
    static uint64_t last_id;
    region *added = sim_new(sizeof *added);
    added->allocation = (sim_allocation){
        .device = device, .space = space, .base = base, .bytes = bytes, .id = ++last_id};
    added->span = span;
    added->handle = sim_handle_open(device->gpu, SIM_ALLOCATION, added);
    SIM_REQUIRE(tsearch(added, &regions, compare), "the host has no room for an allocation");
    return &added->allocation;
}

sim_allocation *sim_allocate(sim_device *device, sim_space space, size_t bytes)
{
    size_t used = space == SIM_DEVICE ? device->used_bytes : 0;
    if (bytes > device->memory_bytes - used)
        return NULL;
    size_t page = (size_t)getpagesize(), usable = (bytes + page - 1) / page * page;
    char *base =
        mmap(NULL, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    SIM_REQUIRE(base != MAP_FAILED && mprotect(base, usable, PROT_READ | PROT_WRITE) == 0,
                "the host cannot map %zu bytes", bytes);
    memset(base, RUBBISH, bytes < RUBBISH_BYTES ? bytes : RUBBISH_BYTES);
    if (space == SIM_DEVICE)
        device->used_bytes += bytes;
    return add(device, space, base, bytes, usable + page);
}

sim_allocation *sim_register(sim_device *device, void *base, size_t bytes)
{
    return overlapping(base, bytes) ? NULL : add(device, SIM_REGISTERED, base, bytes, bytes);
}

static void forget(region *gone)
{
    tdelete(gone, &regions, compare);
    if (gone->allocation.space != SIM_REGISTERED)
        munmap(gone->allocation.base, gone->span);
    free(gone);
}

static void quarantine(region *released)
{
    static region *ring[QUARANTINED];
    static size_t next;
    released->released = true;
    SIM_REQUIRE(mmap(released->allocation.base, released->span, PROT_NONE,
                     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED,
                "the host cannot take memory back");
    if (ring[next])
        forget(ring[next]);
    ring[next] = released;
    next = (next + 1) % QUARANTINED;
}

void sim_release(sim_allocation *allocation)
{
    region *released = (region *)allocation;
    SIM_REQUIRE(allocation->users == 0, "%p is released while queued work uses it",
                (void *)allocation->base);
    sim_handle_close(allocation->device->gpu, SIM_ALLOCATION, released->handle);
    if (allocation->space == SIM_DEVICE)
        allocation->device->used_bytes -= allocation->bytes;
    if (allocation->space == SIM_REGISTERED)
        forget(released);
    else
        quarantine(released);
}

sim_allocation *sim_find(const void *address, bool *released)
{
    region *found = overlapping(address, 1);
    *released = found && found->released;
    return found ? &found->allocation : NULL;
}

sim_allocation *sim_locate(const sim_gpu *gpu, const void *address)
{
    bool released;
    sim_allocation *found = sim_find(address, &released);
    bool inside = found && (const char *)address < found->base + found->bytes;
    return inside && !released && found->device->gpu == gpu ? found : NULL;
}

bool sim_reaches(const sim_device *device, const sim_allocation *allocation)
{
    const sim_device *owner = allocation->device;
    return owner->gpu == device->gpu && (allocation->space != SIM_DEVICE || owner == device ||
                                         device->peers >> owner->index & 1);
}
