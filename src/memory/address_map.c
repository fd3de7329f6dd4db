#include "memory/address_map.h"

#include <pthread.h>
#include <stdlib.h>

/* Nodes are never freed, since readers take no lock; drivers reuse addresses, which bounds them. */
yk_map_slot yk_map_root[1 << 15];
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

/* `first` and `last` are inclusive, and lie within `node`. */
static bool assign(yk_map_slot *node, int level, uintptr_t first, uintptr_t last,
                   yk_map_entry entry)
{
    unsigned shift = yk_map_shifts[level + 1];
    uintptr_t span_mask = ((uintptr_t)1 << shift) - 1;
    for (;;) {
        yk_map_slot *slot = &node[first >> shift & (yk_map_width(level) - 1)];
        uintptr_t end = (first | span_mask) < last ? first | span_mask : last;
        uintptr_t child = *slot & YK_MAP_IS_ENTRY ? 0 : *slot;
        bool is_leaf = level >= YK_MAP_LEVELS - 1;
        if (!is_leaf && !child && end - first != span_mask && entry) {
            child = (uintptr_t)calloc(yk_map_width(level + 1), sizeof(yk_map_slot));
            if (!child)
                return false;
            *slot = child;
        }
        if (is_leaf || !child)
            atomic_store_explicit(slot, entry, memory_order_release);
        else if (!assign((yk_map_slot *)child, level + 1, first, end, entry))
            return false;
        if (end == last)
            return true;
        first = end + 1;
    }
}

static bool assign_range(const void *start, size_t bytes, yk_map_entry entry)
{
    pthread_mutex_lock(&writing);
    bool assigned = assign(yk_map_root, 0, (uintptr_t)start, (uintptr_t)start + bytes - 1, entry);
    pthread_mutex_unlock(&writing);
    return assigned;
}

bool yk_map_insert(const void *start, size_t bytes, yk_map_entry entry)
{
    bool inserted = assign_range(start, bytes, entry);
    if (!inserted)
        yk_map_erase(start, bytes);
    return inserted;
}

void yk_map_erase(const void *start, size_t bytes)
{
    assign_range(start, bytes, 0);
}
