/* Calls straight into the CUDA or HIP face, as a neighbour such as PyTorch makes them. */
#ifndef TESTS_DRIVERS_SUITE_RAW_H
#define TESTS_DRIVERS_SUITE_RAW_H

#include <dlfcn.h>

#include "drivers/suite/fixture.h"
#include "face.h"

#define QUOTE(symbol) #symbol
#define RAW_SYMBOL(symbol) (__extension__(__typeof__(symbol) *) raw_find(QUOTE(symbol)))
#define RAW(cuda, hip) RAW_SYMBOL(EITHER(cuda, hip))
#define assert_raw(...) assert_int_equal(__VA_ARGS__, 0)

typedef EITHER(CUstream, hipStream_t) raw_stream;

/* Starts yoke, which opens the driver first. */
static inline void *raw_find(const char *symbol)
{
    if (!yoke_library_path(0))
        device_count();
    return dlsym(dlopen(yoke_library_path(0), RTLD_NOW), symbol);
}

static inline void *context_of(int device)
{
    void *context;
    assert_ok(yoke_device_native(device, NULL, &context));
    return context;
}

static inline raw_stream raw_new_stream(bool blocking)
{
    raw_stream stream;
    assert_ok(yoke_device_set(YOKE_CURRENT_DEVICE));
    assert_raw(RAW(cuStreamCreateWithPriority, hipStreamCreateWithPriority)(&stream, !blocking, 0));
    return stream;
}

#endif
