#include "base/sized.h"

#include <string.h>

#include "base/error.h"

enum { MAX_STRUCT_BYTES = 4096 };

static yoke_status check_size(size_t size)
{
    if (size == 0 || size > MAX_STRUCT_BYTES)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, size, MAX_STRUCT_BYTES,
                             "a struct's size is given as %zu; pass its sizeof", size);
    return YOKE_OK;
}

yoke_status yk_sized_read(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    YK_TRY(check_size(their_size));
    for (size_t i = our_size; i < their_size; i++)
        if (((const unsigned char *)theirs)[i])
            return YK_FAIL_LIMIT(YOKE_ERROR_UNSUPPORTED, their_size, our_size,
                                 "the program sets a field that is newer than this yoke library "
                                 "(byte %zu of a struct that has %zu here)",
                                 i, our_size);
    memset(ours, 0, our_size);
    yk_sized_write(ours, our_size, theirs, their_size);
    return YOKE_OK;
}

yoke_status yk_sized_clear(void *theirs, size_t their_size)
{
    YK_TRY(check_size(their_size));
    memset(theirs, 0, their_size);
    return YOKE_OK;
}

void yk_sized_write(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}
