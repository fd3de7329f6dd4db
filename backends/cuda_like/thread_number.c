#include "backends/cuda_like/thread_number.h"

#include <stdatomic.h>

#include "base/thread_local.h"

uint64_t yk_gpu_thread_number(void)
{
    static atomic_uint_least64_t threads;
    static YK_THREAD_LOCAL uint64_t number;
    if (!number)
        number = atomic_fetch_add_explicit(&threads, 1, memory_order_relaxed) + 1;
    return number;
}
