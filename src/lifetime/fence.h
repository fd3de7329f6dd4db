/* A fence is one record of a pooled backend event: a point in a stream that anyone may share. */
#ifndef YK_LIFETIME_FENCE_H
#define YK_LIFETIME_FENCE_H

#include <stdatomic.h>

#include <yoke/status.h>

typedef enum yk_fence_kind { YK_FENCE_PLAIN, YK_FENCE_TIMING, YK_FENCE_FOREIGN } yk_fence_kind;

typedef struct yk_fence {
    struct yk_fence *next_idle;
    void *event;
    atomic_int holders;
    int device;
    yk_fence_kind kind;
    bool captured; /* recorded in someone's capture, where it can only be waited for */
    atomic_bool passed;
} yk_fence;

/* These three need the device bound. The first leaves the recording to the caller. The second
 * replaces a held fence, or NULL, with a new record; it reuses one that nobody shares. */
yoke_status yk_fence_take(int device, yk_fence_kind kind, yk_fence **fence);
yoke_status yk_fence_renew(int device, void *stream, yk_fence_kind kind, yk_fence **fence);
yoke_status yk_fence_adopt(int device, void *native, yk_fence **fence);

/* Wherever a fence is taken from here on, NULL is one that has been passed. */
static inline yk_fence *yk_fence_share(yk_fence *fence)
{
    if (fence)
        atomic_fetch_add_explicit(&fence->holders, 1, memory_order_relaxed);
    return fence;
}

/* Calls the driver only for a foreign fence. */
void yk_fence_drop(yk_fence *fence);

static inline bool yk_fence_is_known_passed(const yk_fence *fence)
{
    return !fence || atomic_load_explicit(&fence->passed, memory_order_acquire);
}

/* Both bind the fence's device. */
yoke_status yk_fence_query(yk_fence *fence, bool *passed);
yoke_status yk_fence_synchronize(yk_fence *fence);

/* Makes a backend stream of the bound `device` wait. */
yoke_status yk_fence_hold_up(yk_fence *fence, int device, void *stream);

#endif
