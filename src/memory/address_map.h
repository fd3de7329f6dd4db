/* Which of yoke's segments an address lies in: a radix tree that is read without a lock. */
#ifndef YK_MEMORY_ADDRESS_MAP_H
#define YK_MEMORY_ADDRESS_MAP_H

#include <stdatomic.h>

#include <yoke/memory.h>

#include "base/thread_local.h"

/* A slot holds 0, a node of the next level, or an entry that stands for its whole range: a
 * segment's address, with the device in its low bits so that a launch need not follow it. */
typedef _Atomic uintptr_t yk_map_slot;
typedef uintptr_t yk_map_entry;

enum { YK_MAP_LEVELS = 5, YK_MAP_ENTRY_ALIGNMENT = 256, YK_MAP_IS_ENTRY = 1 };

/* The third level is 2 MiB, where drivers align large allocations; the last is YOKE_ALIGNMENT. */
static const unsigned char yk_map_shifts[YK_MAP_LEVELS + 1] = {64, 49, 35, 21, 14, 8};

extern YK_HIDDEN yk_map_slot yk_map_root[1 << 15];

static inline size_t yk_map_width(int level)
{
    return (size_t)1 << (yk_map_shifts[level] - yk_map_shifts[level + 1]);
}

/* 0 for an address that is not yoke's. */
static inline yk_map_entry yk_map_find(const void *pointer)
{
    uintptr_t found = (uintptr_t)yk_map_root;
#pragma GCC unroll 5
    for (int level = 0; level < YK_MAP_LEVELS; level++) {
        size_t index = (uintptr_t)pointer >> yk_map_shifts[level + 1] & (yk_map_width(level) - 1);
        found = atomic_load_explicit((yk_map_slot *)found + index, memory_order_acquire);
        if (!found || found & YK_MAP_IS_ENTRY)
            break;
    }
    return found;
}

/* `device` may be YOKE_PINNED_MEMORY. */
static inline yk_map_entry yk_map_entry_of(void *segment, int device)
{
    return (uintptr_t)segment | (uintptr_t)(device - YOKE_PINNED_MEMORY) << 1 | YK_MAP_IS_ENTRY;
}

static inline void *yk_map_segment(yk_map_entry entry)
{
    return (void *)(entry - entry % YK_MAP_ENTRY_ALIGNMENT);
}

static inline int yk_map_device(yk_map_entry entry)
{
    return (int)(entry % YK_MAP_ENTRY_ALIGNMENT >> 1) + YOKE_PINNED_MEMORY;
}

/* The range is aligned to YOKE_ALIGNMENT. False, and no change, without memory. */
bool yk_map_insert(const void *start, size_t bytes, yk_map_entry entry);
void yk_map_erase(const void *start, size_t bytes);

#endif
