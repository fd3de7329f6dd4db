/* PoCL compiles a kernel for each new block shape as the launch starts, on a thread of its own, and
 * crashes if exit() destroys LLVM meanwhile. So exit first waits for the launches in flight, and
 * exit handlers can release things but neither compile nor launch. */
#ifndef YK_CPU_EXIT_H
#define YK_CPU_EXIT_H

#include <yoke/backend.h>

/* Comes before each build and launch. */
yoke_status yk_cpu_may_use_llvm(yoke_failure *failure);

#endif
