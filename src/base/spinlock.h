/* For hot paths: one atomic operation, where a mutex costs two. A waiter spins, yields, then naps.
 */
#ifndef YK_BASE_SPINLOCK_H
#define YK_BASE_SPINLOCK_H

#include <stdatomic.h>

/* Zeroed, it is free. */
typedef struct yk_spinlock {
    atomic_bool taken;
} yk_spinlock;

void yk_spin_contended(yk_spinlock *lock);

static inline void yk_spin_lock(yk_spinlock *lock)
{
    if (__builtin_expect(atomic_exchange_explicit(&lock->taken, 1, memory_order_acquire), 0))
        yk_spin_contended(lock);
}

static inline void yk_spin_unlock(yk_spinlock *lock)
{
    atomic_store_explicit(&lock->taken, 0, memory_order_release);
}

/* One round of waiting for another thread; `rounds` starts at 0. */
void yk_back_off(unsigned *rounds);

#endif
