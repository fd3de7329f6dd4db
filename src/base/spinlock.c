#include "base/spinlock.h"

#include <sched.h>
#include <time.h>

enum { SPINS = 1000, YIELDS = 100 };

void yk_back_off(unsigned *rounds)
{
    /* Only sleeping lets a holder of lower real-time priority run. */
    if (*rounds >= SPINS + YIELDS)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    else if ((*rounds)++ >= SPINS)
        sched_yield();
}

void yk_spin_contended(yk_spinlock *lock)
{
    unsigned rounds = 0;
    while (atomic_load_explicit(&lock->taken, memory_order_relaxed) ||
           atomic_exchange_explicit(&lock->taken, 1, memory_order_acquire))
        yk_back_off(&rounds);
}
