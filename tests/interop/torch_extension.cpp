// A PyTorch operator in two forms, and what lets yoke follow PyTorch's stream and share its pool.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <yoke/yoke.hpp>

#include "add.kernel.h"

namespace {

namespace pool = c10::cuda::CUDACachingAllocator;

void add_on(yoke_stream *stream, const at::Tensor &x, double amount)
{
    static const yoke::module module = yoke::module_compile(add_kernel);
    static yoke_kernel *const kernel = yoke::module_kernel(module, "add");
    TORCH_CHECK(x.is_contiguous() && x.numel() <= UINT32_MAX, "x must be contiguous and small");

    yoke_launch_config config{};
    config.grid = YOKE_DIM((x.numel() + 255) / 256);
    config.block = YOKE_DIM(256);
    config.stream = stream;
    config.flags = YOKE_LAUNCH_ALLOW_EMPTY;
    yoke::launch(kernel, config, x.data_ptr<float>(), float(amount), unsigned(x.numel()));
}

void add_following(const at::Tensor &x, double amount)
{
    const yoke::device_guard guard(x.get_device());
    add_on(nullptr, x, amount);
}

void add_wrapping(const at::Tensor &x, double amount)
{
    const c10::cuda::CUDAStream current = c10::cuda::getCurrentCUDAStream(x.get_device());
    add_on(yoke::stream_wrap(x.get_device(), current.stream()).get(), x, amount);
}

void *allocate(void *, int, size_t bytes, void *stream) noexcept
{
    try {
        return pool::raw_alloc_with_stream(bytes, static_cast<cudaStream_t>(stream));
    } catch (const c10::Error &) {
        return nullptr;
    }
}

void release(void *, int, void *pointer, size_t) noexcept
{
    pool::raw_delete(pointer);
}

} // namespace

extern "C" void *torch_current_stream(int *device) noexcept
{
    // To PyTorch, too, -1 is the current device.
    const c10::cuda::CUDAStream current =
        c10::cuda::getCurrentCUDAStream(c10::DeviceIndex(*device));
    *device = current.device_index(); // NOLINT(bugprone-signed-char-misuse): a number, not text
    return current.stream();
}

extern "C" yoke_status torch_share_pool()
{
    const yoke_memory_source source = {nullptr, allocate, release};
    return yoke_memory_use_source(&source);
}

TORCH_LIBRARY(yoke, operators)
{
    operators.def("add_following(Tensor(a!) x, float amount) -> ()", add_following);
    operators.def("add_wrapping(Tensor(a!) x, float amount) -> ()", add_wrapping);
}
