#include "kernels.h"

template <int Copy> __global__ void plain(volatile float *) {}

template <int Copy> __global__ void __launch_bounds__(160) bounded(volatile float *) {}

template <int Copy> __global__ void __cluster_dims__(2, 1, 1) paired(volatile float *) {}

template <int Copy> __global__ void many_registers(volatile float *data)
{
    if (!data)
        return;
    float held[100];
#pragma unroll
    for (int i = 0; i < 100; i++)
        held[i] = data[i];
#pragma unroll
    for (int i = 0; i < 100; i++)
        data[i] = held[99 - i];
}

template <int Copy> __global__ void static_shared(volatile float *data)
{
    __shared__ float table[5004];
    if (!data)
        return;
    table[threadIdx.x] = data[0];
    __syncthreads();
    data[1] = table[blockIdx.x];
}

#define TWINS(name)                                                                                \
    {                                                                                              \
#name, (const void *)name < 0>, (const void *)name < 1>                                    \
    }
const twins kernels[KERNEL_COUNT] = {TWINS(plain), TWINS(bounded), TWINS(many_registers),
                                     TWINS(static_shared), TWINS(paired)};

cudaError_t runtime_best_block(const void *kernel, int limit, size_t fixed_bytes, size_t bytes_each,
                               int *threads, int *grid)
{
    auto bytes_for = [=](int size) { return fixed_bytes + bytes_each * size; };
    return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
        grid, threads, (void (*)(volatile float *))kernel, bytes_for, limit);
}
