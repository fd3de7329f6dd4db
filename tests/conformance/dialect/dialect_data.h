/* What the dialect's tests and their kernels pass each other. Both include this file. */
#ifndef DIALECT_DATA_H
#define DIALECT_DATA_H

#include <yoke/kernel.h>

#define MOST_BLOCK_THREADS 1024

typedef struct thread_place {
    uint64_t global_id[3], global_size[3];
    uint32_t thread_id[3], block_id[3], block_size[3], grid_size[3];
    uint32_t rank, block_threads;
} thread_place;

typedef struct small_pair {
    float a, b;
} small_pair;

/* Padded inside and at the end. */
typedef struct strided_view {
    uint8_t tag;
    YOKE_POINTER(const int32_t) values;
    small_pair weights;
    int16_t stride;
} strided_view;

typedef enum colour { RED, GREEN = 70000 } colour;
typedef uint16_t port_number;

/* About the most that every vendor takes. */
typedef struct large_table {
    int32_t entries[400];
} large_table;

typedef struct gate_question {
    uint32_t lowest, highest;
    uint32_t inside[5]; /* by yoke_vendor */
} gate_question;

typedef struct gate_answers {
    gate_question questions[6];
    uint32_t capability, vendor_by_preprocessor;
} gate_answers;

#define HANDOVER_BLOCKS 8
typedef struct handover {
    uint32_t parts[HANDOVER_BLOCKS], arrived, total;
} handover;

typedef struct lane_report {
    uint64_t ballot;
    uint32_t size, id, count, lane, lanes;
    uint32_t any_one, any_none, all_but_one, all_every, through_shared;
    float value, sub_group_sum, block_sum;
} lane_report;

/* Numbers of every type travel as int64_t. */
typedef struct number_report {
    int64_t value;
    int64_t from_last, from_partner, from_below, from_above;
    int64_t sub_group_sum, sub_group_min, sub_group_max, block_sum, block_min, block_max;
    uint32_t lane, lanes;
} number_report;

enum { ATOMIC_ADD, ATOMIC_MIN, ATOMIC_MAX, ATOMIC_EXCHANGE, ATOMIC_AND, ATOMIC_OR, ATOMIC_XOR };
enum { ATOMIC_COMPARE_EXCHANGE = ATOMIC_XOR + 1, ATOMIC_COUNT };

typedef struct atomic_report {
    int64_t value, before[ATOMIC_COUNT];
} atomic_report;

/* Expressions of x and y, which lie in (0, 1), for kernel and host alike. */
/* clang-format off */
#define EACH_MATHS_FUNCTION(X)                                                                     \
    X(exp(x)) X(exp2(x)) X(expm1(x)) X(log(x)) X(log2(x)) X(log10(x)) X(log1p(x)) X(pow(x, y))     \
    X(cbrt(x)) X(hypot(x, y)) X(sin(x)) X(cos(x)) X(tan(x)) X(asin(x)) X(acos(x)) X(atan(x))       \
    X(atan2(x, y)) X(sinh(x)) X(cosh(x)) X(tanh(x)) X(erf(x)) X(erfc(x)) X(rsqrt(x))
#define EACH_EXACT_FUNCTION(X)                                                                     \
    X(x / y) X(sqrt(x)) X(fma(x, y, -x)) X(fabs(x - y)) X(fmin(x, y)) X(fmax(x, y))                \
    X(floor(x * 8)) X(ceil(x * 8)) X(trunc(x * -8)) X(round(x * 8)) X(rint(x * 8)) X(fmod(x, y))   \
    X(copysign(x, x - y)) X(ldexp(x, -130))

/* clang-format on */

typedef struct maths_row {
    float x, y, close[23], exact[14];
    uint32_t classes;
} maths_row;

typedef struct bits_row {
    uint64_t value;
    int64_t narrowed[6];
    uint32_t ones[2], leading_zeros[2], least, most;
} bits_row;

typedef struct narrow_row {
    float from_half, from_bfloat16, value;
    yoke_half as_half;
    yoke_bfloat16 as_bfloat16;
} narrow_row;

#endif
