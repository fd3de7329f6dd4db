#include "kernel/modules/buffer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(_Alignof(max_align_t) >= 16, "drivers are promised images aligned to 16 bytes");

void yk_buffer_free(yk_buffer *buffer)
{
    free(yk_buffer_take(buffer).start);
}

static bool make_room(yk_buffer *buffer, size_t length)
{
    if (buffer->failed)
        return false;
    if (length < buffer->capacity - buffer->length)
        return true;
    size_t capacity = 2 * buffer->length + length + 256;
    char *start = realloc(buffer->start, capacity);
    if (!start) {
        buffer->failed = true;
        return false;
    }
    buffer->start = start;
    buffer->capacity = capacity;
    return true;
}

static void grow_by(yk_buffer *buffer, size_t length)
{
    buffer->length += length;
    buffer->start[buffer->length] = 0;
}

void yk_buffer_add(yk_buffer *buffer, const void *bytes, size_t length)
{
    if (!make_room(buffer, length))
        return;
    if (length)
        memcpy(buffer->start + buffer->length, bytes, length);
    grow_by(buffer, length);
}

void yk_buffer_print(yk_buffer *buffer, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    yk_buffer_add(buffer, text, (size_t)length);
    free(text);
}

bool yk_buffer_read(yk_buffer *buffer, int file, size_t length)
{
    if (!make_room(buffer, length))
        return false;
    for (;;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(file, buffer->start + buffer->length, length));
        grow_by(buffer, got < 0 ? 0 : (size_t)got);
        if (got <= 0)
            return got == 0;
        length -= (size_t)got;
    }
}
