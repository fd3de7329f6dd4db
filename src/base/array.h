/* A growing array. Zeroed, it is empty; free(array.items) ends it. */
#ifndef YK_BASE_ARRAY_H
#define YK_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define YK_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Makes room for `more` items after the last. False, and no change, without memory. */
#define YK_ARRAY_RESERVE(array, more)                                                              \
    yk_array_reserve(&(array).items, &(array).capacity, (array).count + (more),                    \
                     sizeof *(array).items)

bool yk_array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_size);

#endif
