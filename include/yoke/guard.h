/* Guards switch this thread's device or stream, and put back exactly what they found: on CUDA that
 * may be a foreign context, or none. Leave them in reverse order, on the thread that entered. */
#ifndef YOKE_GUARD_H
#define YOKE_GUARD_H

#include <yoke/stream.h>

YOKE_BEGIN_DECLARATIONS

/* Lives on the caller's stack, and needs no initialising. */
typedef struct yoke_guard {
    void *opaque[8];
} yoke_guard;

YOKE_API yoke_status yoke_guard_device(yoke_guard *guard, int device);

/* Switches to the stream's device, and makes the stream current there. */
YOKE_API yoke_status yoke_guard_stream(yoke_guard *guard, yoke_stream *stream);

/* Cannot fail. Harmless if the guard is NULL, zeroed, failed or already left. */
YOKE_API void yoke_guard_leave(yoke_guard *guard);

/* Declares a guard that leaves on every way out of its block except longjmp:
 *
 *     YOKE_SCOPED_GUARD(guard);
 *     if (yoke_guard_device(&guard, 1) != YOKE_OK) return;
 */
#define YOKE_SCOPED_GUARD(name) __attribute__((cleanup(yoke_guard_leave))) yoke_guard name = {{0}}

YOKE_END_DECLARATIONS

#endif
