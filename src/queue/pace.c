#include "queue/pace.h"

#include <time.h>

/* A host that takes this long over each launch gains next to nothing from long chains, and would
 * leave the device idle while it filled them. */
enum { SLOW_NANOSECONDS = 20000, SLOW_HOSTS_STEP = 1 };

static const unsigned char lengths[] = {YK_FIRST_CHAIN,  16, 16, 32, 32, 32, 64, 64, 64,
                                        YK_LONGEST_CHAIN};

/* The thread's own, so that losing the processor for a while does not move the cuts. */
static uint64_t nanoseconds_worked(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void yk_pace_pause(yk_pace *pace, size_t held)
{
    pace->launched += held;
    pace->is_slow = pace->resumed && nanoseconds_worked() - pace->resumed > held * SLOW_NANOSECONDS;
}

void yk_pace_resume(yk_pace *pace, bool wants_convoys)
{
    if (pace->is_slow)
        pace->step = SLOW_HOSTS_STEP;
    else if (pace->step + 1 < YK_COUNT(lengths))
        pace->step++;
    pace->length = lengths[pace->step];
    /* A shorter convoy gains nothing from a second thread. */
    if (wants_convoys && pace->length == YK_LONGEST_CHAIN &&
        pace->launched / 4 >= YK_LONGEST_CONVOY / 2)
        pace->length =
            pace->launched / 4 >= YK_LONGEST_CONVOY ? YK_LONGEST_CONVOY : YK_LONGEST_CONVOY / 2;
    /* The first chains are too short for the time to matter, or to be worth a system call. */
    pace->resumed = pace->step > SLOW_HOSTS_STEP || pace->is_slow ? nanoseconds_worked() : 0;
}
