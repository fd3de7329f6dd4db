/* The kernel dialect: one source for CUDA C++, HIP and OpenCL C. docs/dialect.md is its reference.
 * Host C and C++ see only the data types, so that they can share struct definitions with kernels.
 *
 * What a backend passes to its compiler, where fast maths is not asked for:
 *   NVRTC     nothing
 *   hipRTC    -DYOKE_TARGET_CAPABILITY=<the target's YOKE_CAPABILITY, as a number>
 *   SPIR-V    -cl-std=CL2.0 (or CL3.0) -cl-fp32-correctly-rounded-divide-sqrt, and
 *             YOKE_TARGET_CAPABILITY as above if the code is for one device
 *   the CPU   nothing: any OpenCL C 1.2 compiler that is not aimed at SPIR-V counts as the CPU
 *
 * What it finds in the result: C++ kernels have mangled names. Dynamic shared memory is the last
 * parameter, a yoke_dynamic_shared<T> of one byte in C++ and a local pointer in OpenCL C. There
 * YOKE_LAUNCH_BOUNDS is the x of work_group_size_hint (LocalSizeHint), for the backend to enforce.
 */
#ifndef YOKE_KERNEL_H
#define YOKE_KERNEL_H

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_VERSION__)
#define YOKE_OPENCL_ 1
#elif defined(__HIP__) || defined(__HIPCC_RTC__)
#define YOKE_HIP_ 1
#elif defined(__CUDACC__)
#define YOKE_CUDA_ 1
#endif

/* ---- The capability gate ---- */

#define YOKE_CAPABILITY(major, minor, step) ((major)*1000000 + (minor)*1000 + (step))
#define YOKE_NO_BOUND 0

/* yoke_device_in_range for the code being compiled; usable in #if. Where the capability is not
 * known, as in SPIR-V for any Intel GPU, a range with a bound is false. */
#define YOKE_TARGET_IN_RANGE(vendor, lowest, highest)                                              \
    (vendor##_NUMBER_() == YOKE_TARGET_VENDOR_ && YOKE_TARGET_CAPABILITY + 1 > (lowest) &&         \
     ((highest) == YOKE_NO_BOUND ||                                                                \
      (YOKE_CAPABILITY_KNOWN_ && YOKE_TARGET_CAPABILITY <= (highest))))
#define YOKE_CAPABILITY_KNOWN_                                                                     \
    (YOKE_TARGET_CAPABILITY != 0 || YOKE_TARGET_VENDOR_ == YOKE_VENDOR_CPU_NUMBER_())

/* Called, so that a misspelt vendor is an error in #if and not a zero. */
#define YOKE_VENDOR_OTHER_NUMBER_() 0
#define YOKE_VENDOR_NVIDIA_NUMBER_() 1
#define YOKE_VENDOR_AMD_NUMBER_() 2
#define YOKE_VENDOR_INTEL_NUMBER_() 3
#define YOKE_VENDOR_CPU_NUMBER_() 4

#if defined(YOKE_OPENCL_) && (defined(__SPIR__) || defined(__SPIRV__))
#define YOKE_TARGET_VENDOR_ YOKE_VENDOR_INTEL_NUMBER_()
#elif defined(YOKE_OPENCL_)
#define YOKE_TARGET_VENDOR_ YOKE_VENDOR_CPU_NUMBER_()
#elif defined(YOKE_HIP_) && defined(__HIP_DEVICE_COMPILE__)
#define YOKE_TARGET_VENDOR_ YOKE_VENDOR_AMD_NUMBER_()
#elif defined(__CUDA_ARCH__)
#define YOKE_TARGET_VENDOR_ YOKE_VENDOR_NVIDIA_NUMBER_()
#else
#define YOKE_TARGET_VENDOR_ (-1)
#endif

#if !defined(YOKE_TARGET_CAPABILITY) && defined(__CUDA_ARCH__)
#define YOKE_TARGET_CAPABILITY YOKE_CAPABILITY(__CUDA_ARCH__ / 100, __CUDA_ARCH__ / 10 % 10, 0)
#elif !defined(YOKE_TARGET_CAPABILITY)
#define YOKE_TARGET_CAPABILITY 0
#endif

/* ---- Data types ---- */

#if defined(YOKE_OPENCL_) || defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
/* Macros, because some releases of hipRTC have typedefs of their own for these names. */
#define int8_t yoke_int8_
#define uint8_t yoke_uint8_
#define int16_t yoke_int16_
#define uint16_t yoke_uint16_
#define int32_t yoke_int32_
#define uint32_t yoke_uint32_
#define int64_t yoke_int64_
#define uint64_t yoke_uint64_
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t;
typedef unsigned long uint64_t;
#else
#include <stddef.h>
#include <stdint.h>
#ifdef YOKE_HIP_
#include <hip/hip_runtime.h>
#endif
#endif

/* For storage only: see yoke_load_half. */
typedef struct yoke_half {
    uint16_t bits;
} yoke_half;
typedef struct yoke_bfloat16 {
    uint16_t bits;
} yoke_bfloat16;

/* YOKE_POINTER(T) is a struct member that points to device memory, and YOKE_FOLLOW(T, member) that
 * pointer. Before clang 17, OpenCL C refuses a kernel parameter that has a plain pointer inside. */
#ifdef YOKE_OPENCL_
#define YOKE_GLOBAL __global
#define YOKE_POINTER(type) uint64_t
#define YOKE_FOLLOW(type, member) ((__global type *)(member))
#else
#define YOKE_GLOBAL
#define YOKE_POINTER(type) type * /* NOLINT(bugprone-macro-parentheses): a type */
#define YOKE_FOLLOW(type, member) ((type *)(member))
#endif

#if defined(YOKE_OPENCL_) || defined(YOKE_HIP_) || defined(YOKE_CUDA_)

#define YOKE_RESTRICT __restrict__
#define YOKE_UNROLL _Pragma("unroll")

/* Each has x, y, z and w. */
typedef float4 yoke_float4;
typedef int4 yoke_int4;
typedef uint4 yoke_uint4;

/* The types of atomics, shuffles and reductions. */
#define YOKE_EACH_INTEGER_(X) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)
#if !defined(YOKE_OPENCL_) || defined(cl_khr_fp64)
#define YOKE_IF_DOUBLE_(...) __VA_ARGS__
#else
#define YOKE_IF_DOUBLE_(...)
#endif
#define YOKE_EACH_REAL_(X) X(float) YOKE_IF_DOUBLE_(X(double))
#define YOKE_EACH_NUMBER_(X) YOKE_EACH_INTEGER_(X) YOKE_EACH_REAL_(X)

/* The formatter cannot read macros that define functions. */
/* clang-format off */

#ifdef YOKE_OPENCL_
/* ---- OpenCL C ---- */

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define YOKE_KERNEL __kernel
#define YOKE_FUNCTION static inline __attribute__((always_inline))
#define YOKE_LAUNCH_BOUNDS(threads) __attribute__((work_group_size_hint(threads, 1, 1)))
#define YOKE_CONSTANT __constant
#define YOKE_SHARED __local __attribute__((aligned(16)))
#define YOKE_LOCAL __local
#define YOKE_DYNAMIC_SHARED(type, name) __local type *const name
#define YOKE_OVERLOAD_ YOKE_FUNCTION __attribute__((overloadable))
#define YOKE_EACH_SPACE_(X, ...) X(__global, __VA_ARGS__) X(__local, __VA_ARGS__)

YOKE_FUNCTION uint32_t yoke_thread_id(int axis) { return (uint32_t)get_local_id(axis); }
YOKE_FUNCTION uint32_t yoke_block_id(int axis) { return (uint32_t)get_group_id(axis); }
YOKE_FUNCTION uint32_t yoke_block_size(int axis) { return (uint32_t)get_local_size(axis); }
YOKE_FUNCTION uint32_t yoke_grid_size(int axis) { return (uint32_t)get_num_groups(axis); }
YOKE_FUNCTION size_t yoke_global_id(int axis) { return get_global_id(axis); }

YOKE_FUNCTION void yoke_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

YOKE_OVERLOAD_ uint32_t yoke_popcount(uint32_t bits) { return popcount(bits); }
YOKE_OVERLOAD_ uint32_t yoke_popcount(uint64_t bits) { return (uint32_t)popcount(bits); }
YOKE_OVERLOAD_ uint32_t yoke_leading_zeros(uint32_t bits) { return clz(bits); }
YOKE_OVERLOAD_ uint32_t yoke_leading_zeros(uint64_t bits) { return (uint32_t)clz(bits); }
YOKE_OVERLOAD_ uint32_t yoke_to_bits(float value) { return as_uint(value); }
YOKE_OVERLOAD_ float yoke_from_bits(uint32_t bits) { return as_float(bits); }
YOKE_IF_DOUBLE_(YOKE_OVERLOAD_ uint64_t yoke_to_bits(double value) { return as_ulong(value); })
YOKE_IF_DOUBLE_(YOKE_OVERLOAD_ double yoke_from_bits(uint64_t bits) { return as_double(bits); })

YOKE_FUNCTION float yoke_half_to_float(uint16_t bits)
{
    return vload_half(0, (const __private half *)&bits);
}
YOKE_FUNCTION uint16_t yoke_float_to_half(float value)
{
    uint16_t bits;
    vstore_half_rte(value, 0, (__private half *)&bits);
    return bits;
}

#define YOKE_ATOMIC_(space, type, name, builtin)                                                   \
    YOKE_OVERLOAD_ type yoke_atomic_##name(space type *at, type value)                             \
    { return builtin(at, value); }
#define YOKE_ATOMICS_(space, type, prefix)                                                         \
    YOKE_ATOMIC_(space, type, add, prefix##_add)                                                   \
    YOKE_ATOMIC_(space, type, exchange, prefix##_xchg)                                             \
    YOKE_ATOMIC_(space, type, min, prefix##_min) YOKE_ATOMIC_(space, type, max, prefix##_max)      \
    YOKE_ATOMIC_(space, type, and, prefix##_and) YOKE_ATOMIC_(space, type, or, prefix##_or)        \
    YOKE_ATOMIC_(space, type, xor, prefix##_xor)                                                   \
    YOKE_OVERLOAD_ type yoke_atomic_compare_exchange(space type *at, type expected, type value)    \
    { return prefix##_cmpxchg(at, expected, value); }
YOKE_EACH_SPACE_(YOKE_ATOMICS_, int32_t, atomic)
YOKE_EACH_SPACE_(YOKE_ATOMICS_, uint32_t, atomic)
YOKE_EACH_SPACE_(YOKE_ATOMICS_, int64_t, atom)
YOKE_EACH_SPACE_(YOKE_ATOMICS_, uint64_t, atom)
#define YOKE_REAL_ADD_(space, type, bits) YOKE_RETRY_(space, type, bits, add, yoke_sum_)

#if YOKE_TARGET_VENDOR_ == YOKE_VENDOR_INTEL_NUMBER_()
#define YOKE_FENCE_(scope)                                                                         \
    atomic_work_item_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, scope)
YOKE_FUNCTION void yoke_block_fence(void) { YOKE_FENCE_(memory_scope_work_group); }
YOKE_FUNCTION void yoke_device_fence(void) { YOKE_FENCE_(memory_scope_device); }

YOKE_FUNCTION uint32_t yoke_sub_group_size(void) { return get_max_sub_group_size(); }
YOKE_FUNCTION uint32_t yoke_sub_group_id(void) { return get_sub_group_id(); }
YOKE_FUNCTION uint32_t yoke_lane_id(void) { return get_sub_group_local_id(); }
YOKE_FUNCTION void yoke_sub_group_barrier(void)
{
    sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
YOKE_FUNCTION bool yoke_any(bool vote) { return sub_group_any(vote); }
YOKE_FUNCTION bool yoke_all(bool vote) { return sub_group_all(vote); }
YOKE_FUNCTION uint64_t yoke_ballot(bool vote) { return as_ulong(sub_group_ballot(vote).xy); }
#define YOKE_READ_LANE_(value, lane) sub_group_shuffle(value, (lane) % yoke_sub_group_size())
#else
/* One host thread runs a whole block, a thread at a time, so a sub-group is one thread. */
YOKE_FUNCTION void yoke_block_fence(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
YOKE_FUNCTION void yoke_device_fence(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

YOKE_FUNCTION uint32_t yoke_sub_group_size(void) { return 1; }
YOKE_FUNCTION void yoke_sub_group_barrier(void) {}
YOKE_FUNCTION bool yoke_any(bool vote) { return vote; }
YOKE_FUNCTION bool yoke_all(bool vote) { return vote; }
YOKE_FUNCTION uint64_t yoke_ballot(bool vote) { return vote; }
#define YOKE_READ_LANE_(value, lane) ((void)(lane), value)
#endif

#define YOKE_SHUFFLE_(value, lane) YOKE_READ_LANE_(value, lane)
#define YOKE_SHUFFLE_xor(value, mask) YOKE_READ_LANE_(value, yoke_lane_id() ^ (mask))
#define YOKE_SHUFFLE_up(value, lanes) YOKE_READ_LANE_(value, yoke_lane_id() - (lanes))
#define YOKE_SHUFFLE_down(value, lanes) YOKE_READ_LANE_(value, yoke_lane_id() + (lanes))

#else
/* ---- CUDA C++ and HIP ---- */

#define YOKE_KERNEL __global__
#define YOKE_FUNCTION static __device__ __forceinline__
#define YOKE_LAUNCH_BOUNDS(threads) __launch_bounds__(threads)
#define YOKE_CONSTANT static __device__ const
#define YOKE_SHARED __shared__ __attribute__((aligned(16)))
#define YOKE_LOCAL
#define YOKE_DYNAMIC_SHARED(type, name) yoke_dynamic_shared<type> name = {}
#define YOKE_OVERLOAD_ YOKE_FUNCTION __attribute__((unused))
#define YOKE_EACH_SPACE_(X, ...) X(, __VA_ARGS__)

template <class T> struct yoke_dynamic_shared {
    __device__ __forceinline__ operator T *() const
    {
        extern YOKE_SHARED unsigned char yoke_dynamic_bytes_[];
        return reinterpret_cast<T *>(yoke_dynamic_bytes_);
    }
    __device__ __forceinline__ T *operator->() const { return *this; }
    template <class U> __device__ __forceinline__ explicit operator U *() const
    {
        return (U *)operator->();
    }
};

#define YOKE_AXIS_(of) (axis == 0 ? (uint32_t)of.x : axis == 1 ? (uint32_t)of.y : (uint32_t)of.z)
YOKE_OVERLOAD_ uint32_t yoke_thread_id(int axis) { return YOKE_AXIS_(threadIdx); }
YOKE_OVERLOAD_ uint32_t yoke_block_id(int axis) { return YOKE_AXIS_(blockIdx); }
YOKE_OVERLOAD_ uint32_t yoke_block_size(int axis) { return YOKE_AXIS_(blockDim); }
YOKE_OVERLOAD_ uint32_t yoke_grid_size(int axis) { return YOKE_AXIS_(gridDim); }
YOKE_OVERLOAD_ size_t yoke_global_id(int axis)
{
    return (size_t)yoke_block_id(axis) * yoke_block_size(axis) + yoke_thread_id(axis);
}

YOKE_OVERLOAD_ void yoke_barrier() { __syncthreads(); }
YOKE_OVERLOAD_ void yoke_block_fence() { __threadfence_block(); }
YOKE_OVERLOAD_ void yoke_device_fence() { __threadfence(); }

YOKE_OVERLOAD_ uint32_t yoke_popcount(uint32_t bits) { return __popc(bits); }
YOKE_OVERLOAD_ uint32_t yoke_popcount(uint64_t bits) { return __popcll(bits); }
YOKE_OVERLOAD_ uint32_t yoke_leading_zeros(uint32_t bits) { return __clz((int)bits); }
YOKE_OVERLOAD_ uint32_t yoke_leading_zeros(uint64_t bits) { return __clzll((long long)bits); }
YOKE_OVERLOAD_ uint32_t yoke_to_bits(float value) { return __float_as_uint(value); }
YOKE_OVERLOAD_ uint64_t yoke_to_bits(double value) { return __double_as_longlong(value); }
YOKE_OVERLOAD_ float yoke_from_bits(uint32_t bits) { return __uint_as_float(bits); }
YOKE_OVERLOAD_ double yoke_from_bits(uint64_t bits) { return __longlong_as_double(bits); }

/* `same` is the vendor's name for the type, and `wide` its unsigned counterpart. */
#define YOKE_ATOMIC_(type, name, builtin, as)                                                      \
    YOKE_OVERLOAD_ type yoke_atomic_##name(type *at, type value)                                   \
    { return (type)builtin((as *)at, (as)value); }
#define YOKE_ATOMICS_(type, same, wide)                                                            \
    YOKE_ATOMIC_(type, add, atomicAdd, wide) YOKE_ATOMIC_(type, exchange, atomicExch, wide)        \
    YOKE_ATOMIC_(type, min, atomicMin, same) YOKE_ATOMIC_(type, max, atomicMax, same)              \
    YOKE_ATOMIC_(type, and, atomicAnd, wide) YOKE_ATOMIC_(type, or, atomicOr, wide)                \
    YOKE_ATOMIC_(type, xor, atomicXor, wide)                                                       \
    YOKE_OVERLOAD_ type yoke_atomic_compare_exchange(type *at, type expected, type value)          \
    { return (type)atomicCAS((wide *)at, (wide)expected, (wide)value); }
YOKE_ATOMICS_(int32_t, int, unsigned)
YOKE_ATOMICS_(uint32_t, unsigned, unsigned)
YOKE_ATOMICS_(int64_t, long long, unsigned long long)
YOKE_ATOMICS_(uint64_t, unsigned long long, unsigned long long)
#define YOKE_REAL_ADD_(space, type, bits) YOKE_ATOMIC_(type, add, atomicAdd, type)

#ifdef YOKE_CUDA_
YOKE_OVERLOAD_ float yoke_half_to_float(uint16_t bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}
YOKE_OVERLOAD_ uint16_t yoke_float_to_half(float value)
{
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

/* A full mask suits a partial warp too: lanes that do not exist count as having exited. */
YOKE_OVERLOAD_ uint32_t yoke_sub_group_size() { return 32; }
YOKE_OVERLOAD_ void yoke_sub_group_barrier() { __syncwarp(); }
YOKE_OVERLOAD_ bool yoke_any(bool vote) { return __any_sync(~0U, vote); }
YOKE_OVERLOAD_ bool yoke_all(bool vote) { return __all_sync(~0U, vote); }
YOKE_OVERLOAD_ uint64_t yoke_ballot(bool vote) { return __ballot_sync(~0U, vote); }
#define YOKE_SHUFFLE_(value, lane) __shfl_sync(~0U, value, (int)(lane))
#define YOKE_SHUFFLE_xor(value, mask) __shfl_xor_sync(~0U, value, (int)(mask))
#define YOKE_SHUFFLE_up(value, lanes) __shfl_up_sync(~0U, value, lanes)
#define YOKE_SHUFFLE_down(value, lanes) __shfl_down_sync(~0U, value, lanes)
#else
YOKE_OVERLOAD_ float yoke_half_to_float(uint16_t bits)
{
    return __builtin_bit_cast(_Float16, bits);
}
YOKE_OVERLOAD_ uint16_t yoke_float_to_half(float value)
{
    return __builtin_bit_cast(uint16_t, (_Float16)value);
}

/* HIP would work this out in double. A template, so as to yield to any overload that it gains. */
template <class = void> __device__ __forceinline__ float rsqrt(float value)
{
    return rsqrtf(value);
}

YOKE_OVERLOAD_ uint32_t yoke_sub_group_size() { return warpSize; }
YOKE_OVERLOAD_ void yoke_sub_group_barrier()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
YOKE_OVERLOAD_ bool yoke_any(bool vote) { return __any(vote); }
YOKE_OVERLOAD_ bool yoke_all(bool vote) { return __all(vote); }
YOKE_OVERLOAD_ uint64_t yoke_ballot(bool vote) { return __ballot(vote); }
#define YOKE_SHUFFLE_(value, lane) __shfl(value, (int)(lane))
#define YOKE_SHUFFLE_xor(value, mask) __shfl_xor(value, (int)(mask))
#define YOKE_SHUFFLE_up(value, lanes) __shfl_up(value, lanes)
#define YOKE_SHUFFLE_down(value, lanes) __shfl_down(value, lanes)
#endif
#endif

/* ---- The same on every target ---- */

#define YOKE_INFINITY yoke_from_bits(0x7f800000U)

YOKE_OVERLOAD_ size_t yoke_global_size(int axis)
{
    return (size_t)yoke_grid_size(axis) * yoke_block_size(axis);
}
YOKE_OVERLOAD_ uint32_t yoke_thread_rank(void)
{
    return (yoke_thread_id(2) * yoke_block_size(1) + yoke_thread_id(1)) * yoke_block_size(0) +
           yoke_thread_id(0);
}
YOKE_OVERLOAD_ uint32_t yoke_block_threads(void)
{
    return yoke_block_size(0) * yoke_block_size(1) * yoke_block_size(2);
}

#if YOKE_TARGET_VENDOR_ != YOKE_VENDOR_INTEL_NUMBER_()
YOKE_OVERLOAD_ uint32_t yoke_sub_group_id(void)
{
    return yoke_thread_rank() / yoke_sub_group_size();
}
YOKE_OVERLOAD_ uint32_t yoke_lane_id(void) { return yoke_thread_rank() % yoke_sub_group_size(); }
#endif
YOKE_OVERLOAD_ uint32_t yoke_sub_group_count(void)
{
    return (yoke_block_threads() + yoke_sub_group_size() - 1) / yoke_sub_group_size();
}
/* Fewer than yoke_sub_group_size() in the last sub-group of a block that it does not divide. */
YOKE_OVERLOAD_ uint32_t yoke_lane_count(void)
{
    uint32_t left = yoke_block_threads() - yoke_sub_group_id() * yoke_sub_group_size();
    return left < yoke_sub_group_size() ? left : yoke_sub_group_size();
}

#if YOKE_TARGET_IN_RANGE(YOKE_VENDOR_NVIDIA, YOKE_CAPABILITY(9, 0, 0), YOKE_NO_BOUND)
YOKE_OVERLOAD_ void yoke_wait_for_dependency()
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
}
YOKE_OVERLOAD_ void yoke_release_dependents()
{
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
}
#else
YOKE_OVERLOAD_ void yoke_wait_for_dependency(void) {}
YOKE_OVERLOAD_ void yoke_release_dependents(void) {}
#endif

/* Stores round to the nearest, and ties to even. */
#define yoke_load_half(from) yoke_half_to_float((from)->bits)
#define yoke_store_half(to, value) ((void)((to)->bits = yoke_float_to_half(value)))
#define yoke_load_bfloat16(from) yoke_bfloat16_to_float((from)->bits)
#define yoke_store_bfloat16(to, value) ((void)((to)->bits = yoke_float_to_bfloat16(value)))

YOKE_OVERLOAD_ float yoke_bfloat16_to_float(uint16_t bits)
{
    return yoke_from_bits((uint32_t)bits << 16);
}
YOKE_OVERLOAD_ uint16_t yoke_float_to_bfloat16(float value)
{
#if YOKE_TARGET_IN_RANGE(YOKE_VENDOR_NVIDIA, YOKE_CAPABILITY(8, 0, 0), YOKE_NO_BOUND)
    uint16_t bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    uint32_t bits = yoke_to_bits(value);
    bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)(is_nan ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}

/* Four elements in one access, at an address that 16 divides. */
#define YOKE_VECTOR_(space, type, vector)                                                          \
    YOKE_OVERLOAD_ vector yoke_load4(space const type *from)                                       \
    { return *(space const vector *)from; }                                                        \
    YOKE_OVERLOAD_ void yoke_store4(space type *to, vector value) { *(space vector *)to = value; }
YOKE_EACH_SPACE_(YOKE_VECTOR_, float, yoke_float4)
YOKE_EACH_SPACE_(YOKE_VECTOR_, int32_t, yoke_int4)
YOKE_EACH_SPACE_(YOKE_VECTOR_, uint32_t, yoke_uint4)

#define YOKE_OPERATORS_(type, least, most)                                                         \
    YOKE_OVERLOAD_ type yoke_sum_(type a, type b) { return a + b; }                                \
    YOKE_OVERLOAD_ type yoke_min_(type a, type b) { return least; }                                \
    YOKE_OVERLOAD_ type yoke_max_(type a, type b) { return most; }
#define YOKE_INTEGER_OPERATORS_(type) YOKE_OPERATORS_(type, a < b ? a : b, a < b ? b : a)
#define YOKE_REAL_OPERATORS_(type) YOKE_OPERATORS_(type, fmin(a, b), fmax(a, b))
YOKE_EACH_INTEGER_(YOKE_INTEGER_OPERATORS_)
YOKE_EACH_REAL_(YOKE_REAL_OPERATORS_)

/* Compares bits and not values, so that a NaN cannot make it loop for ever. */
#define YOKE_RETRY_(space, type, bits, name, combine)                                              \
    YOKE_OVERLOAD_ type yoke_atomic_##name(space type *at, type value)                             \
    {                                                                                              \
        bits expected, found = *(volatile space bits *)at;                                         \
        do {                                                                                       \
            expected = found;                                                                      \
            bits wanted = yoke_to_bits(combine(yoke_from_bits(expected), value));                  \
            found = yoke_atomic_compare_exchange((space bits *)at, expected, wanted);              \
        } while (found != expected);                                                               \
        return yoke_from_bits(found);                                                              \
    }
#define YOKE_REAL_ATOMICS_(space, type, bits)                                                      \
    YOKE_REAL_ADD_(space, type, bits)                                                              \
    YOKE_RETRY_(space, type, bits, min, yoke_min_) YOKE_RETRY_(space, type, bits, max, yoke_max_)  \
    YOKE_OVERLOAD_ type yoke_atomic_exchange(space type *at, type value)                           \
    { return yoke_from_bits(yoke_atomic_exchange((space bits *)at, yoke_to_bits(value))); }
YOKE_EACH_SPACE_(YOKE_REAL_ATOMICS_, float, uint32_t)
YOKE_IF_DOUBLE_(YOKE_EACH_SPACE_(YOKE_REAL_ATOMICS_, double, uint64_t))

#define YOKE_SHUFFLES_(type)                                                                       \
    YOKE_OVERLOAD_ type yoke_shuffle(type value, uint32_t lane)                                    \
    { return YOKE_SHUFFLE_(value, lane); }                                                         \
    YOKE_OVERLOAD_ type yoke_shuffle_xor(type value, uint32_t mask)                                \
    { return YOKE_SHUFFLE_xor(value, mask); }                                                      \
    YOKE_OVERLOAD_ type yoke_shuffle_up(type value, uint32_t by)                                   \
    { return YOKE_SHUFFLE_up(value, by); }                                                         \
    YOKE_OVERLOAD_ type yoke_shuffle_down(type value, uint32_t by)                                 \
    { return YOKE_SHUFFLE_down(value, by); }
YOKE_EACH_NUMBER_(YOKE_SHUFFLES_)

/* A block reduction's scratch has a place for each sub-group's result, and a last for the whole.
 * Every target combines neighbours, then neighbouring pairs, and so on: a sum is then the same to
 * the last bit at any sub-group size that is a power of two. */
#ifdef YOKE_OPENCL_
#define YOKE_BLOCK_SCRATCH 1025
#define YOKE_WHOLE_SUB_GROUPS_ false
#define YOKE_FOLD_SCRATCH_(combine, fold)                                                          \
    if (yoke_thread_rank() == 0) {                                                                 \
        for (uint32_t span = 1; span < count; span *= 2)                                           \
            for (uint32_t i = 0; i + span < count; i += 2 * span)                                  \
                scratch[i] = combine(scratch[i], scratch[i + span]);                               \
        scratch[YOKE_BLOCK_SCRATCH - 1] = scratch[0];                                              \
    }
#else
#define YOKE_BLOCK_SCRATCH 33
#define YOKE_WHOLE_SUB_GROUPS_ (yoke_block_threads() % yoke_sub_group_size() == 0)
#define YOKE_FOLD_SCRATCH_(combine, fold)                                                          \
    if (yoke_sub_group_id() == 0) {                                                                \
        value = fold(scratch[yoke_lane_id() < count ? yoke_lane_id() : 0], count);                 \
        if (yoke_lane_id() == 0)                                                                   \
            scratch[YOKE_BLOCK_SCRATCH - 1] = value;                                               \
    }
#endif

/* Intel's own reductions choose their order, which shows only in a sum of reals. */
#if YOKE_TARGET_VENDOR_ == YOKE_VENDOR_INTEL_NUMBER_()
#define YOKE_SHORT_CUT_sum(type) if ((type)0.5f == 0) return sub_group_reduce_add(value);
#define YOKE_SHORT_CUT_min(type) return sub_group_reduce_min(value);
#define YOKE_SHORT_CUT_max(type) return sub_group_reduce_max(value);
#else
#define YOKE_SHORT_CUT_sum(type)
#define YOKE_SHORT_CUT_min(type)
#define YOKE_SHORT_CUT_max(type)
#endif

/* In the fold each lane reads the first lane of the neighbouring span, which exists if any does. */
#define YOKE_REDUCTION_(type, name)                                                                \
    YOKE_OVERLOAD_ type yoke_fold_##name##_(type value, uint32_t lanes)                            \
    {                                                                                              \
        for (uint32_t span = 1; span < yoke_sub_group_size(); span *= 2) {                         \
            uint32_t neighbour = (yoke_lane_id() ^ span) & ~(span - 1);                            \
            type other = yoke_shuffle(value, neighbour);                                           \
            value = neighbour < lanes ? yoke_##name##_(value, other) : value;                      \
        }                                                                                          \
        return value;                                                                              \
    }                                                                                              \
    YOKE_OVERLOAD_ type yoke_sub_group_##name(type value)                                          \
    {                                                                                              \
        YOKE_SHORT_CUT_##name(type)                                                                \
        if (!YOKE_WHOLE_SUB_GROUPS_)                                                               \
            return yoke_fold_##name##_(value, yoke_lane_count());                                  \
        for (uint32_t span = 1; span < yoke_sub_group_size(); span *= 2)                           \
            value = yoke_##name##_(value, yoke_shuffle_xor(value, span));                          \
        return value;                                                                              \
    }                                                                                              \
    YOKE_OVERLOAD_ type yoke_block_##name(type value, YOKE_LOCAL type *scratch)                    \
    {                                                                                              \
        uint32_t count = yoke_sub_group_count();                                                   \
        value = yoke_sub_group_##name(value);                                                      \
        if (yoke_lane_id() == 0)                                                                   \
            scratch[yoke_sub_group_id()] = value;                                                  \
        yoke_barrier();                                                                            \
        YOKE_FOLD_SCRATCH_(yoke_##name##_, yoke_fold_##name##_)                                    \
        yoke_barrier();                                                                            \
        return scratch[YOKE_BLOCK_SCRATCH - 1];                                                    \
    }
#define YOKE_REDUCTIONS_(type)                                                                     \
    YOKE_REDUCTION_(type, sum) YOKE_REDUCTION_(type, min) YOKE_REDUCTION_(type, max)
YOKE_EACH_NUMBER_(YOKE_REDUCTIONS_)

/* Left to overloading, a wrong scratch would convert the value or overrun its array in silence.
 * The checks evaluate nothing. A pointer's length is not known, so it passes. */
#define YOKE_SCRATCH_RULES_(assertion, same_type, long_enough)                                     \
    assertion(same_type, "the scratch of a block reduction must have the type of the value");      \
    assertion(long_enough, "the scratch of a block reduction needs YOKE_BLOCK_SCRATCH elements");
#ifdef YOKE_OPENCL_
#define YOKE_SAME_TYPE_(a, b) __builtin_types_compatible_p(__typeof__(a), __typeof__(b))
#define YOKE_SCRATCH_CHECK_(value, scratch)                                                        \
    struct {                                                                                       \
        YOKE_SCRATCH_RULES_(_Static_assert, YOKE_SAME_TYPE_(+(value), +(scratch)[0]),              \
            YOKE_SAME_TYPE_(scratch, (scratch) + 0) ||                                             \
            sizeof(__typeof__(scratch)) >= YOKE_BLOCK_SCRATCH * sizeof((scratch)[0]))              \
        char unused;                                                                               \
    }
#else
template <class A, class B> struct yoke_same_type_ { static const bool holds = false; };
template <class A> struct yoke_same_type_<A, A> { static const bool holds = true; };
template <class T> struct yoke_long_enough_ { static const bool holds = true; };
template <class T, size_t length> struct yoke_long_enough_<T (&)[length]> {
    static const bool holds = length >= YOKE_BLOCK_SCRATCH;
};
template <class Value, class Element, class Scratch> struct yoke_scratch_check_ {
    YOKE_SCRATCH_RULES_(static_assert, (yoke_same_type_<Value, Element>::holds),
                        yoke_long_enough_<Scratch>::holds)
};
#define YOKE_SCRATCH_CHECK_(value, scratch)                                                        \
    yoke_scratch_check_<decltype(+(value)), decltype(+(scratch)[0]), decltype((scratch))>
#endif
#define YOKE_CHECKED_(reduce, value, scratch)                                                      \
    ((void)sizeof(YOKE_SCRATCH_CHECK_(value, scratch)), reduce(value, scratch))
#define yoke_block_sum(value, scratch) YOKE_CHECKED_(yoke_block_sum, value, scratch)
#define yoke_block_min(value, scratch) YOKE_CHECKED_(yoke_block_min, value, scratch)
#define yoke_block_max(value, scratch) YOKE_CHECKED_(yoke_block_max, value, scratch)

/* clang-format on */
#endif
#endif
