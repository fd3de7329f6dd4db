/* Bytes on the heap that grow. A failed allocation is remembered, so writers check once. */
#ifndef YK_KERNEL_MODULES_BUFFER_H
#define YK_KERNEL_MODULES_BUFFER_H

#include "base/error.h"

/* Zeroed, it is empty. `start` is 16-byte aligned, and a zero byte follows the contents. */
typedef struct yk_buffer {
    char *start;
    size_t length, capacity;
    bool failed;
} yk_buffer;

void yk_buffer_free(yk_buffer *buffer);

/* Declares a buffer that is freed at the end of the block. */
#define YK_LOCAL_BUFFER(name) __attribute__((cleanup(yk_buffer_free))) yk_buffer name = {0}

/* Both leave `start` set, even for no bytes, unless memory ran out. */
void yk_buffer_add(yk_buffer *buffer, const void *bytes, size_t length);
__attribute__((format(printf, 2, 3))) void yk_buffer_print(yk_buffer *buffer, const char *format,
                                                           ...);

/* Adds up to `length` bytes from a file. False, with errno, if that fails. */
bool yk_buffer_read(yk_buffer *buffer, int file, size_t length);

static inline yoke_status yk_buffer_check(const yk_buffer *buffer)
{
    return buffer->failed ? YK_NO_HOST_MEMORY() : YOKE_OK;
}

/* Hands the contents to a new owner. */
static inline yk_buffer yk_buffer_take(yk_buffer *buffer)
{
    yk_buffer taken = *buffer;
    *buffer = (yk_buffer){0};
    return taken;
}

#endif
