/* Level Zero's events, pooled. One stays signalled until it is reset, and must not be reset while a
 * queued command names it. So each is used once, and comes back only when the last reference to it
 * is gone and the device has signalled it. */
#ifndef YK_LEVEL_ZERO_SIGNAL_H
#define YK_LEVEL_ZERO_SIGNAL_H

#include "backends/level_zero/driver.h"
#include "base/list.h"

typedef enum yk_ze_signal_kind {
    YK_ZE_SIGNAL_PLAIN,
    YK_ZE_SIGNAL_TIMED,
    /* Kept apart: Intel's driver turns an event that an in-order list has signalled into a counter,
     * which the host cannot signal. */
    YK_ZE_SIGNAL_BY_HOST,
    YK_ZE_SIGNAL_KIND_COUNT
} yk_ze_signal_kind;

typedef struct yk_ze_signal {
    ze_event_handle_t event;
    uint64_t *ticks;              /* of a timed one, in pinned memory */
    struct yk_ze_signal *awaited; /* a reference, held for the queued wait that this one follows */
    atomic_uint references;
    yk_ze_signal_kind kind;
    bool queued; /* set by whoever has made sure that it will be signalled */
    yk_link link;
} yk_ze_signal;

/* Gives one reference to a clear signal. May wait for a device that is thousands of them behind. */
yoke_status yk_ze_signal_take(yk_ze_signal_kind kind, yk_ze_signal **signal, yoke_failure *failure);

static inline yk_ze_signal *yk_ze_signal_retain(yk_ze_signal *signal)
{
    signal->references++;
    return signal;
}

/* Takes NULL. */
void yk_ze_signal_release(yk_ze_signal *signal);

#endif
