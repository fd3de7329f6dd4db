/* Launches and copies in the driver's structs, which streams and graphs both take. */
#ifndef YK_CUDA_PARAMETERS_H
#define YK_CUDA_PARAMETERS_H

#include "backends/cuda/driver.h"

typedef struct yk_cuda_attributes {
    unsigned count;
    yk_CUlaunchAttribute items[7];
} yk_cuda_attributes;

/* Leaves out hints that the device lacks, and the ready event of a function that releases early. */
yoke_status yk_cuda_attributes_of(const yoke_backend_launch *launch, yk_cuda_attributes *attributes,
                                  yoke_failure *failure);

/* Makes the opt-in that a cluster of more than 8 blocks needs. */
yoke_status yk_cuda_allow_cluster(gpu_function function, uint64_t blocks, yoke_failure *failure);

/* For touching rows, or pitches that fit. */
yk_CUDA_MEMCPY3D yk_cuda_copy_of(const yoke_backend_copy *copy);

#endif
