#include "conformance/core/fixture.h"
#include "support/random.h"

/* The copies run on a stream of device 0; FAR is the last device, where there are several. */
typedef enum kind { ORDINARY, PINNED, NEAR, FAR, KINDS } kind;

enum { MARGIN = 64, BACKGROUND = 0xee };

static unsigned char *new_host_bytes(size_t bytes)
{
    unsigned char *pointer = malloc(bytes);
    if (!pointer)
        abort();
    return pointer;
}

static unsigned char *new_noise(size_t bytes, uint64_t seed)
{
    unsigned char *noise = new_host_bytes(bytes + sizeof seed);
    for (size_t i = 0; i < bytes; i += sizeof seed)
        memcpy(noise + i, &(uint64_t){random_next(&seed)}, sizeof seed);
    return noise;
}

static unsigned char *new_background(size_t bytes)
{
    return memset(new_host_bytes(bytes), BACKGROUND, bytes);
}

static unsigned char *new_buffer(kind where, const void *contents, size_t bytes)
{
    if (where == ORDINARY)
        return memcpy(new_host_bytes(bytes), contents, bytes);
    yoke_stream *stream = current_stream(where == FAR ? last_device() : 0);
    unsigned char *buffer = where == PINNED ? new_pinned(bytes) : new_block(bytes, stream);
    assert_ok(yoke_copy(buffer, contents, bytes, stream));
    order_streams(stream, NULL);
    return buffer;
}

static void release(kind where, void *buffer)
{
    if (where == ORDINARY)
        free(buffer);
    else
        assert_ok(yoke_free(buffer));
}

/* Ordinary memory must be right without any wait. */
static void check_contents(kind where, const void *buffer, const void *wanted, size_t bytes)
{
    unsigned char *seen = new_host_bytes(bytes);
    if (where == PINNED)
        assert_ok(yoke_stream_synchronize(NULL));
    else if (where != ORDINARY)
        assert_ok(yoke_copy(seen, buffer, bytes, NULL));
    int difference = memcmp(where == ORDINARY || where == PINNED ? buffer : seen, wanted, bytes);
    free(seen);
    assert_int_equal(difference, 0);
}

typedef struct shape {
    size_t row_bytes, rows, to_pitch, from_pitch;
} shape;

/* Both ends are at odd offsets, and the bytes around and between the rows must stay. */
static void check_copy(kind to_kind, kind from_kind, shape s)
{
    size_t to_bytes = s.to_pitch * s.rows + MARGIN, from_bytes = s.from_pitch * s.rows + MARGIN;
    unsigned char *noise = new_noise(from_bytes, s.row_bytes), *wanted = new_background(to_bytes);
    unsigned char *from = new_buffer(from_kind, noise, from_bytes);
    unsigned char *to = new_buffer(to_kind, wanted, to_bytes);
    if (s.rows == 1)
        assert_ok(yoke_copy(to + 13, from + 3, s.row_bytes, NULL));
    else
        assert_ok(
            yoke_copy_2d(to + 13, s.to_pitch, from + 3, s.from_pitch, s.row_bytes, s.rows, NULL));
    if (from_kind == ORDINARY)
        memset(from, 0, from_bytes);
    for (size_t row = 0; row < s.rows; row++)
        memcpy(wanted + 13 + row * s.to_pitch, noise + 3 + row * s.from_pitch, s.row_bytes);
    check_contents(to_kind, to, wanted, to_bytes);
    release(from_kind, from);
    release(to_kind, to);
    free(wanted);
    free(noise);
}

static shape line(size_t bytes)
{
    return (shape){bytes, 1, bytes, bytes};
}

static void check_between_all_kinds(shape s)
{
    kind end = device_count() > 1 ? KINDS : FAR;
    for (kind to = ORDINARY; to < end; to++)
        for (kind from = ORDINARY; from < end; from++)
            check_copy(to, from, s);
}

TEST(copies_between_all_kinds_of_memory_move_exactly_their_bytes)
{
    size_t sizes[] = {1, 2, 7, 256, 4 * KIB + 1, 64 * KIB + 3, MIB + 5};
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_between_all_kinds(line(sizes[i]));
}

TEST(large_copies_of_ordinary_memory_move_exactly_their_bytes)
{
    size_t sizes[] = {2 * MIB - 1, 4 * MIB, 9 * MIB + 1, 66 * MIB + 4099};
    for (size_t i = 0; i < COUNT(sizes); i++)
        check_copy(NEAR, ORDINARY, line(sizes[i]));
    check_copy(ORDINARY, NEAR, line(17 * MIB + 7));
    check_copy(FAR, NEAR, line(17 * MIB + 7));
    assert_ok(yoke_memory_trim(0));
}

TEST(pitched_copies_between_all_kinds_of_memory_leave_the_gaps_alone)
{
    shape shapes[] = {{1, 9, 2, 3}, {37, 11, 37, 37}, {100, 33, 256, 101}, {4099, 5, 4099, 5000}};
    for (size_t i = 0; i < COUNT(shapes); i++)
        check_between_all_kinds(shapes[i]);
}

TEST(large_pitched_copies_of_ordinary_memory_leave_the_gaps_alone)
{
    shape large = {70001, 150, 70400, 70003};
    check_copy(NEAR, ORDINARY, large);
    check_copy(ORDINARY, NEAR, large);
    check_copy(FAR, NEAR, large);
}

/* Each addition is still queued when the copy after it is called. */
static void check_order(size_t bytes)
{
    yoke_stream *stream = new_stream(last_device());
    unsigned *host = (unsigned *)memset(new_host_bytes(bytes), 0, bytes);
    unsigned *words = new_block(bytes, stream), *pinned = new_pinned_words();
    size_t last = bytes / sizeof *words - WORDS;
    set_words(words + last, 0, stream);
    for (int i = 0; i < 30; i++)
        assert_ok(add_to(words + last, 100, stream));
    assert_ok(yoke_copy(words, host, bytes, stream));
    for (int i = 0; i < 30; i++) {
        assert_ok(add_to(words + last, 1, stream));
        assert_ok(add_to(pinned, 2, stream));
    }
    assert_words(pinned, 60, stream);
    assert_ok(add_to(words + last, 1, stream));
    assert_ok(yoke_copy(host, words, bytes, stream));
    assert_true(words_are(host + last, 31));
    free(host);
    assert_ok(yoke_free(words));
    assert_ok(yoke_free(pinned));
    yoke_stream_destroy(stream);
}

TEST(copies_of_ordinary_memory_keep_their_place_in_the_stream)
{
    check_order(WORD_BYTES);
    check_order(20 * MIB);
}

TEST(fills_repeat_each_width_of_pattern_over_exactly_their_bytes)
{
    needs(FILLS);
    enum { ROOM = 70000 };
    const unsigned char pattern[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    size_t repeats[] = {1, 3, 8191};
    for (kind where = PINNED; where <= NEAR; where++) {
        for (size_t width = 1; width <= sizeof pattern; width *= 2) {
            for (size_t i = 0; i < COUNT(repeats); i++) {
                unsigned char *wanted = new_background(ROOM), *to = new_buffer(where, wanted, ROOM);
                unsigned char given[sizeof pattern];
                memcpy(given, pattern, sizeof given);
                assert_ok(yoke_fill(to + 3 * width, given, width, repeats[i] * width, NULL));
                explicit_bzero(given, sizeof given);
                for (size_t at = 0; at < repeats[i] * width; at++)
                    wanted[3 * width + at] = pattern[at % width];
                check_contents(where, to, wanted, ROOM);
                release(where, to);
                free(wanted);
            }
        }
    }
}

TEST(copying_or_filling_nothing_does_nothing)
{
    unsigned *words = new_words(1, NULL), other = 2;
    assert_ok(yoke_copy(NULL, NULL, 0, NULL));
    assert_ok(yoke_copy(words + WORDS, &other, 0, NULL));
    assert_ok(yoke_copy_2d(words, 4, &other, 4, 0, 1, NULL));
    assert_ok(yoke_copy_2d(words, 4, &other, 4, 4, 0, NULL));
    assert_ok(yoke_copy_2d(NULL, 0, NULL, 0, 0, 0, NULL));
    assert_ok(yoke_fill(words, &other, sizeof other, 0, NULL));
    assert_ok(yoke_fill(NULL, &other, sizeof other, 0, NULL));
    assert_words(words, 1, NULL);
    assert_ok(yoke_free(words));
}

#define assert_invalid(...) assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", __VA_ARGS__)

TEST(a_range_past_the_end_of_an_allocation_is_refused_and_changes_nothing)
{
    enum { ASKED = 1000 };
    static unsigned char host[2 * ASKED];
    for (kind where = PINNED; where <= NEAR; where++) {
        unsigned char *wanted = new_background(ASKED), *block = new_buffer(where, wanted, ASKED);
        assert_invalid(yoke_copy(block, host, ASKED + 1, NULL));
        assert_invalid(yoke_copy(block + ASKED - 1, host, 2, NULL));
        assert_invalid(yoke_copy(block + ASKED, host, 1, NULL));
        assert_invalid(yoke_copy(host, block + 1, ASKED, NULL));
        assert_invalid(yoke_copy(block + 1, host, SIZE_MAX, NULL));
        assert_invalid(yoke_copy_2d(block, 100, host, 100, 1, 11, NULL));
        assert_invalid(yoke_copy_2d(host, 10, block, 111, 2, 10, NULL));
        assert_invalid(yoke_fill(block, "", 1, ASKED + 1, NULL));
        assert_invalid(yoke_fill(block + 1, "", 1, SIZE_MAX, NULL));
        check_contents(where, block, wanted, ASKED);
        assert_int_equal(host[0], 0);

        /* The last row needs no padding. */
        assert_ok(yoke_copy_2d(block, 111, host, 10, 1, 10, NULL));
        release(where, block);
        free(wanted);
    }
}

/* The gate keeps the block from going back to the driver, which would leave nothing to know. */
TEST(a_range_in_a_freed_block_is_refused)
{
    unsigned *words = new_words(1, NULL), host = 0;
    gate_close(NULL);
    assert_ok(yoke_free(words));
    skip_unless(gate_holds(), "the stream could not be held up");
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "free", yoke_copy(&host, words, sizeof host, NULL));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "free", yoke_copy(words + 9, &host, 4, NULL));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "free", yoke_fill(words, "", 1, 1, NULL));
}

TEST(overlapping_ranges_and_impossible_pitches_are_refused)
{
    unsigned *words = new_words(1, NULL), host[WORDS] = {0};
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "overlap", yoke_copy(words + 1, words, 8, NULL));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "pitch", yoke_copy_2d(words, 7, host, 8, 8, 2, NULL));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "pitch", yoke_copy_2d(words, 8, host, 7, 8, 2, NULL));
    assert_invalid(yoke_copy_2d(words, SIZE_MAX / 2 + 1, host, 8, 8, 3, NULL));
    assert_invalid(yoke_copy_2d(words, 8, host, SIZE_MAX / 2 + 1, 8, 3, NULL));
    assert_invalid(yoke_copy_2d(words, 8, host, 8, 8, SIZE_MAX / 8 + 2, NULL));
    assert_words(words, 1, NULL);
    assert_ok(yoke_free(words));
}

TEST(two_columns_of_one_matrix_do_not_overlap)
{
    unsigned matrix[4][2] = {{1, 0}, {2, 0}, {3, 0}, {4, 0}};
    const unsigned wanted[4][2] = {{1, 1}, {2, 2}, {3, 3}, {4, 4}};
    unsigned char *block = new_buffer(NEAR, matrix, sizeof matrix);
    assert_ok(yoke_copy_2d(block + 4, sizeof matrix[0], block, sizeof matrix[0], 4, 4, NULL));
    check_contents(NEAR, block, wanted, sizeof wanted);
    release(NEAR, block);
}

TEST(a_fill_that_does_not_suit_its_pattern_or_device_is_refused)
{
    unsigned *words = new_words(1, NULL);
    uint64_t pattern[2] = {0};
    size_t widths[] = {0, 3, 16, SIZE_MAX};
    for (size_t i = 0; i < COUNT(widths); i++)
        assert_invalid(yoke_fill(words, pattern, widths[i], 48, NULL));
    assert_invalid(yoke_fill(words, pattern, 4, 6, NULL));
    assert_invalid(yoke_fill(words + 1, pattern, 8, 8, NULL));
    if (!(properties_of(0).features & YOKE_FEATURE_PAGEABLE_ACCESS))
        assert_invalid(yoke_fill(&pattern[1], pattern, 8, 8, NULL));
    assert_words(words, 1, NULL);
    assert_ok(yoke_free(words));
}

CORE_GROUP(copies, CORE_TEST(copies_between_all_kinds_of_memory_move_exactly_their_bytes),
           CORE_TEST(large_copies_of_ordinary_memory_move_exactly_their_bytes),
           CORE_TEST(pitched_copies_between_all_kinds_of_memory_leave_the_gaps_alone),
           CORE_TEST(large_pitched_copies_of_ordinary_memory_leave_the_gaps_alone),
           CORE_TEST(copies_of_ordinary_memory_keep_their_place_in_the_stream),
           CORE_TEST(fills_repeat_each_width_of_pattern_over_exactly_their_bytes),
           CORE_TEST(copying_or_filling_nothing_does_nothing),
           CORE_TEST(a_range_past_the_end_of_an_allocation_is_refused_and_changes_nothing),
           CORE_TEST(a_range_in_a_freed_block_is_refused),
           CORE_TEST(overlapping_ranges_and_impossible_pitches_are_refused),
           CORE_TEST(two_columns_of_one_matrix_do_not_overlap),
           CORE_TEST(a_fill_that_does_not_suit_its_pattern_or_device_is_refused))
