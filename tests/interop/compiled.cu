// A framework's existing kernel, which nvcc builds into a library, a fatbin and PTX.
#include <yoke/module.h>

__global__ void add(float *x, float amount, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        x[i] += amount;
}

extern "C" yoke_status wrap_add(yoke_module **module, yoke_kernel **kernel)
{
    return yoke_kernel_wrap_symbol((const void *)add, (yoke_symbol_resolver *)cudaGetFuncBySymbol,
                                   module, kernel);
}
