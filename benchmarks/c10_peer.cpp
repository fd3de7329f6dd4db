#include "c10_peer.h"

#include <c10/core/DeviceGuard.h>
#include <c10/core/Event.h>
#include <c10/core/StreamGuard.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

namespace allocator = c10::cuda::CUDACachingAllocator;

static c10::cuda::CUDAStream own_stream()
{
    thread_local const c10::cuda::CUDAStream stream = c10::cuda::getStreamFromPool();
    return stream;
}

void c10_start()
{
    allocator::init(c10::cuda::device_count());
}

void c10_device_guards(size_t count)
{
    const c10::Device device(c10::kCUDA, 0);
    for (size_t i = 0; i < count; i++)
        const c10::DeviceGuard guard(device);
}

void c10_stream_guards(size_t count)
{
    const c10::Stream stream = own_stream();
    for (size_t i = 0; i < count; i++)
        const c10::StreamGuard guard(stream);
}

void c10_events(size_t count)
{
    const c10::Stream stream = own_stream();
    for (size_t i = 0; i < count; i++) {
        c10::Event event(c10::kCUDA);
        event.record(stream);
    }
}

void c10_churn(const churn_step *steps, size_t count)
{
    const c10::cuda::CUDAStreamGuard guard(own_stream());
    void *places[CHURN_PLACES] = {};
    for (size_t i = 0; i < count; i++) {
        const churn_step &step = steps[i % CHURN_STEPS];
        allocator::raw_delete(places[step.place]);
        places[step.place] = allocator::raw_alloc(step.bytes);
    }
    for (void *pointer : places)
        allocator::raw_delete(pointer);
}

void *c10_allocate(size_t bytes)
{
    return allocator::raw_alloc(bytes);
}

void c10_free(void *pointer)
{
    allocator::raw_delete(pointer);
}

size_t c10_trim()
{
    const auto all = static_cast<size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    const auto peak = allocator::getDeviceStats(0).reserved_bytes[all].peak;
    allocator::emptyCache();
    allocator::resetPeakStats(0);
    return static_cast<size_t>(peak);
}
