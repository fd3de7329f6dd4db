/* Structs that cross the ABI with their size, since the caller's header may be older or newer. */
#ifndef YK_BASE_SIZED_H
#define YK_BASE_SIZED_H

#include <yoke/status.h>

/* Copies the caller's struct into ours. Fields that it lacks are zero; fields that we lack must be,
 * or the result is UNSUPPORTED. */
yoke_status yk_sized_read(void *ours, size_t our_size, const void *theirs, size_t their_size);

/* Checks the size of the caller's output struct, and zeroes it. */
yoke_status yk_sized_clear(void *theirs, size_t their_size);

/* Copies as much of ours as fits into a struct that yk_sized_clear has passed. */
void yk_sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size);

#endif
