/* Calls that a test expects to succeed, as expressions. */
#ifndef TESTS_SUPPORT_SHORTCUTS_H
#define TESTS_SUPPORT_SHORTCUTS_H

#include "support/check.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

static inline bool backend_is(const char *name)
{
    const char *chosen;
    assert_ok(yoke_accelerator(&chosen));
    return strcmp(chosen, name) == 0;
}

static inline int device_count(void)
{
    int count;
    assert_ok(yoke_device_count(&count));
    return count;
}

static inline int last_device(void)
{
    return device_count() - 1;
}

static inline int current_device(void)
{
    int device;
    assert_ok(yoke_device_get(&device));
    return device;
}

static inline yoke_device_properties properties_of(int device)
{
    yoke_device_properties properties;
    assert_ok(yoke_device_describe(device, &properties));
    return properties;
}

static inline yoke_memory_stats memory_of(int device)
{
    yoke_memory_stats stats;
    assert_ok(yoke_memory_describe(device, &stats));
    return stats;
}

static inline yoke_stream *current_stream(int device)
{
    yoke_stream *stream;
    assert_ok(yoke_stream_get(device, &stream));
    return stream;
}

static inline yoke_stream *new_stream(int device)
{
    yoke_stream *stream;
    assert_ok(yoke_stream_create(device, 0, &stream));
    return stream;
}

static inline void *native_of(yoke_stream *stream)
{
    void *native;
    assert_ok(yoke_stream_native(stream, &native));
    return native;
}

static inline bool stream_is_done(yoke_stream *stream)
{
    bool done;
    assert_ok(yoke_stream_query(stream, &done));
    return done;
}

static inline yoke_event *new_event(unsigned flags)
{
    yoke_event *event;
    assert_ok(yoke_event_create(flags, &event));
    return event;
}

static inline yoke_event *recorded_event(yoke_stream *stream)
{
    yoke_event *event = new_event(0);
    assert_ok(yoke_event_record(event, stream));
    return event;
}

static inline bool event_is_done(yoke_event *event)
{
    bool done;
    assert_ok(yoke_event_query(event, &done));
    return done;
}

/* Later work on `later` waits for the work so far on `earlier`. */
static inline void order_streams(yoke_stream *earlier, yoke_stream *later)
{
    yoke_event *event = recorded_event(earlier);
    assert_ok(yoke_stream_wait(later, event));
    yoke_event_destroy(event);
}

static inline void *new_block(size_t bytes, yoke_stream *stream)
{
    void *pointer;
    assert_ok(yoke_alloc(bytes, stream, &pointer));
    return pointer;
}

static inline void *new_pinned(size_t bytes)
{
    void *pointer;
    assert_ok(yoke_alloc_pinned(bytes, &pointer));
    return pointer;
}

static inline bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

#endif
