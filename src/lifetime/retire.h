/* Retire lists: things that are no longer wanted, waiting to outlast the work that may use them.
 * Adding one calls no driver. Its owner collects it later, many things to a fence. */
#ifndef YK_LIFETIME_RETIRE_H
#define YK_LIFETIME_RETIRE_H

#include <pthread.h>

#include "lifetime/reference.h"
#include "lifetime/timeline.h"

typedef struct yk_retirees {
    yk_retiree *first, *last;
    size_t count;
    uint64_t since; /* the earliest among them */
} yk_retirees;

typedef struct yk_retire_list {
    /* Gets back a chain of things that no work needs. */
    void (*finish)(struct yk_retire_list *list, yk_retiree *things);
    /* The stream in whose order they will be used again, and whose work they need not outlast. */
    yk_timeline *owner;

    yk_spinlock lock;
    yk_retirees unfenced;
    atomic_size_t unfenced_count; /* for reading without the lock */

    pthread_mutex_t collecting;
    struct yk_cohort *oldest, *newest;
    atomic_bool has_cohorts;
} yk_retire_list;

/* `since` is the tick of the activity clock before which no work could have known of it. */
void yk_retire(yk_retire_list *list, yk_retiree *thing, uint64_t since);

static inline bool yk_retire_list_is_empty(const yk_retire_list *list)
{
    return !atomic_load_explicit(&list->unfenced_count, memory_order_relaxed) &&
           !atomic_load_explicit(&list->has_cohorts, memory_order_relaxed);
}

/* Enough things to be worth a fence on every busy stream. */
static inline bool yk_retire_list_is_due(const yk_retire_list *list)
{
    return atomic_load_explicit(&list->unfenced_count, memory_order_relaxed) >= 256;
}

/* Finishes what is ready, and neither waits nor fails. */
void yk_retire_collect(yk_retire_list *list);

/* Finishes everything, by waiting. */
yoke_status yk_retire_drain(yk_retire_list *list);

/* Finishes everything by making the owner, whose device is bound, wait in the host's place. Does
 * nothing while another thread is collecting, since that one may be waiting for a device. */
void yk_retire_hold_up_owner(yk_retire_list *list);

/* Whether yk_references_collect has anything to look at. */
bool yk_references_are_retired(void);

/* yk_references_collect, once enough have added up. */
void yk_references_collect_if_due(void);

/* yk_retire_drain for the objects of reference.h, and those that they release in turn. */
yoke_status yk_references_drain(void);

/* Waits for what every stream has been given. */
yoke_status yk_wait_for_work_so_far(void);

#endif
