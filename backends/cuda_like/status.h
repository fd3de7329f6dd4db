#ifndef YK_CUDA_LIKE_STATUS_H
#define YK_CUDA_LIKE_STATUS_H

#include <yoke/backend.h>

#include "backends/cuda_like/abi.h"

#define GPU_NO_HOST_MEMORY()                                                                       \
    (yoke_failure_set(failure, YOKE_ERROR_OUT_OF_MEMORY, 0, "out of host memory"),                 \
     YOKE_ERROR_OUT_OF_MEMORY)

/* What a failure that both vendors number alike means to the caller. */
yoke_status yk_gpu_status(gpu_result result);

#endif
