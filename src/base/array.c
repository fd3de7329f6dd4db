#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool yk_array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = reallocarray(items, needed * 2, item_size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = needed * 2;
    return true;
}
