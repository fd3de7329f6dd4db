#include "queue/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "queue/staging.h"

enum { DETOUR_BYTES = 16 << 20 };

static void copy_on_host(const yoke_backend_copy *copy)
{
    for (size_t row = 0; row < copy->rows; row++)
        memcpy((char *)copy->to + row * copy->to_pitch,
               (const char *)copy->from + row * copy->from_pitch, copy->row_bytes);
}

/* Copies to or from the host on a stream of its own on that device, and waits. */
static yoke_status copy_apart(const yoke_backend_copy *copy)
{
    if (yk_place_is_host(copy->to_place) && yk_place_is_host(copy->from_place)) {
        copy_on_host(copy);
        return YOKE_OK;
    }
    int device = yk_place_is_host(copy->to_place) ? copy->from_place.device : copy->to_place.device;
    YK_BIND_BLOCK(device);
    void *stream;
    yoke_failure failure;
    YK_TRY(yk_checked(device, yk.guard.stream_create(device, 0, &stream, &failure), &failure));
    yoke_status status = yk_checked(device, yk.memory.copy(stream, copy, &failure), &failure);
    yoke_status waited = yk.guard.stream_synchronize(stream, &failure);
    /* The buffer must not be freed under a copy that one failed wait has left running. */
    if (waited != YOKE_OK)
        waited = yk.guard.stream_synchronize(stream, &failure);
    yk.guard.stream_destroy(stream);
    return status != YOKE_OK ? status : yk_checked(device, waited, &failure);
}

/* A rectangle of `whole` that fits `buffer`. */
static yoke_status pass_through(const yoke_backend_copy *whole, void *buffer, size_t row,
                                size_t offset, size_t rows, size_t bytes)
{
    const yoke_place host = {YOKE_SPACE_ORDINARY, 0};
    const char *from = (const char *)whole->from + row * whole->from_pitch + offset;
    char *to = (char *)whole->to + row * whole->to_pitch + offset;
    YK_TRY(
        copy_apart(&(yoke_backend_copy){buffer, from, bytes, rows > 1 ? whole->from_pitch : bytes,
                                        bytes, rows, host, whole->from_place}));
    return copy_apart(&(yoke_backend_copy){to, buffer, rows > 1 ? whole->to_pitch : bytes, bytes,
                                           bytes, rows, whole->to_place, host});
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* For memory of a device that the stream's own cannot reach. */
static yoke_status copy_through_host(const yk_work *work, const yoke_backend_copy *copy)
{
    YK_TRY(yk_work_check_direct(work, "copy between devices without peer access"));
    YK_TRY(yk_work_wait(work));
    size_t width = least(copy->row_bytes, DETOUR_BYTES);
    size_t height = least(copy->rows, DETOUR_BYTES / width);
    void *buffer = malloc(DETOUR_BYTES);
    yoke_status status = buffer ? YOKE_OK : YK_NO_HOST_MEMORY();
    for (size_t row = 0; status == YOKE_OK && row < copy->rows; row += height)
        for (size_t offset = 0; status == YOKE_OK && offset < copy->row_bytes; offset += width)
            status = pass_through(copy, buffer, row, offset, least(height, copy->rows - row),
                                  least(width, copy->row_bytes - offset));
    free(buffer);
    return status;
}

static bool is_elsewhere(yoke_place place, int device)
{
    return !yk_place_is_host(place) && place.device != device;
}

yoke_status yk_transfer(const yk_work *work, const yoke_backend_copy *copy)
{
    bool ordinary = yk_copy_has_ordinary_side(copy), done = false;
    if (ordinary && yk_place_is_host(copy->to_place) && yk_place_is_host(copy->from_place)) {
        YK_TRY(yk_work_wait(work));
        copy_on_host(copy);
        return YOKE_OK;
    }
    if (ordinary)
        YK_TRY(yk_staging_copy(work, copy, &done));
    if (done)
        return YOKE_OK;

    yoke_failure failure;
    yoke_status status = yk.memory.copy(work->handle, copy, &failure);
    if (status == YOKE_ERROR_UNSUPPORTED && (is_elsewhere(copy->to_place, work->device) ||
                                             is_elsewhere(copy->from_place, work->device)))
        return copy_through_host(work, copy);
    YK_TRY(yk_work_given(work, status, &failure));
    if (!ordinary || yk.memory.copy_stages_ordinary_memory)
        return YOKE_OK;
    /* The caller may free its memory on return, so one failed wait is not the end. */
    yk_earlier_error earlier = yk_error_set_aside();
    return yk_error_conclude(&earlier,
                             yk_work_wait(work) == YOKE_OK ? YOKE_OK : yk_work_wait(work));
}
