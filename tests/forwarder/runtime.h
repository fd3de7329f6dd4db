/* What the files of libamdhip64 share. CUDA and HIP number their results and flags alike. */
#ifndef TESTS_FORWARDER_RUNTIME_H
#define TESTS_FORWARDER_RUNTIME_H

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#pragma GCC visibility pop

#include "forwarder.h"

/* Keeps a failure as the thread's last error until it is read, as ROCm 7 does. */
hipError_t answer(CUresult result);

/* Makes the context of the thread's device current, creating it if need be. */
CUresult enter(void);

/* The body of a function that is one CUDA call. */
#define FORWARD(call)                                                                              \
    CUresult entered = enter();                                                                    \
    return answer(entered ? entered : cu.call)

int device_of_context(CUcontext context);
CUcontext current_context(void);
int device_count(void);

#endif
