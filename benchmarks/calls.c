#include <stdio.h>

#include "c10_peer.h"
#include "program.h"

/* What a call may lose to the driver's: the larger of the two. */
#define WITHIN_BOUNDS(calls) 1 / 1.05, 50 * (calls)

#define REPEAT(name, ...)                                                                          \
    static void name(size_t count)                                                                 \
    {                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                       \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }

static yoke_stream *wrapped, *used, *stream;
static yoke_event *event, *timed[2];
static yoke_guard guard;
static CUevent native_event, native_timed[2];
static CUstream native, native_stream;
static CUcontext context;
static bool done;
static int device;
static double elapsed;
static float native_elapsed;
static size_t free_bytes, total_bytes;

/* clang-format off */
REPEAT(device_guards, MUST(yoke_guard_device(&guard, 0)); yoke_guard_leave(&guard))
REPEAT(stream_guards, MUST(yoke_guard_stream(&guard, ours.stream)); yoke_guard_leave(&guard))
REPEAT(two_context_reads, cuCtxGetCurrent(&context); cuCtxGetCurrent(&context))

/* On a wrapped stream, which costs yoke the most. */
REPEAT(events, yoke_event *made; MUST(yoke_event_create(0, &made));
       MUST(yoke_event_record(made, wrapped)); yoke_event_destroy(made))

/* What a query needs around it to find its device and to break nobody's capture. */
REPEAT(careful_query, CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED; CUstreamCaptureStatus status;
       cuCtxGetCurrent(&context); cuStreamIsCapturing(native, &status); cuThreadExchangeStreamCaptureMode(&mode);
       MUST(cuStreamQuery(native)); cuThreadExchangeStreamCaptureMode(&mode))

REPEAT(get_device, MUST(yoke_device_get(&device)))
REPEAT(driver_get_device, MUST(cuCtxGetDevice(&device)))
REPEAT(set_device, MUST(yoke_device_set(0)))
REPEAT(driver_set_device, MUST(cuCtxSetCurrent(context)))
REPEAT(wait_device, MUST(yoke_device_synchronize(0)))
REPEAT(driver_wait_device, MUST(cuCtxSynchronize()))
REPEAT(wait_stream, MUST(yoke_stream_synchronize(used)))
REPEAT(driver_wait_stream, MUST(cuStreamSynchronize(native)))
REPEAT(query_stream, MUST(yoke_stream_query(used, &done)))
REPEAT(driver_query_stream, MUST(cuStreamQuery(native)))
REPEAT(make_stream, MUST(yoke_stream_create(0, 0, &stream)); yoke_stream_destroy(stream))
REPEAT(driver_make_stream, native_stream = driver_stream(); MUST(cuStreamDestroy(native_stream)))
REPEAT(wrap_stream, MUST(yoke_stream_wrap(0, theirs.stream, &stream)); yoke_stream_destroy(stream))
REPEAT(record, MUST(yoke_event_record(event, used)))
REPEAT(driver_record, MUST(cuEventRecord(native_event, native)))
REPEAT(record_and_query, record(1); MUST(yoke_event_query(event, &done)))
REPEAT(driver_record_and_query, driver_record(1); cuEventQuery(native_event))
REPEAT(record_and_wait, record(1); MUST(yoke_event_synchronize(event)))
REPEAT(driver_record_and_wait, driver_record(1); MUST(cuEventSynchronize(native_event)))
REPEAT(hold_up, record(1); MUST(yoke_stream_wait(ours.stream, event)))
REPEAT(driver_hold_up, driver_record(1); MUST(cuStreamWaitEvent(theirs.stream, native_event, 0)))
REPEAT(time_span, MUST(yoke_event_record(timed[0], used)); MUST(yoke_event_record(timed[1], used));
       MUST(yoke_event_elapsed(timed[0], timed[1], &elapsed)))
REPEAT(driver_time_span, MUST(cuEventRecord(native_timed[0], native)); MUST(cuEventRecord(native_timed[1], native));
       MUST(cuEventSynchronize(native_timed[1])); MUST(cuEventElapsedTime(&native_elapsed, native_timed[0], native_timed[1])))
REPEAT(fill, MUST(yoke_fill(ours.buffers[0], &device, 4, 4096, ours.stream)))
REPEAT(driver_fill, MUST(cuMemsetD32Async((CUdeviceptr)theirs.buffers[0], (unsigned)device, 1024, theirs.stream)))
REPEAT(copy, MUST(yoke_copy(ours.buffers[0], ours.buffers[1], 4096, ours.stream)))
REPEAT(driver_copy, MUST(cuMemcpyDtoDAsync((CUdeviceptr)theirs.buffers[0], (CUdeviceptr)theirs.buffers[1], 4096, theirs.stream)))
REPEAT(own_pointer, MUST(yoke_pointer_device(ours.buffers[0], &device)))
REPEAT(foreign_pointer, MUST(yoke_pointer_device(theirs.buffers[0], &device)))
REPEAT(driver_pointer, MUST(cuPointerGetAttribute(&device, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (CUdeviceptr)theirs.buffers[0])))
REPEAT(available, MUST(yoke_memory_available(0, &free_bytes, &total_bytes)))
REPEAT(driver_available, MUST(cuMemGetInfo(&free_bytes, &total_bytes)))
/* clang-format on */

static void settle(void)
{
    MUST(cuCtxSynchronize());
}

static const comparison rows[] = {
    {"device guard", "c10::DeviceGuard", device_guards, c10_device_guards, 200000, .target = 5},
    {"device guard", "2 cuCtxGetCurrent", device_guards, two_context_reads, .count = 200000},
    {"stream guard", "c10::StreamGuard", stream_guards, c10_stream_guards, 200000, .target = 5},
    {"event create, record, destroy", "c10::Event", events, c10_events, 5000, .target = 3},
    {"stream wrap and destroy", "cuEventRecord", wrap_stream, driver_record, .count = 2000},
};

static const struct {
    const char *work, *against;
    work_function *yoke, *peer;
    size_t count;
    int further_calls;
} replacements[] = {
    {"synchronise an idle stream", "cuStreamSynchronize", wait_stream, driver_wait_stream, 2000},
    {"query an idle stream", "cuStreamQuery", query_stream, driver_query_stream, 2000},
    {"event record", "cuEventRecord", record, driver_record, 2000},
    {"event record and query", "with cuEventQuery", record_and_query, driver_record_and_query, 2000,
     1},
    {"event record and synchronise", "with cuEventSynchronize", record_and_wait,
     driver_record_and_wait, 2000, 1},
    {"event record and stream wait", "with cuStreamWaitEvent", hold_up, driver_hold_up, 2000, 1},
    {"two timing events, elapsed", "cuEventElapsedTime", time_span, driver_time_span, 100, 2},
    {"get device", "cuCtxGetDevice", get_device, driver_get_device, 50000},
    {"set device", "cuCtxSetCurrent", set_device, driver_set_device, 50000},
    {"synchronise an idle device", "cuCtxSynchronize", wait_device, driver_wait_device, 500},
    {"stream create and destroy", "cuStreamCreate, Destroy", make_stream, driver_make_stream, 100,
     1},
    {"fill 4 KiB", "cuMemsetD32Async", fill, driver_fill, 400},
    {"copy 4 KiB on the device", "cuMemcpyDtoDAsync", copy, driver_copy, 400},
    {"device of yoke's pointer", "cuPointerGetAttribute", own_pointer, driver_pointer, 20000},
    {"device of a foreign pointer", "cuPointerGetAttribute", foreign_pointer, driver_pointer,
     20000},
    {"free and total memory", "cuMemGetInfo", available, driver_available, 20},
};

/* The first few rows use the stream `used`. */
enum { ON_ANY_STREAM = 7 };

static void compare_replacements(size_t count)
{
    for (size_t i = 0; i < count; i++)
        compare(&(comparison){replacements[i].work, replacements[i].against, replacements[i].yoke,
                              replacements[i].peer, replacements[i].count,
                              WITHIN_BOUNDS(1 + replacements[i].further_calls), .tidy = settle,
                              .rounds = 41});
}

void measure_calls(void)
{
    program_start();
    if (c10_start)
        c10_start();
    MUST(cuCtxGetCurrent(&context));
    MUST(yoke_stream_wrap(0, native = driver_stream(), &wrapped));
    MUST(yoke_event_create(0, &event));
    MUST(cuEventCreate(&native_event, CU_EVENT_DISABLE_TIMING));
    for (int i = 0; i < 2; i++) {
        MUST(yoke_event_create(YOKE_EVENT_TIMING, &timed[i]));
        MUST(cuEventCreate(&native_timed[i], CU_EVENT_DEFAULT));
    }
    for (size_t i = 0; i < COUNT(rows); i++)
        compare(&rows[i]);
    MUST(yoke_stream_create(0, 0, &used));
    compare_replacements(COUNT(replacements));
    yoke_stream_destroy(used);
    printf("on a wrapped stream\n");
    used = wrapped;
    compare_replacements(ON_ANY_STREAM);
    compare(&(comparison){"query an idle stream, against its floor", "5 driver calls", query_stream,
                          careful_query, 2000, .rounds = 41});
    yoke_stream_destroy(wrapped);
}
