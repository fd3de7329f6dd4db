/* Shuffles, reductions and atomics, on each type of number. */
#include "conformance/dialect/harness.h"
#include "dialect_numbers.kernel.h"
#include "support/shortcuts.h"

/* Values are `base` plus or minus up to 1000 `step`s: on both sides of the sign bit, as wide as the
 * type, and such that a real sum is exact in any order. */
typedef struct number_type {
    const char *define;
    size_t bytes;
    bool is_real, is_unsigned;
    uint64_t base, step;
} number_type;

typedef union number {
    int32_t int32;
    int64_t int64;
    float real32;
    double real64;
} number;

/* What the kernel reports for a number with these low bits. */
static int64_t wrapped(const number_type *type, uint64_t bits)
{
    if (type->bytes == 8)
        return (int64_t)bits;
    return type->is_unsigned ? (int64_t)(uint32_t)bits : (int32_t)bits;
}

static int64_t draw(const number_type *type, uint64_t *seed)
{
    return wrapped(type, type->base + (random_below(seed, 2001) - 1000) * type->step);
}

static number encoded(const number_type *type, int64_t value)
{
    if (type->is_real)
        return type->bytes == 4 ? (number){.real32 = (float)value}
                                : (number){.real64 = (double)value};
    return type->bytes == 4 ? (number){.int32 = (int32_t)value} : (number){.int64 = value};
}

static int64_t applied(const number_type *type, int operation, int64_t held, int64_t value,
                       int64_t expected)
{
    bool is_less = type->is_unsigned ? (uint64_t)value < (uint64_t)held : value < held;
    const int64_t results[ATOMIC_COUNT] = {
        [ATOMIC_ADD] = wrapped(type, (uint64_t)held + (uint64_t)value),
        [ATOMIC_MIN] = is_less ? value : held,
        [ATOMIC_MAX] = is_less ? held : value,
        [ATOMIC_EXCHANGE] = value,
        [ATOMIC_AND] = held & value,
        [ATOMIC_OR] = held | value,
        [ATOMIC_XOR] = held ^ value,
        [ATOMIC_COMPARE_EXCHANGE] = held == expected ? value : held,
    };
    return results[operation];
}

static int64_t reduced(const number_type *type, int operation, const number_report *reports,
                       uint32_t count)
{
    int64_t result = reports[0].value;
    for (uint32_t i = 1; i < count; i++)
        result = applied(type, operation, result, reports[i].value, 0);
    return result;
}

static void check_shuffle(const number_report *report, int64_t found, uint32_t source)
{
    if (source < report->lanes)
        assert_int_equal(found, (report - report->lane + source)->value);
}

static void check_shuffles_and_reductions(const number_type *type)
{
    enum { THREADS = 8 * 13 };
    number_report reports[THREADS] = {0};
    uint64_t seed = 4;
    for (int i = 0; i < THREADS; i++)
        reports[i].value = draw(type, &seed);
    dialect_run("combine", (yoke_launch_config){.grid = YOKE_DIM(1), .block = YOKE_DIM(8, 13)},
                reports, sizeof reports);

    for (const number_report *report = reports; report < reports + THREADS; report++) {
        const number_report *first = report - report->lane;
        check_shuffle(report, report->from_last, report->lanes - 1);
        check_shuffle(report, report->from_partner, report->lane ^ 5);
        check_shuffle(report, report->from_below, report->lane - 2);
        check_shuffle(report, report->from_above, report->lane + 3);
        assert_int_equal(report->sub_group_sum, reduced(type, ATOMIC_ADD, first, report->lanes));
        assert_int_equal(report->sub_group_min, reduced(type, ATOMIC_MIN, first, report->lanes));
        assert_int_equal(report->sub_group_max, reduced(type, ATOMIC_MAX, first, report->lanes));
        assert_int_equal(report->block_sum, reduced(type, ATOMIC_ADD, reports, THREADS));
        assert_int_equal(report->block_min, reduced(type, ATOMIC_MIN, reports, THREADS));
        assert_int_equal(report->block_max, reduced(type, ATOMIC_MAX, reports, THREADS));
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(int64_t));
}

enum { ATOMIC_BLOCK = 64, MOST_UPDATES = 64 * ATOMIC_BLOCK };

/* No update was lost if each value that was ever written was found by just one later update, or is
 * the one that remains. */
static void check_updates(const number_type *type, int operation, const atomic_report *reports,
                          size_t count, int64_t first, const void *cell)
{
    static int64_t written[MOST_UPDATES + 1], found[MOST_UPDATES];
    written[count] = first;
    for (size_t i = 0; i < count; i++) {
        found[i] = reports[i].before[operation];
        written[i] = applied(type, operation, found[i], reports[i].value, first);
    }
    qsort(written, count + 1, sizeof *written, compare_numbers);
    qsort(found, count, sizeof *found, compare_numbers);

    size_t remains = 0;
    while (remains < count && written[remains] == found[remains])
        remains++;
    assert_memory_equal(written + remains + 1, found + remains, (count - remains) * sizeof *found);
    number last = encoded(type, written[remains]);
    assert_memory_equal(cell, &last, type->bytes);
}

static void check_atomics(const number_type *type, bool shared)
{
    static atomic_report reports[MOST_UPDATES];
    size_t count = shared ? ATOMIC_BLOCK : MOST_UPDATES;
    uint64_t seed = 5;
    for (size_t i = 0; i < count; i++)
        reports[i].value = draw(type, &seed);
    int64_t first = draw(type, &seed);
    number start = encoded(type, first);
    char cells[ATOMIC_COUNT * sizeof(number)] = {0};
    for (size_t i = 0; i < ATOMIC_COUNT; i++)
        memcpy(cells + i * type->bytes, &start, type->bytes);

    void *device_reports = dialect_upload(reports, count * sizeof *reports);
    void *device_cells = dialect_upload(cells, sizeof cells);
    yoke_launch_config config = {.grid = YOKE_DIM(count / ATOMIC_BLOCK),
                                 .block = YOKE_DIM(ATOMIC_BLOCK)};
    assert_ok(yoke_launch(dialect_kernel("update"), &config,
                          YOKE_ARGS(device_reports, device_cells, first, (int32_t)shared)));
    dialect_download(reports, device_reports, count * sizeof *reports);
    dialect_download(cells, device_cells, sizeof cells);
    for (int operation = 0; operation < (type->is_real ? ATOMIC_AND : ATOMIC_COUNT); operation++)
        check_updates(type, operation, reports, count, first, cells + operation * type->bytes);
}

static void check_type(const number_type *type)
{
    dialect_use(dialect_numbers_kernel, type->define);
    check_shuffles_and_reductions(type);
    check_atomics(type, false);
    check_atomics(type, true);
}

static bool device_has(uint64_t features)
{
    return (properties_of(YOKE_CURRENT_DEVICE).features & features) == features;
}

#define WIDE_STEP ((UINT64_C(1) << 30) + 1)

TEST(int32s_shuffle_reduce_and_update_atomically)
{
    check_type(&(number_type){"INTEGER=int32_t", 4, .step = 257});
}

TEST(uint32s_shuffle_reduce_and_update_atomically)
{
    check_type(
        &(number_type){"INTEGER=uint32_t", 4, .is_unsigned = true, .base = 1U << 31, .step = 257});
}

TEST(int64s_shuffle_reduce_and_update_atomically)
{
    skip_unless(device_has(YOKE_FEATURE_ATOMICS_64), "the device has no 64-bit atomics");
    check_type(&(number_type){"INTEGER=int64_t", 8, .step = WIDE_STEP});
}

TEST(uint64s_shuffle_reduce_and_update_atomically)
{
    skip_unless(device_has(YOKE_FEATURE_ATOMICS_64), "the device has no 64-bit atomics");
    check_type(&(number_type){"INTEGER=uint64_t", 8, .is_unsigned = true, .base = UINT64_C(1) << 63,
                              .step = WIDE_STEP});
}

TEST(floats_shuffle_reduce_and_update_atomically)
{
    check_type(&(number_type){"REAL=float", 4, .is_real = true, .step = 1});
}

TEST(doubles_shuffle_reduce_and_update_atomically)
{
    skip_unless(device_has(YOKE_FEATURE_FP64 | YOKE_FEATURE_ATOMICS_64),
                "the device has no doubles, or no 64-bit atomics");
    check_type(&(number_type){"REAL=double", 8, .is_real = true, .step = WIDE_STEP});
}

SUITE_GROUP(dialect_numbers, NULL, dialect_teardown,
            cmocka_unit_test(int32s_shuffle_reduce_and_update_atomically),
            cmocka_unit_test(uint32s_shuffle_reduce_and_update_atomically),
            cmocka_unit_test(int64s_shuffle_reduce_and_update_atomically),
            cmocka_unit_test(uint64s_shuffle_reduce_and_update_atomically),
            cmocka_unit_test(floats_shuffle_reduce_and_update_atomically),
            cmocka_unit_test(doubles_shuffle_reduce_and_update_atomically))
