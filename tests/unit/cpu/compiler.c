/* The compiler table and its images, with the backend never opened. */
#include <stdio.h>
#include <unistd.h>

#include "backends/cpu/cpu.h"
#include "backends/cpu/image.h"
#include "support/check.h"
#include "support/random.h"

static const char two_kernels[] =
    "#include \"types.h\"\n"
    "__kernel void none(void) {}\n"
    "__kernel void all(words a, real b, enum mode c, struct odd d, either e, float4 f, short g,\n"
    "                  __constant int *h, __local int *i) {}";
static const yoke_header types = {"types.h", "typedef __global uint *words;\n"
                                             "typedef double real;\n"
                                             "enum mode { ON };\n"
                                             "struct odd { char bytes[3]; };\n"
                                             "typedef union { long a[3]; float b; } either;"};

static yoke_backend_compiled compiled;
static yoke_failure failure;

static int release_compiled(void **state)
{
    (void)state;
    free(compiled.image);
    free(compiled.log);
    compiled = (yoke_backend_compiled){0};
    return 0;
}

static yoke_status compile(const char *text)
{
    release_compiled(NULL);
    yoke_backend_source source = {
        .target = "cpu", .text = text, .headers = &types, .header_count = 1};
    return yk_cpu_compiler.compile(&source, &compiled, &failure);
}

/* From a copy with nothing after it, so that a sanitizer sees any read past the end. */
static yoke_status fit(size_t bytes, const char *target)
{
    int rank;
    void *copy = malloc(bytes ? bytes : 1);
    assert_non_null(copy);
    memcpy(copy, compiled.image, bytes);
    yoke_status status = yk_cpu_compiler.image_fit(copy, bytes, target, &rank, &failure);
    free(copy);
    return status;
}

TEST(an_image_has_the_size_and_kind_of_any_parameter)
{
    assert_int_equal(compile(two_kernels), YOKE_OK);
    yk_cpu_image image;
    assert_int_equal(yk_cpu_image_read(compiled.image, compiled.bytes, &image, &failure), YOKE_OK);
    assert_int_equal(image.kernels.count, 2);
    for (yoke_header kernel; yk_cpu_pairs_next(&image.kernels, &kernel);)
        assert_string_equal(kernel.text, strcmp(kernel.name, "none") ? "p8f8i4s3s24s16i2p8d" : "");
}

static void append_name(void *names, const char *name)
{
    char *end = (char *)names + strlen(names);
    snprintf(end, 16, "[%s]", name);
}

TEST(an_image_lists_kernels_by_their_names_in_the_source)
{
    char names[256] = "";
    assert_int_equal(compile(two_kernels), YOKE_OK);
    assert_true(yk_cpu_compiler.image_kernels(compiled.image, compiled.bytes, append_name, names));
    assert_string_equal(names, "[none][all]");
}

TEST(a_truncated_image_is_refused_at_every_length)
{
    assert_int_equal(compile(two_kernels), YOKE_OK);
    assert_int_equal(fit(compiled.bytes, "cpu"), YOKE_OK);
    for (size_t bytes = 0; bytes < compiled.bytes; bytes++) {
        assert_int_equal(fit(bytes, "cpu"), YOKE_ERROR_INVALID_ARGUMENT);
        assert_non_null(strstr(failure.message, bytes < 8 ? "not one" : "truncated"));
    }
}

TEST(an_image_for_another_target_or_format_says_so)
{
    assert_int_equal(compile(two_kernels), YOKE_OK);
    assert_int_equal(fit(compiled.bytes, "sm_90"), YOKE_ERROR_UNSUPPORTED);
    assert_non_null(strstr(failure.message, "for the cpu"));
    ((char *)compiled.image)[8] = 9;
    assert_int_equal(fit(compiled.bytes, "cpu"), YOKE_ERROR_UNSUPPORTED);
    assert_non_null(strstr(failure.message, "format 9"));
}

TEST(a_header_in_an_image_cannot_name_another_folder)
{
    assert_int_equal(compile(two_kernels), YOKE_OK);
    char *name = memmem(compiled.image, compiled.bytes, "\0types.h", sizeof "\0types.h");
    assert_non_null(name);
    name[1] = name[2] = '.';
    name[3] = '/';
    assert_int_equal(fit(compiled.bytes, "cpu"), YOKE_ERROR_INVALID_ARGUMENT);
}

TEST(a_damaged_image_is_refused_or_read_within_its_bytes)
{
    assert_int_equal(compile(two_kernels), YOKE_OK);
    unsigned char *bytes = compiled.image;
    uint64_t seed = 1;
    int refused = 0;
    for (int round = 0; round < 20000; round++) {
        unsigned char *changed = &bytes[random_below(&seed, compiled.bytes)], saved = *changed;
        *changed = round % 4 ? (unsigned char)random_next(&seed) : 0;
        yk_cpu_image image;
        if (yk_cpu_image_read(bytes, compiled.bytes, &image, &failure) == YOKE_OK) {
            for (yoke_header kernel; yk_cpu_pairs_next(&image.kernels, &kernel);)
                continue;
            assert_ptr_equal(image.kernels.next, bytes + compiled.bytes);
        } else {
            refused++;
        }
        *changed = saved;
    }
    assert_in_range(refused, 5000, 19000);
}

TEST(errors_and_warnings_go_to_the_log_and_not_to_stderr)
{
    FILE *heard = tmpfile();
    assert_non_null(heard);
    int saved = dup(STDERR_FILENO);
    dup2(fileno(heard), STDERR_FILENO);
    yoke_status status = compile("#warning careful\n#line 7 \"mine.kernel\"\nint f() { oops; }");
    dup2(saved, STDERR_FILENO);
    close(saved);
    off_t printed = lseek(fileno(heard), 0, SEEK_END);
    fclose(heard);

    assert_int_equal(status, YOKE_ERROR_COMPILE);
    assert_non_null(strstr(compiled.log, "mine.kernel:7:"));
    assert_non_null(strstr(compiled.log, "careful"));
    assert_int_equal(printed, 0);
}

TEST(an_undefined_function_is_named)
{
    assert_int_equal(compile("void absent(void); __kernel void k(void) { absent(); }"),
                     YOKE_ERROR_COMPILE);
    assert_non_null(strstr(compiled.log, "absent"));
}

TEST(dynamic_shared_memory_must_come_last)
{
    assert_int_equal(compile("__kernel void k(__local int *a, int b) {}"), YOKE_ERROR_COMPILE);
    assert_non_null(strstr(failure.message, "last parameter of \"k\""));
}

TEST(source_without_a_kernel_compiles)
{
    assert_int_equal(compile(""), YOKE_OK);
    assert_int_equal(fit(compiled.bytes, "cpu"), YOKE_OK);
}

TEST(the_temporary_folder_is_left_empty_and_named_when_it_is_missing)
{
    char folder[] = "/tmp/yoke test XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("TMPDIR", folder, 1);
    yoke_status good = compile(two_kernels), bad = compile("oops");
    int removed = rmdir(folder);
    yoke_status without_folder = compile(two_kernels);
    unsetenv("TMPDIR");

    assert_int_equal(good, YOKE_OK);
    assert_int_equal(bad, YOKE_ERROR_COMPILE);
    assert_int_equal(removed, 0);
    assert_int_equal(without_folder, YOKE_ERROR_DRIVER);
    assert_non_null(strstr(failure.message, folder));
    assert_non_null(strstr(failure.message, "TMPDIR"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_image_has_the_size_and_kind_of_any_parameter),
        cmocka_unit_test(an_image_lists_kernels_by_their_names_in_the_source),
        cmocka_unit_test(a_truncated_image_is_refused_at_every_length),
        cmocka_unit_test(an_image_for_another_target_or_format_says_so),
        cmocka_unit_test(a_header_in_an_image_cannot_name_another_folder),
        cmocka_unit_test(a_damaged_image_is_refused_or_read_within_its_bytes),
        cmocka_unit_test(errors_and_warnings_go_to_the_log_and_not_to_stderr),
        cmocka_unit_test(an_undefined_function_is_named),
        cmocka_unit_test(dynamic_shared_memory_must_come_last),
        cmocka_unit_test(source_without_a_kernel_compiles),
        cmocka_unit_test(the_temporary_folder_is_left_empty_and_named_when_it_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, release_compiled);
}
