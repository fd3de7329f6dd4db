#include "crowd.h"

#include <pthread.h>

#include "driver.h"
#include "measure.h"

static pthread_barrier_t turnstile;
static void (*thread_task)(int thread, size_t count);
static size_t thread_count_each;

static void *serve(void *index)
{
    driver_start();
    for (;;) {
        pthread_barrier_wait(&turnstile);
        thread_task((int)(intptr_t)index, thread_count_each);
        pthread_barrier_wait(&turnstile);
    }
    return NULL;
}

void on_all_threads(void (*task)(int, size_t), size_t count)
{
    if (!thread_task) {
        MUST(pthread_barrier_init(&turnstile, NULL, THREADS + 1));
        for (intptr_t i = 0; i < THREADS; i++)
            MUST(pthread_create(&(pthread_t){0}, NULL, serve, (void *)i));
    }
    thread_task = task;
    thread_count_each = count / THREADS;
    pthread_barrier_wait(&turnstile);
    pthread_barrier_wait(&turnstile);
}
