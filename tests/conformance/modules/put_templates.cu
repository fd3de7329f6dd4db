/* Plain CUDA, which is plain HIP too. */
__device__ int offset = 40;

extern "C" __global__ void put(int *out, int more)
{
    *out = offset + more;
}

__global__ void put_mangled(int *out, int more)
{
    *out = 50 + more;
}

namespace sizes {
template <class T, int times> __global__ void put(int *out, int more)
{
    *out = (int)sizeof(T) * times + more;
}
} // namespace sizes
