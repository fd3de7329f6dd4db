/* The SPIR-V compilers, and the reader on what they make. Usage: PROGRAM...: those that PATH has.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/level_zero/spirv.h"
#include "backends/level_zero/tables.h"
#include "backends/level_zero/workshop.h"
#include "support/check.h"
#include "support/random.h"

static const char sample_text[] =
    "#include \"yoke_1.h\"\n"
    "typedef struct { char a; double b; short c[3]; } padded;\n"
    "typedef struct __attribute__((packed)) { char a; int b; } packed;\n"
    "typedef struct { char a; float3 b; } vectored;\n"
    "typedef struct __attribute__((aligned(32))) {\n"
    "    char a; int b __attribute__((aligned(16)));\n"
    "} aligned;\n"
    "kernel void kinds(global float *x, char c, long l, float f, padded p, packed q, vectored v,\n"
    "                  aligned a, int3 i, constant int *k) {\n"
    "    x[0] = c + l + f + p.b + q.b + v.b.x + a.b + i.x + k[0];\n"
    "}\n"
    "void put(local float *to) { to[get_local_id(0)] = 1; }\n"
    "kernel __attribute__((reqd_work_group_size(8, 4, 2)))\n"
    "void tiled(global float *x, local float *extra) {\n"
    "    local float tile[TILE]; local int count;\n"
    "    put(tile); atomic_inc(&count); barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    x[0] = tile[1] + extra[0];\n"
    "}\n"
    "kernel __attribute__((work_group_size_hint(128, 1, 1))) void bounded(global int *x) {\n"
    "    local int other[7];\n"
    "    other[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = other[2];\n"
    "}\n"
    "kernel void misplaced(local int *first, int second) { first[0] = second; }\n";

static yk_workshop folder; /* both PATH and TMPDIR */
static yoke_backend_compiled sample;
static yk_spirv spirv;
static yoke_failure failure;

static void release(yoke_backend_compiled *compiled)
{
    free(compiled->image);
    free(compiled->log);
}

static yoke_status compile(const char *text, unsigned flags, yoke_backend_compiled *compiled)
{
    const yoke_header header = {"yoke_1.h", "#define TILE 100\n"};
    const yoke_backend_source source = {
        .target = "spirv", .text = text, .headers = &header, .header_count = 1, .flags = flags};
    *compiled = (yoke_backend_compiled){0};
    return yk_ze_compiler_table.compile(&source, compiled, &failure);
}

static void assert_contains(const char *text, const char *words)
{
    if (!text || !strstr(text, words))
        fail_msg("\"%s\" is not in: %s", words, text ? text : "(nothing)");
}

static yk_spirv_kernel find(const char *name)
{
    yk_spirv_kernel kernel;
    assert_int_equal(yk_spirv_find_kernel(&spirv, name, &kernel, &failure), YOKE_OK);
    return kernel;
}

static void join_name(void *names, const char *name)
{
    snprintf((char *)names + strlen(names), 64, " %.60s", name);
}

TEST(an_image_lists_its_kernels)
{
    char names[512] = "";
    assert_true(yk_ze_compiler_table.image_kernels(sample.image, sample.bytes, join_name, names));
    assert_string_equal(names, " kinds tiled bounded misplaced");
}

TEST(parameters_have_the_sizes_and_kinds_that_c_gives_them)
{
    const yoke_parameter wanted[] = {{8, YOKE_KIND_POINTER}, {1, YOKE_KIND_INTEGER},
                                     {8, YOKE_KIND_INTEGER}, {4, YOKE_KIND_FLOAT},
                                     {24, YOKE_KIND_STRUCT}, {5, YOKE_KIND_STRUCT},
                                     {32, YOKE_KIND_STRUCT}, {32, YOKE_KIND_STRUCT},
                                     {16, YOKE_KIND_STRUCT}, {8, YOKE_KIND_POINTER}};
    yk_spirv_kernel kernel = find("kinds");
    assert_int_equal(kernel.parameter_count, COUNT(wanted));
    assert_memory_equal(kernel.parameters, wanted, sizeof wanted);
    assert_false(kernel.takes_dynamic_shared);
    free(kernel.parameters);
}

TEST(a_last_local_parameter_is_hidden_and_an_earlier_one_refused)
{
    yk_spirv_kernel kernel = find("tiled");
    assert_int_equal(kernel.parameter_count, 1);
    assert_true(kernel.takes_dynamic_shared);
    free(kernel.parameters);
    assert_int_equal(yk_spirv_find_kernel(&spirv, "misplaced", &kernel, &failure),
                     YOKE_ERROR_UNSUPPORTED);
    assert_contains(failure.message, "parameter 0 of \"misplaced\"");
}

TEST(each_kernel_has_its_own_shared_memory_and_block_sizes)
{
    yk_spirv_kernel tiled = find("tiled"), bounded = find("bounded"), kinds = find("kinds");
    assert_int_equal(tiled.shared_bytes, 404);
    assert_int_equal(bounded.shared_bytes, 28);
    assert_int_equal(kinds.shared_bytes, 0);
    assert_memory_equal(tiled.required_block, ((uint32_t[]){8, 4, 2}), 12);
    assert_int_equal(bounded.required_block[0], 0);
    assert_int_equal(bounded.hinted_threads, 128);
    free(tiled.parameters);
    free(bounded.parameters);
    free(kinds.parameters);
}

TEST(a_helper_function_is_no_kernel)
{
    yk_spirv_kernel kernel;
    assert_int_equal(yk_spirv_find_kernel(&spirv, "put", &kernel, &failure),
                     YOKE_ERROR_INVALID_ARGUMENT);
}

/* A copy of just that size, so that a sanitizer sees a read past it. */
static char *copy_sample(size_t bytes)
{
    char *copy = malloc(bytes + !bytes);
    assert_non_null(copy);
    return memcpy(copy, sample.image, bytes);
}

TEST(an_image_cut_anywhere_is_refused)
{
    for (size_t bytes = 0; bytes < sample.bytes; bytes += bytes < 64 ? 1 : 4) {
        int rank;
        char *cut = copy_sample(bytes);
        assert_int_equal(yk_ze_compiler_table.image_fit(cut, bytes, "spirv", &rank, &failure),
                         YOKE_ERROR_INVALID_ARGUMENT);
        free(cut);
    }
}

TEST(an_image_for_another_target_or_for_graphics_is_named)
{
    int rank;
    assert_int_equal(
        yk_ze_compiler_table.image_fit(sample.image, sample.bytes, "sm_90", &rank, &failure),
        YOKE_ERROR_UNSUPPORTED);
    /* A header, a logical memory model, and a void type. */
    const uint32_t shader[] = {0x07230203, 0x10000, 0, 2, 0, 3 << 16 | 14, 0, 1, 2 << 16 | 19, 1};
    assert_int_equal(
        yk_ze_compiler_table.image_fit(shader, sizeof shader, "spirv", &rank, &failure),
        YOKE_ERROR_UNSUPPORTED);
    assert_contains(failure.message, "Vulkan");
}

static void read_kernel(void *module, const char *name)
{
    yk_spirv_kernel kernel;
    if (yk_spirv_find_kernel(module, name, &kernel, &failure))
        return;
    assert_in_range(kernel.parameter_count, 0, YOKE_MAX_ARGUMENTS);
    for (uint32_t i = 0; i < kernel.parameter_count; i++)
        assert_in_range(kernel.parameters[i].kind, YOKE_KIND_UNKNOWN, YOKE_KIND_STRUCT);
    free(kernel.parameters);
}

static void damage(uint32_t *words, size_t count, uint64_t *seed)
{
    static const uint32_t extremes[] = {0, 1, 0xffff, 0x10000, 0x7fffffff, UINT32_MAX};
    uint32_t *word = &words[random_below(seed, count)];
    switch (random_below(seed, 5)) {
    case 0:
        *word ^= 1U << random_below(seed, 32);
        break;
    case 1:
        *word = extremes[random_below(seed, COUNT(extremes))];
        break;
    case 2: /* another opcode, or another id */
        *word = (*word & 0xffff0000) | (uint32_t)random_below(seed, 256);
        break;
    case 3:
        *word = words[random_below(seed, count)];
        break;
    default:
        *word += 0x10000;
    }
}

TEST(damaged_images_are_read_or_refused_without_harm)
{
    enum { ROUNDS = 10000 };
    uint64_t seed = 5;
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        yk_spirv module;
        uint32_t *words = (uint32_t *)copy_sample(sample.bytes);
        for (uint64_t faults = 1 + random_below(&seed, 6); faults--;)
            damage(words, sample.bytes / 4, &seed);
        if (!yk_spirv_read(words, sample.bytes, &module, &failure)) {
            yk_spirv_each_kernel(&module, read_kernel, &module);
            yk_spirv_release(&module);
            accepted++;
        }
        free(words);
    }
    assert_in_range(accepted, ROUNDS / 10, ROUNDS - ROUNDS / 10);
}

TEST(an_error_is_in_the_log_with_its_place_and_nothing_is_printed)
{
    yoke_backend_compiled compiled;
    struct stat facts;
    FILE *printed = tmpfile();
    assert_non_null(printed);
    fflush(NULL);
    int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO);
    dup2(fileno(printed), STDOUT_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    yoke_status status = compile("#line 7 \"my file.k\"\nkernel void k() { slip; }", 0, &compiled);
    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);

    assert_int_equal(status, YOKE_ERROR_COMPILE);
    assert_contains(compiled.log, "my file.k:7:");
    assert_int_equal(fstat(fileno(printed), &facts), 0);
    assert_int_equal(facts.st_size, 0);
    fclose(printed);
    release(&compiled);
}

TEST(an_undefined_function_is_a_compile_error)
{
    yoke_backend_compiled compiled;
    assert_int_equal(compile("void absent(void); kernel void k() { absent(); }", 0, &compiled),
                     YOKE_ERROR_COMPILE);
    assert_contains(failure.message, "\"absent\"");
    release(&compiled);
}

TEST(fast_maths_and_line_information_each_change_the_image)
{
    const unsigned flags[] = {YOKE_COMPILE_FAST_MATH, YOKE_COMPILE_LINE_INFO};
    for (size_t i = 0; i < COUNT(flags); i++) {
        yoke_backend_compiled compiled;
        assert_int_equal(compile(sample_text, flags[i], &compiled), YOKE_OK);
        assert_true(compiled.bytes != sample.bytes ||
                    memcmp(compiled.image, sample.image, sample.bytes) != 0);
        yk_spirv changed;
        assert_int_equal(yk_spirv_read(compiled.image, compiled.bytes, &changed, &failure),
                         YOKE_OK);
        assert_int_equal(changed.fast_maths, flags[i] == YOKE_COMPILE_FAST_MATH);
        yk_spirv_release(&changed);
        release(&compiled);
    }
}

TEST(a_host_that_ignores_its_children_still_gets_errors)
{
    yoke_backend_compiled compiled;
    signal(SIGCHLD, SIG_IGN);
    yoke_status status = compile("kernel void k() { slip; }", 0, &compiled);
    signal(SIGCHLD, SIG_DFL);
    assert_int_equal(status, YOKE_ERROR_COMPILE);
    release(&compiled);
}

TEST(no_temporary_folder_is_left)
{
    struct stat facts;
    assert_int_equal(fstat(folder.folder, &facts), 0);
    assert_in_range(facts.st_nlink, 1, 2);
}

TEST(without_a_compiler_the_message_names_the_packages)
{
    yoke_backend_compiled compiled;
    assert_int_equal(compile(sample_text, 0, &compiled), YOKE_ERROR_UNSUPPORTED);
    assert_contains(failure.message, "intel-ocloc");
    assert_contains(failure.message, "llvm-spirv");
}

static int compile_sample(void **state)
{
    (void)state;
    if (compile(sample_text, 0, &sample))
        fail_msg("%s\n%s", failure.message, sample.log);
    return (int)yk_spirv_read(sample.image, sample.bytes, &spirv, &failure);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest without[] = {
        cmocka_unit_test(without_a_compiler_the_message_names_the_packages)};
    const struct CMUnitTest with[] = {
        cmocka_unit_test(an_image_lists_its_kernels),
        cmocka_unit_test(parameters_have_the_sizes_and_kinds_that_c_gives_them),
        cmocka_unit_test(a_last_local_parameter_is_hidden_and_an_earlier_one_refused),
        cmocka_unit_test(each_kernel_has_its_own_shared_memory_and_block_sizes),
        cmocka_unit_test(a_helper_function_is_no_kernel),
        cmocka_unit_test(an_image_cut_anywhere_is_refused),
        cmocka_unit_test(an_image_for_another_target_or_for_graphics_is_named),
        cmocka_unit_test(damaged_images_are_read_or_refused_without_harm),
        cmocka_unit_test(an_error_is_in_the_log_with_its_place_and_nothing_is_printed),
        cmocka_unit_test(an_undefined_function_is_a_compile_error),
        cmocka_unit_test(fast_maths_and_line_information_each_change_the_image),
        cmocka_unit_test(a_host_that_ignores_its_children_still_gets_errors),
        cmocka_unit_test(no_temporary_folder_is_left),
    };
    if (yk_workshop_open(&folder, &failure))
        return 1;
    for (int i = 1; i < argc; i++) {
        char path[PATH_MAX];
        if (!yk_workshop_find_program(argv[i], path) || symlinkat(path, folder.folder, argv[i])) {
            printf("%s is missing\n", argv[i]);
            yk_workshop_close(&folder);
            return 77;
        }
    }
    setenv("PATH", folder.path, 1);
    setenv("TMPDIR", folder.path, 1);
    int failed = argc > 1 ? cmocka_run_group_tests(with, compile_sample, NULL)
                          : cmocka_run_group_tests(without, NULL, NULL);
    yk_workshop_close(&folder);
    return failed;
}
