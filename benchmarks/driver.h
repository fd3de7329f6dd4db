/* The raw CUDA driver, as the peer: the same kernels, compiled and launched without yoke. */
#ifndef BENCHMARKS_DRIVER_H
#define BENCHMARKS_DRIVER_H

#include <cuda.h>

/* Makes device 0's primary context current. */
void driver_start(void);

/* Plain CUDA C++, or the dialect; either way the kernels keep their plain names. */
CUmodule driver_compile(const char *source);
CUfunction driver_kernel(CUmodule module, const char *name);

CUstream driver_stream(void);

#endif
