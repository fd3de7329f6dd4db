/* How many launches a batch holds before it submits them.
 *
 * The device starts on a short first chain while the host fills longer ones, which cost less a
 * launch. But what is held when the batch ends runs with the host idle, so it must stay a small
 * part of the whole. Starting over at each flush cuts a step that comes again at the same places,
 * where it finds its chains. */
#ifndef YK_QUEUE_PACE_H
#define YK_QUEUE_PACE_H

#include "queue/convoy.h"

/* Zeroed, it starts over. */
typedef struct yk_pace {
    size_t step, launched;
    size_t length;    /* 0 for the first */
    uint64_t resumed; /* on the holding thread's own clock; 0 while that is not read */
    bool is_slow;
} yk_pace;

enum { YK_FIRST_CHAIN = 8 };

static inline bool yk_pace_is_due(const yk_pace *pace, size_t held)
{
    return held >= (pace->length ? pace->length : YK_FIRST_CHAIN);
}

/* Around a submission that was due. */
void yk_pace_pause(yk_pace *pace, size_t held);
void yk_pace_resume(yk_pace *pace, bool wants_convoys);

#endif
