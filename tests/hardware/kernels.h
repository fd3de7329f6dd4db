/* Kernels that end at once when given NULL, each with other limits of its own. */
#ifndef TESTS_HARDWARE_KERNELS_H
#define TESTS_HARDWARE_KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Two copies of one kernel, so that neither side gains from the other's opt-ins. */
typedef struct twins {
    const char *name;
    const void *for_yoke, *for_cuda;
} twins;

enum { KERNEL_COUNT = 5 };
extern const twins kernels[KERNEL_COUNT];

/* The runtime's own search, which only C++ can call. */
cudaError_t runtime_best_block(const void *kernel, int limit, size_t fixed_bytes, size_t bytes_each,
                               int *threads, int *grid);

#ifdef __cplusplus
}
#endif

#endif
