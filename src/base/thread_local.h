#ifndef YK_BASE_THREAD_LOCAL_H
#define YK_BASE_THREAD_LOCAL_H

/* One instruction to reach, where the default model costs a call. A library opened with dlopen gets
 * only a few hundred such bytes, so anything large lives on the heap behind a pointer. */
#define YK_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* For a variable that other files read on a hot path: it spares them a look-up. */
#define YK_HIDDEN __attribute__((visibility("hidden")))

#endif
