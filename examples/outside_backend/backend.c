/* The descriptor, the device, streams and events. All work is over when its call returns, so a
 * stream is only a name, and an event only a time. */
#include <stdlib.h>
#include <time.h>

#include "serial.h"

static yoke_status open_backend(const yoke_backend_start *start, int *device_count,
                                yoke_failure *failure)
{
    *device_count = 1;
    return YOKE_OK;
}

static yoke_status describe(int device, yoke_device_properties *properties, yoke_failure *failure)
{
    *properties = (yoke_device_properties){
        .name = "The calling thread",
        .architecture = "serial",
        .target = "serial",
        .features = YOKE_FEATURE_FP64,
        .memory_bytes = 1 << 30,
        .max_allocation_bytes = 1 << 30,
        .compute_units = 1,
        .max_unit_threads = SERIAL_MAX_THREADS,
        .min_sub_group = 1,
        .max_sub_group = 1,
        .load_bytes = 8,
        .max_grid = YOKE_DIM(INT32_MAX, UINT16_MAX, UINT16_MAX),
        .max_block = YOKE_DIM(SERIAL_MAX_THREADS, SERIAL_MAX_THREADS, 64),
        .max_block_threads = SERIAL_MAX_THREADS,
        .max_shared_bytes = SERIAL_SHARED_BYTES,
        .max_argument_bytes = 4096,
    };
    return YOKE_OK;
}

typedef struct named_stream {
    void *native;
} named_stream;

static yoke_status stream_adopt(int device, void *native, void **stream, yoke_failure *failure)
{
    named_stream *made = malloc(sizeof *made);
    if (!made)
        return SERIAL_NO_MEMORY();
    made->native = native ? native : made;
    *stream = made;
    return YOKE_OK;
}

static yoke_status stream_create(int device, int priority, void **stream, yoke_failure *failure)
{
    return stream_adopt(device, NULL, stream, failure);
}

static void *stream_native(void *stream)
{
    return ((named_stream *)stream)->native;
}

static yoke_status always_done(void *object, bool *done, yoke_failure *failure)
{
    *done = true;
    return YOKE_OK;
}

static yoke_status nothing_to_wait_for(void *object, yoke_failure *failure)
{
    return YOKE_OK;
}

static yoke_status call_now(void *stream, void (*function)(void *), void *context,
                            yoke_failure *failure)
{
    function(context);
    return YOKE_OK;
}

static yoke_status event_create(int device, bool timing, void **event, yoke_failure *failure)
{
    *event = malloc(sizeof(struct timespec));
    return *event ? YOKE_OK : SERIAL_NO_MEMORY();
}

/* Someone else's event is complete, too. */
static yoke_status event_adopt(int device, void *native, void **event, yoke_failure *failure)
{
    return event_create(device, false, event, failure);
}

static void *event_native(void *event)
{
    return event;
}

static yoke_status event_record(void *event, void *stream, yoke_failure *failure)
{
    clock_gettime(CLOCK_MONOTONIC, event);
    return YOKE_OK;
}

static yoke_status event_wait(void *stream, void *event, yoke_failure *failure)
{
    return YOKE_OK;
}

static yoke_status event_elapsed(void *start, void *end, double *milliseconds,
                                 yoke_failure *failure)
{
    const struct timespec *from = start, *to = end;
    *milliseconds =
        (double)(to->tv_sec - from->tv_sec) * 1e3 + (double)(to->tv_nsec - from->tv_nsec) / 1e6;
    return YOKE_OK;
}

static const yoke_guard_table guards = {
    .device_describe = describe,
    .stream_create = stream_create,
    .stream_adopt = stream_adopt,
    .stream_destroy = free,
    .stream_native = stream_native,
    .stream_query = always_done,
    .stream_synchronize = nothing_to_wait_for,
    .stream_call = call_now,
};

static const yoke_event_table events = {
    .create = event_create,
    .destroy = free,
    .record = event_record,
    .query = always_done,
    .synchronize = nothing_to_wait_for,
    .wait = event_wait,
    .elapsed = event_elapsed,
    .adopt = event_adopt,
    .native = event_native,
};

const yoke_backend *yoke_backend_entry(void)
{
    static const yoke_backend backend = {
        .size = sizeof backend,
        .version = YOKE_BACKEND_VERSION,
        .name = "serial",
        .is_accelerator = true,
        .open = open_backend,
        .guard = &guards,
        .event = &events,
        .memory = &serial_memory,
        .launch = &serial_launch,
        .compiler = &serial_compiler,
    };
    return &backend;
}
