/* Where a pointer leads, and who can follow it. yoke's own map answers first, then the driver. */
#ifndef YK_API_POINTER_H
#define YK_API_POINTER_H

#include "device/accelerator.h"
#include "memory/address_map.h"

static inline yoke_place yk_place_of_entry(yk_map_entry entry)
{
    int device = yk_map_device(entry);
    return device == YOKE_PINNED_MEMORY ? (yoke_place){YOKE_SPACE_PINNED, 0}
                                        : (yoke_place){YOKE_SPACE_DEVICE, device};
}

static inline yoke_place yk_pointer_place(const void *pointer)
{
    yk_map_entry entry = yk_map_find(pointer);
    return entry ? yk_place_of_entry(entry) : yk.memory.locate(pointer);
}

/* The device is bound. False for ordinary memory, even where the device can read that. */
static inline bool yk_pointer_is_mapped(int device, const void *pointer)
{
    yk_map_entry tag = yk_map_find(pointer) % YK_MAP_ENTRY_ALIGNMENT;
    return YK_LIKELY(tag == yk_map_entry_of(NULL, device)) ||
           tag == yk_map_entry_of(NULL, YOKE_PINNED_MEMORY) || yk.memory.reachable(device, pointer);
}

#endif
