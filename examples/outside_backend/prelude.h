/* The C++ that goes before each source. To a host compiler kernel.h gives only its data types. */
#ifndef SERIAL_PRELUDE_H
#define SERIAL_PRELUDE_H

#include "serial.h"

#define TEXT_OF(...) QUOTE(__VA_ARGS__)
#define QUOTE(...) #__VA_ARGS__

/* What YOKE_KERNEL becomes, so that kernels can be found once macros have been expanded. */
#define KERNEL_MARK "static __attribute__((used, nothrow))"

_Static_assert(YOKE_KIND_POINTER == 1 && YOKE_KIND_INTEGER == 3 && YOKE_KIND_FLOAT == 4 &&
                   YOKE_KIND_STRUCT == 5,
               "serial_kind writes these as numbers");

/* clang-format off */
static const char prelude[] =
    "#include <math.h>\n#include <stdint.h>\n#include <string.h>\n#include <utility>\n"
    "#define YOKE_KERNEL " KERNEL_MARK "\n"
    "#define YOKE_FUNCTION static inline\n"
    "#define YOKE_CONSTANT static const\n"
    "#define YOKE_SHARED static __attribute__((aligned(16)))\n"
    "#define YOKE_DYNAMIC_SHARED(type, name) serial_shared<type> name\n"
    "#define YOKE_LAUNCH_BOUNDS(threads)\n"
    "#define YOKE_LOCAL\n#define YOKE_RESTRICT\n#define YOKE_UNROLL\n"
    TEXT_OF(
    struct yoke_parameter { uint32_t size, kind; };
    SERIAL_TYPES
    static const serial_thread *serial_now;

    static uint32_t yoke_thread_id(int axis) { return serial_now->thread[axis]; }
    static uint32_t yoke_block_id(int axis) { return serial_now->block[axis]; }
    static uint32_t yoke_block_size(int axis) { return serial_now->block_size[axis]; }
    static uint32_t yoke_grid_size(int axis) { return serial_now->grid_size[axis]; }
    static size_t yoke_global_size(int axis)
    {
        return size_t(yoke_grid_size(axis)) * yoke_block_size(axis);
    }
    static size_t yoke_global_id(int axis)
    {
        return size_t(yoke_block_id(axis)) * yoke_block_size(axis) + yoke_thread_id(axis);
    }
    static uint32_t yoke_thread_rank()
    {
        return (yoke_thread_id(2) * yoke_block_size(1) + yoke_thread_id(1)) * yoke_block_size(0) +
               yoke_thread_id(0);
    }
    static void yoke_barrier() { serial_now->barrier(); }
    template <class T, class U> static T yoke_atomic_add(T *at, U value)
    {
        return std::exchange(*at, *at + value);
    }

    template <class T> struct serial_shared {
        operator T *() const { return static_cast<T *>(serial_now->shared); }
    };
    template <class T> constexpr uint32_t serial_passed = 1;
    template <class T> constexpr uint32_t serial_passed<serial_shared<T>> = 0;
    template <class T> constexpr uint32_t serial_kind =
        std::is_pointer_v<T> ? 1 : std::is_floating_point_v<T> ? 4 : std::is_scalar_v<T> ? 3 : 5;

    template <class T> static T serial_read(const void *from)
    {
        T value;
        memcpy(&value, from, sizeof value);
        return value;
    }
    template <class... T, size_t... i>
    static void serial_call(void (*kernel)(T...), void **arguments, std::index_sequence<i...>)
    {
        kernel(serial_read<T>(arguments[i])...);
    }
    template <auto kernel, class... T> static constexpr serial_kernel serial_describe(void (*)(T...))
    {
        auto run = [](const serial_thread *now, void **arguments) {
            serial_now = now;
            serial_call(kernel, arguments, std::index_sequence_for<T...>());
        };
        return {run, (0 + ... + serial_passed<T>), {{sizeof(T), serial_kind<T>}...}};
    }) "\n";
/* clang-format on */

#endif
