/* Kernel arguments, and the macros that describe them. */
#ifndef YOKE_ARGUMENT_H
#define YOKE_ARGUMENT_H

#include <yoke/status.h>

#define YOKE_MAX_ARGUMENTS 256

typedef enum yoke_kind {
    YOKE_KIND_UNKNOWN, /* only its size is compared */
    YOKE_KIND_POINTER,
    YOKE_KIND_UNCHECKED_POINTER, /* a pointer whose target is not checked */
    YOKE_KIND_INTEGER,
    YOKE_KIND_FLOAT,
    YOKE_KIND_STRUCT
} yoke_kind;

/* Callers through an FFI fill an array of these themselves. */
typedef struct yoke_arg {
    const void *value; /* the argument's address: for a pointer, the address of the pointer */
    uint32_t size;
    uint32_t kind; /* a yoke_kind */
} yoke_arg;

/* YOKE_ARGS(...) gives `args, count` for 1 to 32 values, each evaluated once; they last until the
 * end of the statement. A compound literal with commas needs parentheses around it. */
#define YOKE_ARGS(...)                                                                             \
    YOKE_ARG_LIST_(YOKE_JOIN_(YOKE_EACH_, YOKE_COUNT_(__VA_ARGS__))(__VA_ARGS__)),                 \
        YOKE_COUNT_(__VA_ARGS__)
#define YOKE_NO_ARGS NULL, 0

/* Inside YOKE_ARGS: a pointer that the kernel never follows, or that is known to be reachable. */
#define YOKE_UNCHECKED(pointer) yoke_unchecked(pointer)

typedef struct yoke_unchecked_pointer {
    const void *pointer;
} yoke_unchecked_pointer;

static inline yoke_unchecked_pointer yoke_unchecked(const void *pointer)
{
    yoke_unchecked_pointer unchecked = {pointer};
    return unchecked;
}

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
#include <type_traits>

namespace yoke::detail {

template <class T> constexpr yoke_kind kind_of()
{
    if (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
        return YOKE_KIND_POINTER;
    if (std::is_same_v<T, yoke_unchecked_pointer>)
        return YOKE_KIND_UNCHECKED_POINTER;
    if (std::is_integral_v<T> || std::is_enum_v<T>)
        return YOKE_KIND_INTEGER;
    return std::is_floating_point_v<T> ? YOKE_KIND_FLOAT : YOKE_KIND_STRUCT;
}

template <class T> struct argument {
    static_assert(std::is_trivially_copyable_v<T>, "a kernel argument must be trivially copyable");
    T value;
    /* NULL is an integer in C++, and suits a pointer as well as a number of its size. */
    yoke_arg describe(bool is_null_constant = false) const
    {
        return {&value, sizeof(T), uint32_t(is_null_constant ? YOKE_KIND_UNKNOWN : kind_of<T>())};
    }
};

template <class T> argument<T> hold(T value)
{
    return {value};
}

std::true_type is_null_constant(struct unrelated *);
std::false_type is_null_constant(...);

inline const yoke_arg *first(std::initializer_list<yoke_arg> list)
{
    return list.begin();
}

} // namespace yoke::detail
}

#define YOKE_ARG_LIST_(...) ::yoke::detail::first({__VA_ARGS__})
#define YOKE_ARG_(x)                                                                               \
    ::yoke::detail::hold(x).describe(decltype(::yoke::detail::is_null_constant(x))::value)
#else
#define YOKE_ARG_LIST_(...) ((const yoke_arg[]){__VA_ARGS__})
/* The comma turns an array into a pointer. The numbers are GCC's type classes. */
#define YOKE_TYPE_(x) __typeof__((void)0, (x))
#define YOKE_CLASS_KIND_(class)                                                                    \
    ((class) == 5                   ? YOKE_KIND_POINTER                                            \
     : (class) == 8                 ? YOKE_KIND_FLOAT                                              \
     : (class) >= 1 && (class) <= 4 ? YOKE_KIND_INTEGER                                            \
                                    : YOKE_KIND_STRUCT)
#define YOKE_ARG_(x)                                                                               \
    {                                                                                              \
        (YOKE_TYPE_(x)[1]){(x)}, sizeof(YOKE_TYPE_(x)),                                            \
            _Generic((x), yoke_unchecked_pointer                                                   \
                     : YOKE_KIND_UNCHECKED_POINTER, default                                        \
                     : YOKE_CLASS_KIND_(__builtin_classify_type(*(YOKE_TYPE_(x) *)0)))             \
    }
#endif

#define YOKE_JOIN_(a, b) YOKE_PASTE_(a, b)
#define YOKE_PASTE_(a, b) a##b
#define YOKE_COUNT_(...)                                                                           \
    YOKE_PICK_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16,    \
               15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define YOKE_PICK_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17,     \
                   a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32,      \
                   count, ...)                                                                     \
    count
#define YOKE_EACH_1(x) YOKE_ARG_(x)
#define YOKE_EACH_2(x, ...) YOKE_ARG_(x), YOKE_EACH_1(__VA_ARGS__)
#define YOKE_EACH_3(x, ...) YOKE_ARG_(x), YOKE_EACH_2(__VA_ARGS__)
#define YOKE_EACH_4(x, ...) YOKE_ARG_(x), YOKE_EACH_3(__VA_ARGS__)
#define YOKE_EACH_5(x, ...) YOKE_ARG_(x), YOKE_EACH_4(__VA_ARGS__)
#define YOKE_EACH_6(x, ...) YOKE_ARG_(x), YOKE_EACH_5(__VA_ARGS__)
#define YOKE_EACH_7(x, ...) YOKE_ARG_(x), YOKE_EACH_6(__VA_ARGS__)
#define YOKE_EACH_8(x, ...) YOKE_ARG_(x), YOKE_EACH_7(__VA_ARGS__)
#define YOKE_EACH_9(x, ...) YOKE_ARG_(x), YOKE_EACH_8(__VA_ARGS__)
#define YOKE_EACH_10(x, ...) YOKE_ARG_(x), YOKE_EACH_9(__VA_ARGS__)
#define YOKE_EACH_11(x, ...) YOKE_ARG_(x), YOKE_EACH_10(__VA_ARGS__)
#define YOKE_EACH_12(x, ...) YOKE_ARG_(x), YOKE_EACH_11(__VA_ARGS__)
#define YOKE_EACH_13(x, ...) YOKE_ARG_(x), YOKE_EACH_12(__VA_ARGS__)
#define YOKE_EACH_14(x, ...) YOKE_ARG_(x), YOKE_EACH_13(__VA_ARGS__)
#define YOKE_EACH_15(x, ...) YOKE_ARG_(x), YOKE_EACH_14(__VA_ARGS__)
#define YOKE_EACH_16(x, ...) YOKE_ARG_(x), YOKE_EACH_15(__VA_ARGS__)
#define YOKE_EACH_17(x, ...) YOKE_ARG_(x), YOKE_EACH_16(__VA_ARGS__)
#define YOKE_EACH_18(x, ...) YOKE_ARG_(x), YOKE_EACH_17(__VA_ARGS__)
#define YOKE_EACH_19(x, ...) YOKE_ARG_(x), YOKE_EACH_18(__VA_ARGS__)
#define YOKE_EACH_20(x, ...) YOKE_ARG_(x), YOKE_EACH_19(__VA_ARGS__)
#define YOKE_EACH_21(x, ...) YOKE_ARG_(x), YOKE_EACH_20(__VA_ARGS__)
#define YOKE_EACH_22(x, ...) YOKE_ARG_(x), YOKE_EACH_21(__VA_ARGS__)
#define YOKE_EACH_23(x, ...) YOKE_ARG_(x), YOKE_EACH_22(__VA_ARGS__)
#define YOKE_EACH_24(x, ...) YOKE_ARG_(x), YOKE_EACH_23(__VA_ARGS__)
#define YOKE_EACH_25(x, ...) YOKE_ARG_(x), YOKE_EACH_24(__VA_ARGS__)
#define YOKE_EACH_26(x, ...) YOKE_ARG_(x), YOKE_EACH_25(__VA_ARGS__)
#define YOKE_EACH_27(x, ...) YOKE_ARG_(x), YOKE_EACH_26(__VA_ARGS__)
#define YOKE_EACH_28(x, ...) YOKE_ARG_(x), YOKE_EACH_27(__VA_ARGS__)
#define YOKE_EACH_29(x, ...) YOKE_ARG_(x), YOKE_EACH_28(__VA_ARGS__)
#define YOKE_EACH_30(x, ...) YOKE_ARG_(x), YOKE_EACH_29(__VA_ARGS__)
#define YOKE_EACH_31(x, ...) YOKE_ARG_(x), YOKE_EACH_30(__VA_ARGS__)
#define YOKE_EACH_32(x, ...) YOKE_ARG_(x), YOKE_EACH_31(__VA_ARGS__)

#endif
