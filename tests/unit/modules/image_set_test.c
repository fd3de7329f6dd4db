/* Building image sets, and loading them whatever has happened to them since. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/random.h"
#include "unit/modules/paper.h"
#include "unit/modules/scratch.h"

#define INVALID YOKE_ERROR_INVALID_ARGUMENT

/* Where docs/kernels.md says that the header's fields are. */
enum { VERSION_AT = 12, SIZE_AT = 16, CHECKSUM_AT = 24, RECORDS_AT = 32 };

/* One byte in, since stored sets need no alignment. */
static unsigned char storage[4096], *const stored = storage + 1;
static size_t stored_bytes;
static yoke_module *module;

#define BUILD(flags, ...)                                                                          \
    build((const char *[]){__VA_ARGS__}, COUNT(((const char *[]){__VA_ARGS__})), flags)

static void build(const char *const *targets, size_t count, unsigned flags)
{
    yoke_image_set *set;
    const void *start;
    assert_ok(yoke_image_set_build("kernel first;", NULL, targets, count, flags, &set));
    assert_ok(yoke_image_set_bytes(set, &start, &stored_bytes));
    memcpy(stored, start, stored_bytes);
    yoke_image_set_destroy(set);
    paper.compiles = 0;
}

static void read_fixture(void)
{
    stored_bytes = read_bytes(VERSION_1_SET, stored, sizeof storage - 1);
}

static void reseal(size_t bytes)
{
    uint64_t size = htole64(bytes);
    uint64_t checksum = htole64(XXH3_128bits(stored + RECORDS_AT, bytes - RECORDS_AT).low64);
    memcpy(stored + SIZE_AT, &size, sizeof size);
    memcpy(stored + CHECKSUM_AT, &checksum, sizeof checksum);
}

static yoke_status load(const void *image, size_t bytes)
{
    yoke_module_destroy(module);
    return yoke_module_load(image, bytes, &module);
}

static void assert_device_takes(int device, const char *target)
{
    assert_ok(yoke_module_preload(module, device));
    assert_memory_equal(paper.last_loaded, target, strlen(target));
}

TEST(each_device_takes_the_image_that_fits_best)
{
    BUILD(YOKE_IMAGE_SET_WITH_SOURCE, "paper_other", "paper_any", "paper_a", "paper_any");
    assert_ok(load(stored, stored_bytes));
    memset(stored, 0, stored_bytes);
    assert_device_takes(1, "paper_a\n");
    assert_device_takes(2, "paper_any\n");
    assert_int_equal(paper.compiles, 0);
}

TEST(source_is_the_last_resort)
{
    BUILD(YOKE_IMAGE_SET_WITH_SOURCE, "paper_a");
    assert_ok(load(stored, stored_bytes));
    assert_int_equal(paper.compiles, 0);
    assert_device_takes(2, "paper_b\n");
    assert_int_equal(paper.compiles, 1);
}

TEST(a_set_that_fits_nothing_says_what_it_has_and_what_is_needed)
{
    BUILD(0, "paper_x", "paper_y");
    assert_fails(YOKE_ERROR_UNSUPPORTED,
                 "has code for paper_x, paper_y, and device 0 (Paper) needs paper_a",
                 load(stored, stored_bytes));
    assert_null(module);
}

TEST(a_set_need_not_fit_the_current_device)
{
    BUILD(0, "paper_b");
    yoke_kernel *kernel;
    assert_ok(load(stored, stored_bytes));
    assert_ok(yoke_module_kernel(module, "first", &kernel));
    assert_device_takes(2, "paper_b\n");
    assert_fails(YOKE_ERROR_UNSUPPORTED, "device 1 (Paper) needs paper_a",
                 yoke_module_preload(module, 1));
}

TEST(a_vendors_binary_is_checked_and_then_aligned_and_ended)
{
    memcpy(stored, "paper_a\nand more", sizeof "paper_a\nand more");
    assert_ok(load(stored, 8));
    assert_device_takes(0, "paper_a\n");
    assert_fails(YOKE_ERROR_UNSUPPORTED, "needs paper_a: it is for other paper",
                 load("paper_x\n", 8));
    assert_fails(INVALID, "it is not paper", load("\1\2\3", 3));
    assert_fails(INVALID, "empty", load(stored, 0));
    assert_fails(INVALID, "limit", load(stored, YOKE_MAX_IMAGE_BYTES + 1));
}

TEST(building_names_a_wrong_target_before_it_compiles_any)
{
    yoke_image_set *set;
    const char *targets[] = {"paper_a", "abacus"};
    paper.compiles = 0;
    assert_fails(INVALID, "\"abacus\"", yoke_image_set_build("", NULL, targets, 2, 0, &set));
    assert_fails(INVALID, "needs a target", yoke_image_set_build("", NULL, NULL, 0, 0, &set));
    assert_fails(INVALID, "unknown bits", yoke_image_set_build("", NULL, targets, 1, 2, &set));
    assert_int_equal(paper.compiles, 0);
}

TEST(a_set_gives_each_image_and_the_warnings)
{
    yoke_image_set *set;
    const void *image;
    size_t bytes;
    assert_ok(
        yoke_image_set_build("dubious", NULL, (const char *[]){"paper_a", "paper_b"}, 2, 0, &set));
    assert_ok(yoke_image_set_image(set, 1, &image, &bytes));
    assert_memory_equal(image, "paper_b\n", 8);
    assert_int_equal(bytes, strlen(image));
    assert_fails(INVALID, "no image 2", yoke_image_set_image(set, 2, &image, &bytes));
    assert_string_equal(yoke_image_set_warnings(set), "a warning\na warning\n");
    yoke_image_set_destroy(set);
}

/* The file has an image for paper_a, and C++ source with a header and an expression. It stands for
 * the sets that users have stored, so it is never to be made again. */
TEST(a_stored_set_of_version_1_still_loads)
{
    read_fixture();
    paper.compiles = 0;
    yoke_kernel *kernel;
    assert_ok(load(stored, stored_bytes));
    assert_ok(yoke_module_kernel(module, "scale<float>", &kernel));
    assert_device_takes(0, "paper_a\n");
    assert_int_equal(paper.compiles, 0);
    assert_device_takes(2, "paper_b\n");
    assert_non_null(strstr(paper.last_loaded, "kernel from_header;"));
    assert_ok(yoke_kernel_describe(kernel, 2, &(yoke_kernel_properties){0}));
}

TEST(a_newer_version_is_named_and_unknown_records_are_passed_over)
{
    read_fixture();
    memset(stored + stored_bytes, 0, 48);
    stored[stored_bytes] = 99;
    reseal(stored_bytes += 48);
    assert_ok(load(stored, stored_bytes));
    stored[VERSION_AT] = 2;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "has version 2", load(stored, stored_bytes));
}

TEST(every_truncation_and_every_changed_byte_is_refused)
{
    read_fixture();
    for (size_t bytes = 8; bytes < stored_bytes; bytes++)
        assert_fails(INVALID, "truncated", load(stored, bytes));
    assert_fails(INVALID, "too long", load(stored, stored_bytes + 1));
    for (size_t i = 0; i < stored_bytes; i++) {
        stored[i] ^= 0x40;
        assert_int_not_equal(load(stored, stored_bytes), YOKE_OK);
        stored[i] ^= 0x40;
    }
}

TEST(a_stored_header_cannot_name_a_path)
{
    read_fixture();
    unsigned char *name = memmem(stored, stored_bytes, "yoke_1.h", sizeof "yoke_1.h");
    memcpy(name, "../../.h", sizeof "../../.h");
    reseal(stored_bytes);
    assert_ok(load(stored, stored_bytes));
    assert_fails(INVALID, "damaged", yoke_module_preload(module, 2));
}

TEST(damage_under_a_right_checksum_is_survived)
{
    uint64_t seed = 5;
    int loaded = 0, refused = 0;
    for (int round = 0; round < 5000; round++) {
        read_fixture();
        size_t records = stored_bytes - RECORDS_AT;
        for (uint64_t left = 1 + random_below(&seed, 4); left; left--) {
            /* Half of the changes go where a record's kind or lengths might be. */
            size_t at = random_below(&seed, records) & (left % 2 ? ~(size_t)3 : SIZE_MAX);
            stored[RECORDS_AT + at] = (unsigned char)random_below(&seed, round % 2 ? 9 : 256);
        }
        size_t bytes = round % 8 ? stored_bytes : RECORDS_AT + random_below(&seed, records);
        reseal(bytes);
        yoke_status status = load(stored, bytes);
        assert_in_set(status, ((uintmax_t[]){YOKE_OK, INVALID, YOKE_ERROR_UNSUPPORTED}), 3);
        ++*(status == YOKE_OK ? &loaded : &refused);
        if (status == YOKE_OK) {
            yoke_module_kernel(module, "scale<float>", &(yoke_kernel *){NULL});
            assert_int_not_equal(yoke_module_preload(module, round % 3), YOKE_ERROR_DRIVER);
        }
    }
    assert_true(loaded > 500 && refused > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_takes_the_image_that_fits_best),
        cmocka_unit_test(source_is_the_last_resort),
        cmocka_unit_test(a_set_that_fits_nothing_says_what_it_has_and_what_is_needed),
        cmocka_unit_test(a_set_need_not_fit_the_current_device),
        cmocka_unit_test(a_vendors_binary_is_checked_and_then_aligned_and_ended),
        cmocka_unit_test(building_names_a_wrong_target_before_it_compiles_any),
        cmocka_unit_test(a_set_gives_each_image_and_the_warnings),
        cmocka_unit_test(a_stored_set_of_version_1_still_loads),
        cmocka_unit_test(a_newer_version_is_named_and_unknown_records_are_passed_over),
        cmocka_unit_test(every_truncation_and_every_changed_byte_is_refused),
        cmocka_unit_test(a_stored_header_cannot_name_a_path),
        cmocka_unit_test(damage_under_a_right_checksum_is_survived),
    };
    paper_register();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    yoke_module_destroy(module);
    return failed;
}
