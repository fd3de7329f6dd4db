#include "base/crew.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/spinlock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t called = PTHREAD_COND_INITIALIZER;
static struct {
    void (*task)(void *context, unsigned hand);
    void *context;
    unsigned next_hand, hands;
    cpu_set_t processors;
} job;
static unsigned thread_count;
static atomic_uint working;

unsigned yk_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void *serve(void *unused)
{
    cpu_set_t processors;
    sched_getaffinity(0, sizeof processors, &processors);
    for (pthread_mutex_lock(&lock);; pthread_mutex_lock(&lock)) {
        while (job.next_hand >= job.hands)
            pthread_cond_wait(&called, &lock);
        unsigned hand = job.next_hand++;
        working++;
        pthread_mutex_unlock(&lock);
        /* The crew works where the thread that called it may. */
        if (!CPU_EQUAL(&processors, &job.processors)) {
            processors = job.processors;
            sched_setaffinity(0, sizeof processors, &processors);
        }
        job.task(job.context, hand);
        working--;
    }
    return unused;
}

static bool start_thread(void)
{
    /* The host's signals belong to the host's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, "yoke-copy");
        pthread_detach(thread);
    }
    return started;
}

void yk_crew_run(unsigned hands, void (*task)(void *, unsigned), void *context)
{
    while (thread_count + 1 < hands && start_thread())
        thread_count++;
    pthread_mutex_lock(&lock);
    job.task = task;
    job.context = context;
    job.next_hand = 1;
    job.hands = hands;
    sched_getaffinity(0, sizeof job.processors, &job.processors);
    pthread_mutex_unlock(&lock);
    pthread_cond_broadcast(&called);

    task(context, 0);

    pthread_mutex_lock(&lock);
    job.hands = 0;
    pthread_mutex_unlock(&lock);
    for (unsigned rounds = 0; working;)
        yk_back_off(&rounds);
}
