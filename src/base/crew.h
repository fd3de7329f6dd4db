/* A few threads that start when first needed, and sleep between jobs. */
#ifndef YK_BASE_CREW_H
#define YK_BASE_CREW_H

enum { YK_MOST_HANDS = 32 };

/* Those that the calling thread may run on. */
unsigned yk_processor_count(void);

/* Runs `task` as hand 0 on the calling thread, and as hands 1 to `hands` - 1 on those threads that
 * wake before it is through; returns when all are. So the task must share out its work as it goes.
 * One call at a time, with no more hands than processors. */
void yk_crew_run(unsigned hands, void (*task)(void *context, unsigned hand), void *context);

#endif
