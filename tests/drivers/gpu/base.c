/* The lock, the clock and host memory. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "drivers/gpu/internal.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void sim_lock(void)
{
    pthread_mutex_lock(&lock);
}

void sim_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

uint64_t sim_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

bool sim_sleep(uint64_t deadline)
{
    if (deadline == SIM_FOREVER)
        return pthread_cond_wait(&changed, &lock) == 0;
    struct timespec until = {(time_t)(deadline / NANOSECONDS_PER_SECOND),
                             (long)(deadline % NANOSECONDS_PER_SECOND)};
    return deadline > sim_now() &&
           pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &until) == 0;
}

void sim_wake(void)
{
    pthread_cond_broadcast(&changed);
}

void *sim_grow(void *array, size_t bytes)
{
    void *grown = realloc(array, bytes ? bytes : 1);
    SIM_REQUIRE(grown, "the host has no room for %zu bytes", bytes);
    return grown;
}

void *sim_new(size_t bytes)
{
    return memset(sim_grow(NULL, bytes), 0, bytes);
}

void *sim_duplicate(const void *bytes, size_t count)
{
    char *copy = sim_grow(NULL, count + 1);
    copy[count] = 0;
    return count ? memcpy(copy, bytes, count) : copy;
}
