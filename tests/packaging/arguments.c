/* What YOKE_ARGS makes of each kind of value. Compiled as C11 and as C++17. */
#include <stdio.h>
#include <string.h>

#include <yoke/argument.h>

typedef struct pair {
    float x, y;
} pair;

typedef struct seen_argument {
    unsigned char bytes[sizeof(uint64_t)];
    uint32_t size, kind;
} seen_argument;

static seen_argument seen[32];
static int failures;

/* Stands where a launch would, since the arguments last only for the statement. */
static size_t take(const yoke_arg *args, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(seen[i].bytes, args[i].value, args[i].size);
        seen[i].size = args[i].size;
        seen[i].kind = args[i].kind;
    }
    return count;
}

static void expect(bool holds, int line)
{
    if (!holds) {
        printf("line %d does not hold\n", line);
        failures++;
    }
}

#define EXPECT(condition) expect(condition, __LINE__)
#define SAW(i, value, its_kind)                                                                    \
    (seen[i].size == sizeof(value) && seen[i].kind == (its_kind) &&                                \
     memcmp(seen[i].bytes, (const unsigned char *)&(value), sizeof(value)) == 0)

static void values_keep_their_size_and_kind(void)
{
    const char small = 'a';
    const bool flag = true;
    const uint64_t wide = UINT64_MAX - 1;
    const float single = 1.5F;
    const double twice = 2.5;
    const yoke_rule rule = YOKE_RULE_GRID_Y;
    const pair both = {3, 4};
    EXPECT(take(YOKE_ARGS(small, flag, wide, 1.5F, twice, rule, both)) == 7);
    EXPECT(SAW(0, small, YOKE_KIND_INTEGER) && SAW(1, flag, YOKE_KIND_INTEGER));
    EXPECT(SAW(2, wide, YOKE_KIND_INTEGER) && SAW(5, rule, YOKE_KIND_INTEGER));
    EXPECT(SAW(3, single, YOKE_KIND_FLOAT) && SAW(4, twice, YOKE_KIND_FLOAT));
    EXPECT(SAW(6, both, YOKE_KIND_STRUCT));
}

static void arrays_and_null_are_pointers(void)
{
    int array[3] = {0};
    const int *first = array, *second = array + 1, *none = NULL;
    EXPECT(take(YOKE_ARGS(array, first + 1, YOKE_UNCHECKED(second), NULL)) == 4);
    EXPECT(SAW(0, first, YOKE_KIND_POINTER) && SAW(1, second, YOKE_KIND_POINTER));
    EXPECT(SAW(2, second, YOKE_KIND_UNCHECKED_POINTER));
    EXPECT(SAW(3, none, YOKE_KIND_POINTER) || SAW(3, none, YOKE_KIND_UNKNOWN));
}

static void each_value_is_evaluated_once(void)
{
    int calls = 0;
    const int before = 0;
    EXPECT(take(YOKE_ARGS(calls++)) == 1);
    EXPECT(calls == 1 && SAW(0, before, YOKE_KIND_INTEGER));
}

static void there_may_be_none_or_32(void)
{
    EXPECT(take(YOKE_NO_ARGS) == 0);
    EXPECT(take(YOKE_ARGS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                          22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32)) == 32);
    for (int i = 1; i <= 32; i++)
        EXPECT(SAW(i - 1, i, YOKE_KIND_INTEGER));
}

int main(void)
{
    values_keep_their_size_and_kind();
    arrays_and_null_are_pointers();
    each_value_is_evaluated_once();
    there_may_be_none_or_32();
    return failures != 0;
}
