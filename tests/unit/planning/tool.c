/* The yoke command, run as a user runs it. Usage: test-tool YOKE VERSION_1_LIMITS */
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <jansson.h>

#include "support/check.h"

static const char *tool, *fixture;
static char output[1 << 16];

/* Gives the exit status, and leaves both of the command's outputs in `output`. */
static int run(const char *input, size_t input_bytes, const char *const *arguments)
{
    FILE *in = tmpfile(), *out = tmpfile();
    assert_true(in && out);
    assert_int_equal(fwrite(input, 1, input_bytes, in), input_bytes);
    rewind(in);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; stream++)
        posix_spawn_file_actions_adddup2(&actions, fileno(stream ? out : in), stream);
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, tool, &actions, NULL, (char *const *)arguments, environ),
                     0);
    assert_int_equal(waitpid(child, &status, 0), child);
    posix_spawn_file_actions_destroy(&actions);
    rewind(out);
    output[fread(output, 1, sizeof output - 1, out)] = '\0';
    fclose(in);
    fclose(out);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void check_outcome(int status, int wanted, const char *words, int line)
{
    if (status == wanted && strstr(output, words))
        return;
    print_error("exit %d with:\n%s\nwanted %d with: %s\n", status, output, wanted, words);
    _fail(__FILE__, line);
}

#define assert_run_on(input, bytes, status, words, ...)                                            \
    check_outcome(run(input, bytes, (const char *[]){"yoke", __VA_ARGS__, NULL}), status, words,   \
                  __LINE__)
#define assert_run(...) assert_run_on("", 0, __VA_ARGS__)
#define assert_limits(text, status, words)                                                         \
    assert_run_on(text, strlen(text), status, words, "check", "--grid=1", "--block=1024", "-")
#define assert_saved(status, words, ...) assert_run(status, words, "check", fixture, __VA_ARGS__)

/* The fixture with one piece of text replaced. */
static const char *edited(const char *old, const char *new)
{
    static char original[4096], text[8192];
    FILE *file = fopen(fixture, "r");
    assert_non_null(file);
    original[fread(original, 1, sizeof original - 1, file)] = '\0';
    fclose(file);
    const char *at = strstr(original, old);
    assert_non_null(at);
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - original), original, new, at + strlen(old));
    return text;
}

static const char *with_block_threads(const char *value)
{
    char entry[128];
    snprintf(entry, sizeof entry, "\"max_block_threads\": %s", value);
    return edited("\"max_block_threads\": 1024", entry);
}

TEST(the_command_explains_itself)
{
    assert_run(0, "yoke " YOKE_VERSION_STRING "\n", "--version");
    assert_run(0, "check", "--help");
    assert_run(0, "--json", "info", "--help");
    assert_run(0, "--static-shared", "check", "--help");
    assert_run(2, "Usage", NULL);
    assert_run(2, "no command \"inof\"", "inof");
    assert_run(2, "\"--yaml\"", "info", "--yaml");
    assert_run(2, "--bogus", "check", "--bogus");
    assert_run(2, "needs --block", "check", "--grid", "1");
}

TEST(info_gives_each_backend_a_reason_with_or_without_an_accelerator)
{
    unsetenv("YOKE_BACKEND");
    assert_run(0, "Backends:", "info");
    assert_run(0, "", "info", "--json");
    json_t *report = json_loads(output, 0, NULL), *backends;
    int version, count;
    assert_int_equal(json_unpack(report, "{s:i, s:o}", "version", &version, "backends", &backends),
                     0);
    assert_int_equal(version, 1);
    assert_ok(yoke_backend_count(&count));
    assert_int_equal(json_array_size(backends), count);
    for (size_t i = 0; i < json_array_size(backends); i++)
        assert_true(json_string_length(json_object_get(json_array_get(backends, i), "reason")) > 0);
    json_decref(report);
}

TEST(info_fails_on_an_unknown_backend_whatever_its_bytes)
{
    setenv("YOKE_BACKEND", "cuba\"\xff", 1);
    assert_run(1, "cuba", "info");
    assert_run(1, "\"accelerator\": null", "info", "--json");
}

TEST(what_info_saves_check_reads)
{
    setenv("YOKE_BACKEND", "auto,cpu", 1);
    if (run("", 0, (const char *[]){"yoke", "info", "--json", NULL}) != 0 ||
        strstr(output, "\"accelerator\": null"))
        skip();
    static char saved[sizeof output];
    memcpy(saved, output, sizeof saved);
    assert_run_on(saved, strlen(saved), 0, "ok ", "check", "--grid=9", "--block=1", "-");
    assert_run_on(saved, strlen(saved), 1, "YOKE_RULE_BLOCK_X", "check", "--grid=9",
                  "--block=100000", "-");
    assert_run(0, "max_block_threads", "info");
}

TEST(shipped_cards_tell_where_a_launch_fails)
{
    assert_run(0, "ok       Intel Arc A770", "check", "--grid", "1024,1024", "--block", "16x16");
    assert_run(1, "MI300X allows 65536", "check", "--grid", "1", "--block", "1", "--shared", "96K");
    assert_non_null(strstr(output, "ok       NVIDIA H100"));
    assert_run(1, "AXIS_THREADS", "check", "--grid", "4194304", "--block", "1024", "RX7900XTX");
    assert_run(1, "GRID_Y", "check", "--grid", "1,65536", "--block", "1", "max1550", "h100");
    assert_run(0, "github.com/ROCm", "check", "--list");
    assert_run(2, "cannot open h1000", "check", "--grid", "1", "--block", "1", "h1000");
}

TEST(version_1_limits_keep_their_meaning)
{
    assert_saved(0, "ok       Paper GPU", "--grid=2,70000,300", "--block=2,512", "--shared=64K",
                 "--arguments=4096", "--cluster=2,2,2");
    assert_saved(1, "allows 70000", "--grid=1,70001", "--block=1");
    assert_saved(1, "allows 300", "--grid=1,1,301", "--block=1");
    assert_saved(1, "allows 512", "--grid=1", "--block=1,513");
    assert_saved(1, "allows 1024", "--grid=1", "--block=41,25");
    assert_saved(1, "allows 64512", "--grid=1", "--block=1", "--shared=64K", "--static-shared=1K");
    assert_saved(1, "allows 4096", "--grid=1", "--block=1", "--arguments=4097");
    assert_saved(1, "allows 8", "--grid=9", "--block=1", "--cluster=9");
    assert_saved(1, "allows 20", "--grid=21", "--block=1024", "--cooperative");
    assert_saved(1, "no dependent launch", "--grid=1", "--block=1", "--dependent");
    assert_saved(1, "EMPTY_GRID", "--grid=0", "--block=1");
    assert_saved(0, "ok", "--grid=0", "--block=1", "--allow-empty");
}

TEST(figures_keep_all_64_bits)
{
    assert_saved(0, "ok", "--grid=9007199254740993", "--block=1");
    assert_saved(1, "is 9007199254740994, and Paper GPU allows 9007199254740993",
                 "--grid=9007199254740994", "--block=1");
    assert_saved(1, "is 18446744073709551615", "--grid=18446744073709551615", "--block=1");
    assert_saved(2, "below 2^64", "--grid=18446744073709551616", "--block=1");
    assert_limits(with_block_threads("\"18446744073709551615\""), 0, "ok");
    assert_limits(with_block_threads("18446744073709551615"), 2, "in quotes");
}

TEST(shapes_and_sizes_are_read_as_people_type_them_or_refused)
{
    assert_saved(0, "3 x 4 x 5 blocks, each of 8 x 2 x 1", "--grid= 3, 4, 5 ", "--block=8 X 2");
    assert_saved(1, "66560 bytes", "--grid=1", "--block=1", "--shared=65 kib");
    assert_saved(2, "a comma separates axes", "--grid=1,024", "--block=1");
    static const char *const shapes[] = {"", "-1", "1,", "1,2,3,4", "1.5", "1e3", "1 2", "a"};
    for (size_t i = 0; i < COUNT(shapes); i++)
        assert_saved(2, "--block is", "--grid=1", "--block", shapes[i]);
    static const char *const sizes[] = {"", "-1", "1.5K", "1Q", "K", "18014398509481984K"};
    for (size_t i = 0; i < COUNT(sizes); i++)
        assert_saved(2, "--shared is", "--grid=1", "--block=1", "--shared", sizes[i]);
}

TEST(limits_that_passed_through_other_programs_still_work)
{
    assert_limits(edited("{\n", "\xef\xbb\xbf{\r\n"), 0, "ok");
    assert_limits(edited("\"fp64\"", "\"a_later_feature\""), 0, "ok");
    assert_limits(edited("\"load_bytes\"", "\"a_later_key\""), 0, "ok");
    assert_limits(edited("Paper GPU", "%s\\u001b\\n."), 0, "ok       %s  .\n");
    assert_limits(with_block_threads("1.023e3"), 1, "allows 1023");
    assert_limits(with_block_threads("\"1023\""), 1, "allows 1023");
}

TEST(damaged_limits_are_refused_with_the_cause)
{
    static const char *const figures[] = {"-1", "1.5", "null", "\"1,024\"", "[1]", "1e30"};
    for (size_t i = 0; i < COUNT(figures); i++)
        assert_limits(with_block_threads(figures[i]), 2, "\"max_block_threads\" of device 0 is");
    assert_limits(edited("max_axis_threads", "max_axis"), 2, "of device 0 is missing");
    assert_limits(edited("512, 64]", "512]"), 2, "list of three");
    assert_limits(edited("\"fp64\"", "64"), 2, "list of strings");
    assert_limits(edited("\"version\": 1", "\"version\": 2"), 2, "version 2, and this yoke reads");
    assert_limits(edited("\"devices\"", "\"cards\""), 2, "lists none");
    assert_limits(edited("load_bytes", "max_block"), 2, "duplicate");
    assert_limits("{}", 2, "yoke info --json");
    assert_limits("", 2, "yoke info --json");
    assert_run_on("\xff\xfe{\0}\0", 6, 2, "UTF-16", "check", "--grid=1", "--block=1", "-");
    assert_run(2, "4 MiB", "check", "--grid=1", "--block=1", "/dev/zero");
    assert_run(2, "cannot read", "check", "--grid=1", "--block=1", "/");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_explains_itself),
        cmocka_unit_test(info_gives_each_backend_a_reason_with_or_without_an_accelerator),
        cmocka_unit_test(info_fails_on_an_unknown_backend_whatever_its_bytes),
        cmocka_unit_test(what_info_saves_check_reads),
        cmocka_unit_test(shipped_cards_tell_where_a_launch_fails),
        cmocka_unit_test(version_1_limits_keep_their_meaning),
        cmocka_unit_test(figures_keep_all_64_bits),
        cmocka_unit_test(shapes_and_sizes_are_read_as_people_type_them_or_refused),
        cmocka_unit_test(limits_that_passed_through_other_programs_still_work),
        cmocka_unit_test(damaged_limits_are_refused_with_the_cause),
    };
    if (argc != 3)
        return EXIT_FAILURE;
    tool = argv[1];
    fixture = argv[2];
    return cmocka_run_group_tests(tests, NULL, NULL);
}
