/* Counts, objects, injected failures and pauses. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/heap.h"
#include "unit/core/stepped/parts.h"

enum { NO_SLOT = -1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object *objects;
static long alive[KIND_COUNT];

/* Relaxed, so that counting hides no race of the core's from ThreadSanitizer. */
#define BUMP(counter, step) atomic_fetch_add_explicit(&(counter), step, memory_order_relaxed)
static atomic_long calls[ANY_SLOT];
static atomic_long passes_left, failures_left, failures;
static atomic_int failing_slot = NO_SLOT, failing_status, paused_slot = NO_SLOT;
static sem_t paused, resumed;

void stepped_broken(const char *where, const char *promise)
{
    fprintf(stderr, "the stepped backend's %s was promised: %s\n", where, promise);
    abort();
}

int stepped_lock(void)
{
    return pthread_mutex_lock(&lock);
}

void stepped_unlock(__attribute__((unused)) const int *locked)
{
    pthread_mutex_unlock(&lock);
}

yoke_status stepped_enter(stepped_slot slot, yoke_failure *failure)
{
    BUMP(calls[slot], 1);
    int expected = (int)slot, failing = failing_slot;
    if (paused_slot == expected &&
        atomic_compare_exchange_strong(&paused_slot, &expected, NO_SLOT)) {
        sem_post(&paused);
        sem_wait(&resumed);
    }
    if (!failure || (failing != ANY_SLOT && failing != (int)slot) || BUMP(passes_left, -1) > 0 ||
        BUMP(failures_left, -1) <= 0)
        return YOKE_OK;
    long number = BUMP(failures, 1) + 1;
    return yoke_failure_set(failure, (yoke_status)failing_status, 1000 + number,
                            "injected failure %ld, in slot %d", number, (int)slot);
}

void stepped_fail(stepped_slot slot, long passes, long times, yoke_status status)
{
    passes_left = passes;
    failures_left = times;
    failures = 0;
    failing_status = (int)status;
    failing_slot = times ? (int)slot : NO_SLOT;
}

long stepped_failures(void)
{
    return failures;
}

void stepped_pause(stepped_slot slot)
{
    sem_init(&paused, 0, 0);
    sem_init(&resumed, 0, 0);
    paused_slot = (int)slot;
}

void stepped_await_pause(void)
{
    sem_wait(&paused);
}

void stepped_resume(void)
{
    sem_post(&resumed);
}

long stepped_calls(stepped_slot slot)
{
    long sum = 0;
    for (stepped_slot each = 0; each < ANY_SLOT; each++)
        sum += slot == each || slot == ANY_SLOT ? calls[each] : 0;
    return sum;
}

long stepped_waits(void)
{
    return calls[SLOT_DEVICE_SYNCHRONIZE] + calls[SLOT_STREAM_SYNCHRONIZE] +
           calls[SLOT_EVENT_SYNCHRONIZE];
}

long stepped_alive(stepped_kind kind)
{
    LOCKED;
    return alive[kind];
}

void *stepped_zeroed(size_t bytes)
{
    void *pointer = __real_calloc(1, bytes);
    PROMISED(pointer);
    return pointer;
}

void stepped_free(void *pointer)
{
    __real_free(pointer);
}

void *stepped_new(stepped_kind kind, int device, size_t bytes)
{
    object *made = stepped_zeroed(bytes);
    *made = (object){.next = objects, .kind = kind, .device = device, .alive = true};
    alive[kind]++;
    return objects = made;
}

void *stepped_use(void *handle, stepped_kind kind)
{
    object *used = handle;
    PROMISED(used && used->alive && used->kind == kind);
    stepped_check_current(used->device);
    return used;
}

void stepped_destroy(void *handle, stepped_kind kind)
{
    object *destroyed = handle;
    PROMISED(destroyed && destroyed->alive && destroyed->kind == kind);
    PROMISED(destroyed->pending == 0);
    destroyed->alive = false;
    alive[kind]--;
}
