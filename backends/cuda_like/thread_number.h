#ifndef YK_CUDA_LIKE_THREAD_NUMBER_H
#define YK_CUDA_LIKE_THREAD_NUMBER_H

#include <stdint.h>

/* Never 0, and unlike a pthread_t never used again. */
__attribute__((cold)) uint64_t yk_gpu_thread_number(void);

#endif
