/* Memory, which is the host's, mapped only as it is touched. */
#include <string.h>
#include <sys/mman.h>

#include "support/heap.h"
#include "unit/core/stepped/parts.h"

typedef struct memory {
    object base;
    struct memory *next_alive;
    char *start;
    size_t bytes;
    yoke_space space;
} memory;

yoke_memory_table stepped_memory_table;

static memory *allocations;
static size_t used_bytes[STEPPED_DEVICES];

static memory **link_to(const void *pointer)
{
    memory **link = &allocations;
    while (*link && (uintptr_t)pointer - (uintptr_t)(*link)->start >= (*link)->bytes)
        link = &(*link)->next_alive;
    return link;
}

object *stepped_memory_at(const void *pointer)
{
    return (object *)*link_to(pointer);
}

static void *map(int device, yoke_space space, size_t bytes)
{
    if (bytes > STEPPED_MEMORY_BYTES - (space == YOKE_SPACE_PINNED ? 0 : used_bytes[device]))
        return NULL;
    char *start = __real_mmap64(NULL, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    PROMISED(start != MAP_FAILED);
    memory *made = stepped_new(KIND_MEMORY, device, sizeof *made);
    *made = (memory){made->base, allocations, start, bytes, space};
    allocations = made;
    used_bytes[device] += space == YOKE_SPACE_PINNED ? 0 : bytes;
    return start;
}

static void unmap(void *pointer)
{
    memory **link = link_to(pointer), *released = *link;
    PROMISED(released && released->start == pointer);
    stepped_destroy(released, KIND_MEMORY);
    *link = released->next_alive;
    used_bytes[released->base.device] -= released->space == YOKE_SPACE_PINNED ? 0 : released->bytes;
    munmap(pointer, released->bytes);
}

void *stepped_foreign_memory(int device, yoke_space space, size_t bytes)
{
    LOCKED;
    return map(device, space, bytes);
}

void stepped_release_memory(void *pointer)
{
    LOCKED;
    unmap(pointer);
}

static yoke_status allocate(int device, yoke_space space, size_t bytes, void **pointer,
                            yoke_failure *failure)
{
    ENTER(SLOT_ALLOCATE);
    stepped_check_current(device);
    *pointer = map(device, space, bytes);
    return *pointer ? YOKE_OK : yoke_failure_set(failure, YOKE_ERROR_OUT_OF_MEMORY, 2, "full");
}

static void release(int device, yoke_space space, void *pointer)
{
    ENTER_INFALLIBLE(SLOT_RELEASE);
    const memory *released = *link_to(pointer);
    stepped_check_current(device);
    PROMISED(released && released->space == space && released->base.device == device);
    unmap(pointer);
}

static yoke_place locate(const void *pointer)
{
    LOCKED;
    const memory *found = *link_to(pointer);
    return found ? (yoke_place){found->space, found->base.device} : (yoke_place){0};
}

static bool is_within_reach(int device, yoke_place place)
{
    return place.space != YOKE_SPACE_DEVICE || place.device == device;
}

static bool reachable(int device, const void *pointer)
{
    yoke_place place = locate(pointer);
    return place.space != YOKE_SPACE_ORDINARY && is_within_reach(device, place);
}

static void run_copy(const void *data)
{
    const yoke_backend_copy *rows = data;
    for (size_t row = 0; row < rows->rows; row++)
        memcpy((char *)rows->to + row * rows->to_pitch,
               (const char *)rows->from + row * rows->from_pitch, rows->row_bytes);
}

/* Ordinary memory is read and written late, as on Level Zero. */
static yoke_status copy(void *handle, const yoke_backend_copy *rows, yoke_failure *failure)
{
    ENTER(SLOT_COPY);
    stepped_queue *queue = stepped_queue_of(handle);
    object *to = stepped_memory_at(rows->to), *from = stepped_memory_at(rows->from);
    PROMISED(rows->rows && rows->row_bytes && (to || from));
    PROMISED(!to == (rows->to_place.space == YOKE_SPACE_ORDINARY));
    PROMISED(!from == (rows->from_place.space == YOKE_SPACE_ORDINARY));
    if (!(stepped_offers & WITH_PEER_COPIES) && !(is_within_reach(queue->device, rows->to_place) &&
                                                  is_within_reach(queue->device, rows->from_place)))
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0, "another device's memory");
    stepped_submit(queue, run_copy, rows, sizeof *rows, to, from);
    return YOKE_OK;
}

static void run_fill(const void *data)
{
    const yoke_backend_fill *range = data;
    for (size_t at = 0; at < range->bytes; at += range->pattern_bytes)
        memcpy((char *)range->to + at, range->pattern, range->pattern_bytes);
}

static yoke_status fill(void *handle, const yoke_backend_fill *range, yoke_failure *failure)
{
    ENTER(SLOT_FILL);
    object *to = stepped_memory_at(range->to);
    PROMISED(to && range->bytes);
    stepped_submit(stepped_queue_of(handle), run_fill, range, sizeof *range, to, NULL);
    return YOKE_OK;
}

void stepped_offer_memory(void)
{
    stepped_memory_table = (yoke_memory_table){
        .allocate = allocate,
        .release = release,
        .locate = locate,
        .reachable = reachable,
        .copy = copy,
        .fill = stepped_offers & WITH_FILL ? fill : NULL,
    };
}
