/* Memory. The core caches it, and knows its own blocks without asking. */
#include <stdlib.h>
#include <string.h>

#include "serial.h"

static yoke_status allocate(int device, yoke_space space, size_t bytes, void **pointer,
                            yoke_failure *failure)
{
    return posix_memalign(pointer, 256, bytes) == 0 ? YOKE_OK : SERIAL_NO_MEMORY();
}

static void release(int device, yoke_space space, void *pointer)
{
    free(pointer);
}

/* Nobody else allocates on this device, so any pointer that the core asks about is the host's. */
static yoke_place locate(const void *pointer)
{
    return (yoke_place){.space = YOKE_SPACE_ORDINARY};
}

static bool reachable(int device, const void *pointer)
{
    return false;
}

static yoke_status copy_rows(void *stream, const yoke_backend_copy *copy, yoke_failure *failure)
{
    for (size_t row = 0; row < copy->rows; row++)
        memcpy((char *)copy->to + row * copy->to_pitch,
               (const char *)copy->from + row * copy->from_pitch, copy->row_bytes);
    return YOKE_OK;
}

static yoke_status fill_pattern(void *stream, const yoke_backend_fill *fill, yoke_failure *failure)
{
    for (size_t at = 0; at < fill->bytes; at += fill->pattern_bytes)
        memcpy((char *)fill->to + at, fill->pattern, fill->pattern_bytes);
    return YOKE_OK;
}

const yoke_memory_table serial_memory = {
    .allocate = allocate,
    .release = release,
    .locate = locate,
    .reachable = reachable,
    .copy = copy_rows,
    .fill = fill_pattern,
    .copy_stages_ordinary_memory = true,
};
