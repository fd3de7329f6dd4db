// The C interface in C++17: guards that restore when an exception passes, handles that own, and a
// variadic launch. A failure throws yoke::error. For any other call, use yoke::check(yoke_...()).
#ifndef YOKE_HPP
#define YOKE_HPP

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <stdexcept>
#include <type_traits>

#include <yoke/yoke.h>

namespace yoke {

// A copy of a yoke_error, which later failures leave alone.
class error : public std::runtime_error {
public:
    explicit error(const yoke_error &failure) : runtime_error(failure.message), details_(failure) {}

    yoke_status status() const noexcept { return details_.status; }

    yoke_error details() const noexcept
    {
        yoke_error copy = details_;
        copy.message = what();
        return copy;
    }

private:
    yoke_error details_;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_last_error()
{
    throw error(*yoke_last_error());
}

} // namespace detail

inline void check(yoke_status status)
{
    if (status != YOKE_OK)
        detail::throw_last_error();
}

// ---- Guards. They leave in reverse order on the thread that entered, so none can be moved. ----

namespace detail {

class guard {
public:
    guard() = default;
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;
    ~guard() { leave(); }

    void enter_device(int device) { check(yoke_guard_device(&state_, device)); }
    void enter_stream(yoke_stream *stream) { check(yoke_guard_stream(&state_, stream)); }
    void leave() noexcept { yoke_guard_leave(&state_); }

private:
    yoke_guard state_{};
};

} // namespace detail

class device_guard : detail::guard {
public:
    [[nodiscard]] explicit device_guard(int device) { enter_device(device); }
};

// Switches to the stream's device, and makes the stream current there.
class stream_guard : detail::guard {
public:
    [[nodiscard]] explicit stream_guard(yoke_stream *stream) { enter_stream(stream); }
};

// Does nothing without a device.
class optional_device_guard : detail::guard {
public:
    [[nodiscard]] explicit optional_device_guard(std::optional<int> device = std::nullopt)
    {
        reset(device);
    }

    // Leaves, and enters again if there is a device.
    void reset(std::optional<int> device = std::nullopt)
    {
        leave();
        if (device)
            enter_device(*device);
    }
};

// Does nothing without a stream. As everywhere, nullptr is a stream: the current one.
class optional_stream_guard : detail::guard {
public:
    [[nodiscard]] explicit optional_stream_guard(std::optional<yoke_stream *> stream = std::nullopt)
    {
        reset(stream);
    }

    // Leaves, and enters again if there is a stream.
    void reset(std::optional<yoke_stream *> stream = std::nullopt)
    {
        leave();
        if (stream)
            enter_stream(*stream);
    }
};

// Makes each stream current on its device, then guards the device that was current before.
class multi_stream_guard {
public:
    [[nodiscard]] multi_stream_guard(yoke_stream *const *streams, std::size_t count)
        : streams_(new detail::guard[count])
    {
        int device = 0;
        check(yoke_device_get(&device));
        for (std::size_t i = 0; i < count; i++)
            streams_[i].enter_stream(streams[i]);
        device_.enter_device(device);
    }

    // From a list in braces, or any contiguous container of yoke_stream *.
    template <class Streams = std::initializer_list<yoke_stream *>>
    [[nodiscard]] explicit multi_stream_guard(const Streams &streams)
        : multi_stream_guard(std::data(streams), std::size(streams))
    {
    }

private:
    // Members and arrays are destroyed last to first, which is the order in which guards leave.
    std::unique_ptr<detail::guard[]> streams_;
    detail::guard device_;
};

// ---- Owning handles: get() borrows, and a constructor adopts what a C call made. ----

namespace detail {

template <auto destroy> struct deleter {
    template <class T> void operator()(T *object) const noexcept { destroy(object); }
};

// Calls a C function whose last parameter is its output.
template <class Handle, class Create, class... Inputs> Handle make(Create create, Inputs... inputs)
{
    typename Handle::pointer object = nullptr;
    check(create(inputs..., &object));
    return Handle(object);
}

} // namespace detail

using stream = std::unique_ptr<yoke_stream, detail::deleter<yoke_stream_destroy>>;
using event = std::unique_ptr<yoke_event, detail::deleter<yoke_event_destroy>>;
using module = std::unique_ptr<yoke_module, detail::deleter<yoke_module_destroy>>;
using prepared = std::unique_ptr<yoke_prepared, detail::deleter<yoke_prepared_destroy>>;
using graph = std::unique_ptr<yoke_graph, detail::deleter<yoke_graph_destroy>>;
template <class T = void> using memory = std::unique_ptr<T, detail::deleter<yoke_free>>;

inline stream stream_create(int device = YOKE_CURRENT_DEVICE, int priority = 0)
{
    return detail::make<stream>(yoke_stream_create, device, priority);
}

inline stream stream_wrap(int device, void *native)
{
    return detail::make<stream>(yoke_stream_wrap, device, native);
}

inline event event_create(unsigned flags = 0)
{
    return detail::make<event>(yoke_event_create, flags);
}

inline yoke::module module_compile(const char *source, const yoke_compile_options &options = {})
{
    return detail::make<module>(yoke_module_compile_sized, source, &options, sizeof options);
}

inline yoke::module module_load(const void *image, std::size_t bytes)
{
    return detail::make<module>(yoke_module_load, image, bytes);
}

// The module owns the kernel.
inline yoke_kernel *module_kernel(const yoke::module &owner, const char *name)
{
    yoke_kernel *kernel = nullptr;
    check(yoke_module_kernel(owner.get(), name, &kernel));
    return kernel;
}
yoke_kernel *module_kernel(yoke::module &&owner, const char *name) = delete;

inline prepared prepared_create(yoke_kernel *kernel, const yoke_launch_config &config)
{
    return detail::make<prepared>(yoke_prepared_create_sized, kernel, &config, sizeof config);
}

namespace detail {

template <class T, class Allocate, class... Inputs>
memory<T> allocate(Allocate function, std::size_t count, Inputs... inputs)
{
    static_assert(std::is_trivially_copyable_v<T>, "device memory holds trivially copyable types");
    // A size that overflows must stay too large.
    std::size_t bytes = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
    return memory<T>(static_cast<T *>(make<memory<>>(function, bytes, inputs...).release()));
}

} // namespace detail

// `count` elements, uninitialised.
template <class T> memory<T> alloc(std::size_t count, yoke_stream *queue = nullptr)
{
    return detail::allocate<T>(yoke_alloc, count, queue);
}

template <class T> memory<T> alloc_pinned(std::size_t count)
{
    return detail::allocate<T>(yoke_alloc_pinned, count);
}

// ---- Launches. Arguments must be trivially copyable; a null pointer is nullptr, not NULL. ----

namespace detail {

// Calls a C function whose last parameters are `args, count`.
template <class Call, class... Arguments> void pass(Call call, const Arguments &...arguments)
{
    check(call(first({argument<std::decay_t<const Arguments>>{arguments}.describe()...}),
               sizeof...(arguments)));
}

template <class Work, class Abandon> void run_or_abandon(Work &work, Abandon abandon)
{
    try {
        work();
    } catch (...) {
        abandon();
        throw;
    }
}

} // namespace detail

template <class... Arguments>
void launch(yoke_kernel *kernel, const yoke_launch_config &config, const Arguments &...arguments)
{
    detail::pass([&](auto... args) { return yoke_launch(kernel, &config, args...); }, arguments...);
}

template <class... Arguments>
void launch(const prepared &checked, yoke_stream *queue, const Arguments &...arguments)
{
    detail::pass([&](auto... args) { return yoke_prepared_launch(checked.get(), queue, args...); },
                 arguments...);
}

template <class... Arguments>
void graph_update(const graph &recorded, std::size_t index, yoke_kernel *kernel,
                  const yoke_launch_config &config, const Arguments &...arguments)
{
    detail::pass(
        [&](auto... args) {
            return yoke_graph_update(recorded.get(), index, kernel, &config, args...);
        },
        arguments...);
}

// Runs `work` inside a batch, which closes however `work` ends. A held launch's failure is thrown
// at the end, unless `work` has thrown.
template <class Work> void batch(yoke_stream *queue, Work &&work)
{
    check(yoke_batch_begin(queue));
    detail::run_or_abandon(work, [&] { yoke_batch_end(queue); });
    check(yoke_batch_end(queue));
}

// Records what `work` gives the stream. An exception abandons the recording.
template <class Work> graph graph_record(yoke_stream *queue, Work &&work)
{
    check(yoke_graph_begin(queue));
    detail::run_or_abandon(work, [&] { yoke_graph_end(queue, nullptr); });
    return detail::make<graph>(yoke_graph_end, queue);
}

} // namespace yoke

#endif
