/* A few threads that start when first needed, and sleep between jobs. */
#ifndef YK_BASE_CREW_H
#define YK_BASE_CREW_H

#include <yoke/accelerator.h>

/* The user's limit. A default gives way to any limit set otherwise, before or after. */
void yk_crew_limit(unsigned hands, bool is_default);

/* The most hands that a job of the calling thread's can have, itself among them. */
unsigned yk_crew_size(void);

/* Runs `task` as hand 0 on the calling thread, and as hands 1 to `hands` - 1 on those threads that
 * wake before it is through; returns when all are. So the task must share out its work as it goes.
 * While the crew is busy, the caller works alone. Afterwards it stays awake a little, if asked, for
 * a job that is known to follow. */
void yk_crew_run(unsigned hands, unsigned linger_microseconds,
                 void (*task)(void *context, unsigned hand), void *context);

#endif
