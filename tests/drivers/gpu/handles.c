/* A handle is a slot of one table and that slot's generation, so a stale one is always noticed. */
#include "drivers/gpu/internal.h"

/* Handles look aligned, and lie above the small numbers that name special streams. */
enum { SLOT_SHIFT = 4, GENERATION_SHIFT = 28 };

typedef struct slot {
    void *object;
    const sim_gpu *gpu; /* NULL while free */
    sim_kind kind;
    uint32_t generation, next_free;
} slot;

static slot *slots;
static uint32_t slot_count, capacity, first_free;
static uint64_t live[SIM_VENDOR_COUNT][SIM_KIND_COUNT];

const char *sim_kind_name(sim_kind kind)
{
    static const char *const names[SIM_KIND_COUNT] = {
        "context",  "stream", "event",      "event pool",       "allocation", "module",
        "function", "graph",  "graph node", "executable graph", "object"};
    return names[kind];
}

void *sim_handle_open(sim_gpu *gpu, sim_kind kind, void *object)
{
    if (first_free == slot_count) {
        if (slot_count == capacity) {
            capacity = capacity * 2 + 256;
            SIM_REQUIRE(capacity < 1U << (GENERATION_SHIFT - SLOT_SHIFT), "too many objects");
            slots = sim_grow(slots, capacity * sizeof *slots);
        }
        slot_count++;
        slots[first_free] = (slot){.next_free = slot_count};
    }
    uintptr_t index = first_free;
    first_free = slots[index].next_free;
    slots[index] = (slot){object, gpu, kind, slots[index].generation + 1, 0};
    live[gpu->vendor][kind]++;
    return (void *)((uintptr_t)slots[index].generation << GENERATION_SHIFT | index << SLOT_SHIFT);
}

static slot *slot_of(const sim_gpu *gpu, sim_kind kind, const void *handle)
{
    uintptr_t generation = (uintptr_t)handle >> GENERATION_SHIFT;
    uintptr_t index = ((uintptr_t)handle ^ generation << GENERATION_SHIFT) >> SLOT_SHIFT;
    SIM_REQUIRE(index < slot_count && slots[index].generation == generation &&
                    slots[index].gpu == gpu && slots[index].kind == kind,
                "%p is no %s, or was destroyed", handle, sim_kind_name(kind));
    return &slots[index];
}

void *sim_handle_object(sim_gpu *gpu, sim_kind kind, const void *handle)
{
    return slot_of(gpu, kind, handle)->object;
}

void *sim_handle_close(sim_gpu *gpu, sim_kind kind, const void *handle)
{
    slot *closed = slot_of(gpu, kind, handle);
    void *object = closed->object;
    *closed = (slot){.generation = closed->generation, .next_free = first_free};
    first_free = (uint32_t)(closed - slots);
    live[gpu->vendor][kind]--;
    return object;
}

uint64_t sim_count_live(sim_gpu *gpu, sim_kind kind)
{
    sim_lock();
    uint64_t count = live[gpu->vendor][kind];
    sim_unlock();
    return count;
}
