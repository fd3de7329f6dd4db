// The same four kernels as dialect.kernel, as a CUDA programmer writes them.

__device__ float across_block(float value, bool maximum)
{
    __shared__ float partial[32];
    for (int step = 16; step; step /= 2) {
        float other = __shfl_xor_sync(~0u, value, step);
        value = maximum ? fmaxf(value, other) : value + other;
    }
    if (threadIdx.x % 32 == 0)
        partial[threadIdx.x / 32] = value;
    __syncthreads();
    value = threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : maximum ? -1e30f : 0;
    for (int step = 16; step; step /= 2) {
        float other = __shfl_xor_sync(~0u, value, step);
        value = maximum ? fmaxf(value, other) : value + other;
    }
    __syncthreads();
    return value;
}

__global__ void axpy(float *y, const float *x, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += 0.5f * x[i];
}

__global__ void reduction(float *y, const float *x, unsigned n)
{
    float sum = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        sum += x[i];
    sum = across_block(sum, false);
    if (threadIdx.x == 0)
        y[blockIdx.x] = sum;
}

__global__ void transpose(float *y, const float *x, unsigned side)
{
    __shared__ float tile[32][33];
    unsigned tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (unsigned row = 0; row < 32; row += 8)
        tile[ty + row][tx] = x[(top + ty + row) * side + left + tx];
    __syncthreads();
    for (unsigned row = 0; row < 32; row += 8)
        y[(left + ty + row) * side + top + tx] = tile[tx][ty + row];
}

__global__ void softmax(float *y, const float *x, unsigned side)
{
    x += (size_t)blockIdx.x * side;
    y += (size_t)blockIdx.x * side;
    float most = -1e30f, sum = 0;
    for (unsigned i = threadIdx.x; i < side; i += blockDim.x)
        most = fmaxf(most, x[i]);
    most = across_block(most, true);
    for (unsigned i = threadIdx.x; i < side; i += blockDim.x)
        sum += expf(x[i] - most);
    float scale = 1 / across_block(sum, false);
    for (unsigned i = threadIdx.x; i < side; i += blockDim.x)
        y[i] = expf(x[i] - most) * scale;
}
