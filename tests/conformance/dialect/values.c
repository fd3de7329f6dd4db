/* Maths, bits, narrow floats and vectors. */
#include <math.h>

#include "conformance/dialect/harness.h"
#include "dialect_values.kernel.h"

static int setup(void **state)
{
    (void)state;
    dialect_use(dialect_values_kernel, NULL);
    return 0;
}

static yoke_launch_config threads(size_t count)
{
    return (yoke_launch_config){.grid = YOKE_DIM(count / 64), .block = YOKE_DIM(64)};
}

static double rsqrt(double x)
{
    return 1 / sqrt(x);
}

static void assert_near(const char *what, const maths_row *row, float found, double wanted,
                        int ulps)
{
    float rounded = (float)wanted, ulp = nextafterf(fabsf(rounded), INFINITY) - fabsf(rounded);
    if (!(fabsf(found - rounded) <= (float)ulps * ulp))
        fail_msg("%s is %a, not %a, at x = %a, y = %a", what, found, rounded, row->x, row->y);
}

TEST(maths_is_within_16_ulps_and_basic_operations_round_correctly)
{
    maths_row rows[256] = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(rows); i++) {
        rows[i].x = i < 15 ? (float)(i + 1) / 16 : (float)(1 + random_below(&seed, 999999)) / 1e6F;
        rows[i].y = (float)(1 + random_below(&seed, 999999)) / 1e6F;
    }
    dialect_run("do_maths", threads(COUNT(rows)), rows, sizeof rows);

    for (const maths_row *row = rows; row < rows + COUNT(rows); row++) {
        double x = row->x, y = row->y;
        const float *close = row->close, *exact = row->exact;
#define CLOSE(expression) assert_near(#expression, row, *close++, expression, 16);
#define EXACT(expression) assert_near(#expression, row, *exact++, expression, 0);
        EACH_MATHS_FUNCTION(CLOSE)
        EACH_EXACT_FUNCTION(EXACT)
        assert_ptr_equal(close, row->close + COUNT(row->close));
        assert_ptr_equal(exact, row->exact + COUNT(row->exact));
        assert_int_equal(row->classes, 7);
    }
}

TEST(integers_have_their_width_and_their_bits_are_counted)
{
    bits_row rows[128] = {0};
    uint64_t seed = 2;
    for (size_t i = 1; i < COUNT(rows); i++)
        rows[i].value = random_next(&seed) >> i % 64;
    dialect_run("count_bits", threads(COUNT(rows)), rows, sizeof rows);

    for (const bits_row *row = rows; row < rows + COUNT(rows); row++) {
        uint64_t value = row->value;
        uint32_t low = (uint32_t)value, high = (uint32_t)(value >> 32);
        bits_row wanted = {
            value,
            {(int8_t)value, (uint8_t)value, (int16_t)value, (uint16_t)value, (int32_t)value, low},
            {__builtin_popcount(low), __builtin_popcountll(value)},
            {low ? __builtin_clz(low) : 32, value ? __builtin_clzll(value) : 64},
            low < high ? low : high,
            low < high ? high : low};
        assert_memory_equal(row, &wanted, sizeof wanted);
    }
}

/* A 16-bit float, by the width of its fraction. */
enum { HALF_FRACTION = 10, BFLOAT16_FRACTION = 7, SIGN = 0x8000 };

static unsigned infinity_bits(int fraction)
{
    return (SIGN - 1) >> fraction << fraction;
}

/* Takes infinity for the power of two that it stands in for. */
static double magnitude(unsigned bits, int fraction)
{
    int exponent = (int)(bits % SIGN >> fraction), bias = (1 << (14 - fraction)) - 1;
    unsigned digits = bits % (1U << fraction) + (exponent ? 1U << fraction : 0);
    return ldexp(digits, (exponent ? exponent : 1) - bias - fraction);
}

static float widened(unsigned bits, int fraction)
{
    unsigned infinity = infinity_bits(fraction);
    float value = bits % SIGN < infinity    ? (float)magnitude(bits, fraction)
                  : bits % SIGN == infinity ? INFINITY
                                            : NAN;
    return bits & SIGN ? -value : value;
}

static float rounded(float value, int fraction)
{
    if (isnan(value))
        return value;
    unsigned below = 0;
    for (unsigned step = SIGN / 2; step; step /= 2)
        if (below + step < infinity_bits(fraction) &&
            magnitude(below + step, fraction) <= fabsf(value))
            below += step;
    double middle = (magnitude(below, fraction) + magnitude(below + 1, fraction)) / 2;
    bool up = fabsf(value) > middle || (fabsf(value) == middle && below % 2);
    return copysignf(widened(below + up, fraction), value);
}

static void assert_same(float found, float wanted)
{
    if (isnan(wanted) ? !isnan(found) : found != wanted || !signbit(found) != !signbit(wanted))
        fail_msg("%a is not %a", found, wanted);
}

/* Every load, and for stores each tie between neighbours and the floats on either side of it. */
static void check_narrow_floats(int fraction)
{
    static narrow_row rows[1 << 16];
    const float special[] = {NAN, INFINITY, -INFINITY, 0.0F, -0.0F, 3.4e38F, 1e-45F};
    for (int side = -1; side <= 1; side++) {
        for (unsigned i = 0; i < COUNT(rows); i++) {
            unsigned below = i % SIGN % infinity_bits(fraction);
            float tie = (float)((magnitude(below, fraction) + magnitude(below + 1, fraction)) / 2);
            float value = side ? nextafterf(tie, (float)side * INFINITY) : tie;
            rows[i] = (narrow_row){
                .value = i & SIGN ? -value : value, .as_half = {i}, .as_bfloat16 = {i}};
        }
        for (size_t i = 0; i < COUNT(special); i++)
            rows[SIGN - 1 - i].value = special[i];
        dialect_run("convert", threads(COUNT(rows)), rows, sizeof rows);

        for (unsigned i = 0; i < COUNT(rows); i++) {
            bool is_half = fraction == HALF_FRACTION;
            unsigned stored = is_half ? rows[i].as_half.bits : rows[i].as_bfloat16.bits;
            assert_same(is_half ? rows[i].from_half : rows[i].from_bfloat16, widened(i, fraction));
            assert_same(widened(stored, fraction), rounded(rows[i].value, fraction));
        }
    }
}

TEST(halves_load_exactly_and_store_to_the_nearest_even)
{
    check_narrow_floats(HALF_FRACTION);
}

TEST(bfloat16s_load_exactly_and_store_to_the_nearest_even)
{
    check_narrow_floats(BFLOAT16_FRACTION);
}

TEST(vectors_move_four_elements_in_global_and_shared_memory)
{
    int32_t words[256];
    for (int i = 0; i < 256; i++)
        words[i] = i;
    yoke_launch_config config = threads(64);
    config.shared_bytes = sizeof words;
    dialect_run("reverse_words", config, words, sizeof words);
    for (int i = 0; i < 256; i++)
        assert_int_equal(words[i], i - 255);
}

SUITE_GROUP(dialect_values, setup, dialect_teardown,
            cmocka_unit_test(maths_is_within_16_ulps_and_basic_operations_round_correctly),
            cmocka_unit_test(integers_have_their_width_and_their_bits_are_counted),
            cmocka_unit_test(halves_load_exactly_and_store_to_the_nearest_even),
            cmocka_unit_test(bfloat16s_load_exactly_and_store_to_the_nearest_even),
            cmocka_unit_test(vectors_move_four_elements_in_global_and_shared_memory))
