/* What a backend's compiler is given. */
#include "support/random.h"
#include "unit/modules/paper.h"
#include "unit/modules/scratch.h"

#define INVALID YOKE_ERROR_INVALID_ARGUMENT

static yoke_image_set *set;
static const char *given;

static yoke_status prepare(const char *source, yoke_compile_options options)
{
    yoke_image_set_destroy(set);
    yoke_status status =
        yoke_image_set_build(source, &options, (const char *[]){"paper_a"}, 1, 0, &set);
    const void *image = "";
    if (status == YOKE_OK)
        assert_ok(yoke_image_set_image(set, 0, &image, &(size_t){0}));
    given = image;
    return status;
}

#define assert_given(text)                                                                         \
    if (!strstr(given, text))                                                                      \
    fail_msg("the compiler got\n%s\nwithout\n%s", given, text)

static const yoke_compile_options plain;

static yoke_compile_options with_define(const char *define)
{
    static const char *list[1];
    list[0] = define;
    return (yoke_compile_options){.defines = list, .define_count = 1};
}

static yoke_compile_options with_folders(void)
{
    static const char *const folders[] = {"missing", "first folder", "second/"};
    return (yoke_compile_options){.include_folders = folders,
                                  .include_folder_count = COUNT(folders)};
}

TEST(line_ends_and_byte_order_marks_make_no_difference)
{
    const char *forms[] = {"a\n\nb // \xc3\xa9\n", "a\r\n\r\nb // \xc3\xa9\r\n",
                           "a\r\rb // \xc3\xa9\r", "\357\273\277a\n\r\nb // \xc3\xa9"};
    for (size_t i = 0; i < COUNT(forms); i++) {
        assert_ok(prepare(forms[i], plain));
        assert_string_equal(strstr(given, "#line 1 \"source\""),
                            "#line 1 \"source\"\na\n\nb // \xc3\xa9\n");
    }
}

TEST(utf_16_is_named_as_the_cause)
{
    assert_fails(INVALID, "source is UTF-16", prepare("\377\376a", plain));
    assert_fails(INVALID, "source is UTF-16", prepare("\xfe\xff", plain));
    write_bytes("second/wide.h", "a\0b\0", 4);
    assert_fails(INVALID, "second/wide.h is UTF-16", prepare("#include <wide.h>", with_folders()));
}

TEST(only_dialect_source_gets_the_header_unasked)
{
    yoke_compile_options cpp = {.language = YOKE_LANGUAGE_CPP};
    assert_ok(prepare("", plain));
    assert_given("#include \"yoke_kernel.h\"");
    assert_ok(prepare("", cpp));
    assert_null(strstr(given, "#include"));
    assert_ok(prepare("#include <yoke/kernel.h>", cpp));
    assert_given("#include \"yoke_kernel.h\"");
}

TEST(defines_become_lines)
{
    const char *cases[][2] = {
        {"N", "#define N 1\n"},
        {"N=", "#define N \n"},
        {" N = 4", "#define N  4\n"},
        {"TWICE(x)=(2*(x))", "#define TWICE(x) (2*(x))\n"},
        {"PATTERN=\"/*=\"", "#define PATTERN \"/*=\"\n"},
        {"width=3", "yoke_kernel.h\"\n#define width 3\n"},
        {"YOKE_TARGET_CAPABILITY=3", "CAPABILITY 3\n\n#include \"yoke_kernel.h\""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(prepare("", with_define(cases[i][0])));
        assert_given(cases[i][1]);
    }
}

TEST(a_define_cannot_leave_its_line)
{
    const char *runaways[] = {"N=1\nkernel x;", "N=1\r2", "N=1\\",   "N=1\\ ",  "N=/*",
                              "N=\"\\",         "N=//\\", "N=1?\?/", "F(\n)=1", "N=R\"("};
    for (size_t i = 0; i < COUNT(runaways); i++)
        assert_fails(INVALID, "does not stay on one line", prepare("", with_define(runaways[i])));
    const char *malformed[] = {"=1", "1N", "-DN", "N 1", "F(x"};
    for (size_t i = 0; i < COUNT(malformed); i++)
        assert_fails(INVALID, "NAME or NAME=value", prepare("", with_define(malformed[i])));
}

TEST(a_file_name_stays_text)
{
    assert_ok(prepare("", (yoke_compile_options){.file_name = "C:\\a \"b\"\n#error?\?/"}));
    assert_given("#line 1 \"C:\\\\a 'b' #error?\\?/\"\n");
}

TEST(only_real_directives_are_followed)
{
    yoke_header header = {"a.h", "found"};
    yoke_compile_options options = {.headers = &header, .header_count = 1};
    const char *real[] = {
        "#include <a.h>",
        " /* x */ # /* y */ include\"a.h\" // z",
        "#include \\\n\"./a.h\"",
        "x = \"/*\";\n#include <a.h>",
        "x = '\"' + 1'000; /*\n*/\n#include <a.h>",
        "#error don't\n#include <a.h>",
        "#if __has_include (<a.h>)",
    };
    const char *inert[] = {
        "// #include <a.h>", "/*\n#include <a.h>\n*/",           "// \\\n#include <a.h>",
        "x #include <a.h>",  "R\"x(\n)\"\n#include <a.h>\n)x\"", "#included <a.h>",
        "#include <a.h",     "1'000 /*\n#include <a.h>",
    };
    for (size_t i = 0; i < COUNT(real); i++) {
        assert_ok(prepare(real[i], options));
        assert_given("[yoke_1.h]\n#line 1 \"a.h\"\nfound\n");
    }
    for (size_t i = 0; i < COUNT(inert); i++) {
        assert_ok(prepare(inert[i], options));
        assert_null(strstr(given, "found"));
    }
}

TEST(headers_in_memory_find_one_another_by_relative_names)
{
    yoke_header headers[] = {
        {"lib/inner/a.h", "#include \"../b.h\""},
        {"lib/b.h", "#include \"inner/a.h\"\n#include <b.h>"},
        {"b.h", "top"},
        {"unused.h", "unused"},
    };
    assert_ok(prepare("#include <lib/inner/a.h>",
                      (yoke_compile_options){.headers = headers, .header_count = COUNT(headers)}));
    assert_string_equal(strstr(given, "[yoke_1.h]"),
                        "[yoke_1.h]\n#line 1 \"lib/inner/a.h\"\n#include \"yoke_2.h\"\n"
                        "[yoke_2.h]\n#line 1 \"lib/b.h\"\n#include \"yoke_1.h\"\n"
                        "#include \"yoke_3.h\"\n"
                        "[yoke_3.h]\n#line 1 \"b.h\"\ntop\n");
}

TEST(folders_are_searched_in_order_and_each_file_is_read_once)
{
    write_file("first folder/a.h", "#include <sub/b.h>");
    write_file("first folder/c.h", "");
    write_file("first folder/d.h/is a folder", "");
    write_file("second/a.h", "");
    write_file("second/d.h", "");
    write_file("second/sub/b.h", "#include \"c.h\"\n#include \"../sub/b.h\"\n#include <d.h>");
    write_file("second/sub/c.h", "");
    assert_ok(prepare("#include \"a.h\"", with_folders()));
    const char *files[] = {"first folder/a.h", "second/sub/b.h", "second/sub/c.h", "second/d.h"};
    for (size_t i = 0; i < COUNT(files); i++)
        assert_string_equal(yoke_image_set_file(set, i), files[i]);
    assert_null(yoke_image_set_file(set, COUNT(files)));
}

TEST(a_missing_header_fails_only_where_the_compiler_reaches_it)
{
    assert_ok(prepare("#if 0\n#include \"gone.h\"\n#endif\n#include <cuda_fp16.h>", plain));
    assert_given("#if 0\n#error none of the headers and include folders has \"gone.h\"\n#endif\n"
                 "#include <cuda_fp16.h>\n");
}

TEST(an_include_of_a_macro_leaves_every_file_to_a_cpp_compiler)
{
    write_file("second/a.h", "#pragma once\n#include NAME");
    yoke_compile_options options = with_folders();
    assert_ok(prepare("#include <a.h>", options));
    assert_given("#error the dialect needs a plain #include of a name, not of NAME\n");

    options.language = YOKE_LANGUAGE_CPP;
    assert_ok(prepare("#include <a.h>", options));
    assert_string_equal(strstr(given, "#include"), "#include <a.h>\n");
    assert_string_equal(yoke_image_set_file(set, 0), "second/a.h");
    yoke_image_set *incomplete;
    assert_fails(YOKE_ERROR_UNSUPPORTED, "cannot be kept",
                 yoke_image_set_build("#include_next <a.h>", &options, NULL, 0,
                                      YOKE_IMAGE_SET_WITH_SOURCE, &incomplete));
}

TEST(a_module_outlives_its_files)
{
    write_file("second/a.h", "kernel original;");
    yoke_compile_options options = with_folders();
    yoke_module *module;
    assert_ok(yoke_module_compile("#include <a.h>", &options, &module));
    write_file("second/a.h", "kernel changed;");
    assert_ok(yoke_module_preload(module, 2));
    given = paper.last_loaded;
    assert_given("paper_b\n");
    assert_given("kernel original;");
    yoke_module_destroy(module);
}

TEST(bad_options_are_named)
{
    typedef yoke_compile_options options;
    const char *expression = "f<int>";
    assert_fails(INVALID, "`language` is 9", prepare("", (options){.language = 9}));
    assert_fails(INVALID, "unknown bits: 0x8", prepare("", (options){.flags = 9}));
    assert_fails(INVALID, "`defines` is NULL", prepare("", (options){.define_count = 1}));
    assert_fails(INVALID, "`defines[0]` is NULL", prepare("", with_define(NULL)));
    assert_fails(INVALID, "`headers[0]`",
                 prepare("", (options){.headers = &(yoke_header){"a", NULL}, .header_count = 1}));
    assert_fails(INVALID, "YOKE_LANGUAGE_CPP",
                 prepare("", (options){.expressions = &expression, .expression_count = 1}));
    assert_fails(INVALID, "the limit is 8192", prepare("", (options){.header_count = SIZE_MAX}));
}

TEST(source_past_the_limit_is_refused)
{
    write_file("second/huge.h", "");
    assert_int_equal(truncate("second/huge.h", YOKE_MAX_SOURCE_BYTES), 0);
    assert_fails(INVALID, "second/huge.h takes the source and its headers past the limit",
                 prepare("#include <huge.h>", with_folders()));
    assert_int_equal(yoke_last_error()->allowed, YOKE_MAX_SOURCE_BYTES);
}

static size_t count_lines(const char *text)
{
    size_t lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(no_jumble_of_tokens_moves_a_line)
{
    const char *pieces[] = {"#",
                            "include",
                            "__has_include",
                            "(",
                            ")",
                            "<",
                            ">",
                            "\"",
                            "'",
                            "\\",
                            "\n",
                            " ",
                            "/*",
                            "*/",
                            "//",
                            "R",
                            "1",
                            "a.h",
                            "\n#include",
                            "/",
                            "..",
                            "\"b\"",
                            "<yoke/kernel.h>"};
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char source[512], *end = source;
        for (int i = 0; i < 24; i++)
            end = stpcpy(end, pieces[random_below(&seed, COUNT(pieces))]);
        stpcpy(end, "x");
        assert_ok(prepare(source, plain));
        assert_int_equal(count_lines(strstr(given, "#line 1 \"source\"")), count_lines(source) + 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(line_ends_and_byte_order_marks_make_no_difference),
        SCRATCH_TEST(utf_16_is_named_as_the_cause),
        SCRATCH_TEST(only_dialect_source_gets_the_header_unasked),
        SCRATCH_TEST(defines_become_lines),
        SCRATCH_TEST(a_define_cannot_leave_its_line),
        SCRATCH_TEST(a_file_name_stays_text),
        SCRATCH_TEST(only_real_directives_are_followed),
        SCRATCH_TEST(headers_in_memory_find_one_another_by_relative_names),
        SCRATCH_TEST(folders_are_searched_in_order_and_each_file_is_read_once),
        SCRATCH_TEST(a_missing_header_fails_only_where_the_compiler_reaches_it),
        SCRATCH_TEST(an_include_of_a_macro_leaves_every_file_to_a_cpp_compiler),
        SCRATCH_TEST(a_module_outlives_its_files),
        SCRATCH_TEST(bad_options_are_named),
        SCRATCH_TEST(source_past_the_limit_is_refused),
        SCRATCH_TEST(no_jumble_of_tokens_moves_a_line),
    };
    paper_register();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    yoke_image_set_destroy(set);
    return failed;
}
