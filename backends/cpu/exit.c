#include "exit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/thread_local.h"
#include "stream.h"

/* What C++ compilers call for a thread_local object with a destructor. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *address_in_library);

/* A stream may be waiting for something that will never come. */
enum { MOST_MILLISECONDS = 5000 };

static atomic_bool exiting;

static void begin_exit(void)
{
    if (atomic_exchange(&exiting, true) || yk_pocl_is_inherited())
        return;
    for (int waited = 0; waited < MOST_MILLISECONDS && yk_cpu_any_stream_is_busy(); waited++)
        usleep(1000);
}

static void end_main_thread(void *unused)
{
    (void)unused;
    begin_exit();
}

static void add_exit_handler(void)
{
    atexit(begin_exit);
}

/* LLVM adds exit handlers as it works, and those run before ours. Only the destructors of the
 * thread that calls exit() run sooner, and only the main thread's run at no other time. */
static void watch_for_exit(void)
{
    static pthread_once_t added = PTHREAD_ONCE_INIT;
    pthread_once(&added, add_exit_handler);
    if (gettid() == getpid())
        __cxa_thread_atexit_impl(end_main_thread, NULL, &exiting);
}

yoke_status yk_cpu_may_use_llvm(yoke_failure *failure)
{
    static YK_THREAD_LOCAL bool watching;
    if (YK_UNLIKELY(exiting))
        return yoke_failure_set(failure, YOKE_ERROR_DRIVER, 0,
                                "the process is exiting, and PoCL can no longer compile or launch");
    if (YK_UNLIKELY(!watching))
        watch_for_exit();
    watching = true;
    return YOKE_OK;
}
