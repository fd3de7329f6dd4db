/* Threads in tests. cmocka's assertions jump to the main thread's stack, so these use require(). */
#ifndef TESTS_SUPPORT_THREADS_H
#define TESTS_SUPPORT_THREADS_H

#include <pthread.h>
#include <stdio.h>

#include "support/check.h"

enum { MOST_THREADS = 64 };

typedef void thread_body(int index, void *context);

typedef struct test_thread {
    pthread_t id;
    thread_body *body;
    void *context;
    int index;
} test_thread;

/* Ends this thread, and fails the test that joins it. */
#define require(...) ((__VA_ARGS__) ? (void)0 : thread_fail(#__VA_ARGS__, __FILE__, __LINE__))
#define require_ok(...) require((__VA_ARGS__) == YOKE_OK)

__attribute__((noreturn)) static inline void thread_fail(const char *what, const char *file,
                                                         int line)
{
    fprintf(stderr, "%s:%d: not true: %s\n  last error: %s\n", file, line, what,
            yoke_last_error()->message);
    pthread_exit((void *)what);
}

static inline void *thread_main(void *self)
{
    const test_thread *thread = self;
    thread->body(thread->index, thread->context);
    return NULL;
}

static inline void thread_start(test_thread *thread, thread_body *body, int index, void *context)
{
    *thread = (test_thread){.body = body, .context = context, .index = index};
    assert_int_equal(pthread_create(&thread->id, NULL, thread_main, thread), 0);
}

/* False if a requirement ended the thread. */
static inline bool thread_join(test_thread *thread)
{
    void *broken;
    return pthread_join(thread->id, &broken) == 0 && !broken;
}

static inline void run_threads(int count, thread_body *body, void *context)
{
    test_thread threads[MOST_THREADS];
    int failed_threads = 0;
    assert_in_range(count, 1, MOST_THREADS);
    for (int i = 0; i < count; i++)
        thread_start(&threads[i], body, i, context);
    for (int i = 0; i < count; i++)
        failed_threads += !thread_join(&threads[i]);
    assert_int_equal(failed_threads, 0);
}

#endif
