__device__ __noinline__ int helper(int x)
{
    return x * 3;
}

extern "C" __global__ void plain(int *out)
{
    *out = helper(*out);
}

namespace maths {
__global__ void scale(float *x, float a)
{
    *x *= a;
}
} // namespace maths
