/* The log and named ranges, on any platform. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "add.kernel.h"
#include "support/check.h"

const char *nvtx_heard(void), *roctx_heard(void);

static char called_back[1 << 14];

static void note_line(unsigned topic, const char *line)
{
    size_t used = strlen(called_back);
    snprintf(called_back + used, sizeof called_back - used, "%u %s\n", topic, line);
}

static void do_some_work(void)
{
    yoke_module *module;
    yoke_kernel *add;
    void *x;
    yoke_launch_config empty = {
        .grid = YOKE_DIM(0), .block = YOKE_DIM(32), .flags = YOKE_LAUNCH_ALLOW_EMPTY};
    assert_ok(yoke_module_compile(add_kernel, NULL, &module));
    assert_ok(yoke_module_kernel(module, "add", &add));
    assert_ok(yoke_alloc(4, NULL, &x));
    assert_ok(yoke_launch(add, &empty, YOKE_ARGS(x, 1.0F, 1U)));
    assert_ok(yoke_free(x));
    yoke_module_destroy(module);
    assert_ok(yoke_memory_trim(0));
}

static const char *stderr_of_some_work(void)
{
    static char text[1 << 14];
    int file = memfd_create("stderr", 0), saved = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    do_some_work();
    dup2(saved, STDERR_FILENO);
    memset(text, 0, sizeof text);
    assert_true(pread(file, text, sizeof text - 1, 0) >= 0);
    close(file);
    close(saved);
    return text;
}

/* First, because the variable is read when yoke starts. */
TEST(the_variable_sends_every_topic_to_stderr)
{
    setenv("YOKE_LOG", "1", 1);
    const char *text = stderr_of_some_work();
    assert_non_null(strstr(text, "yoke selection: "));
    assert_non_null(strstr(text, "yoke compile: "));
    assert_non_null(strstr(text, "yoke memory: "));
    assert_non_null(strstr(text, "yoke launch: \"add\" on device 0: grid 0 x 1 x 1, block 32"));
}

TEST(a_callback_gets_only_its_topics_and_stderr_nothing)
{
    yoke_log_to(note_line, YOKE_LOG_LAUNCH);
    assert_null(strstr(stderr_of_some_work(), "yoke "));
    assert_string_equal(called_back, "4 \"add\" on device 0: grid 0 x 1 x 1, block 32 x 1 x 1, 0 "
                                     "shared bytes, 3 arguments\n");
}

TEST(with_no_topics_nothing_is_logged)
{
    yoke_log_to(NULL, 0);
    assert_null(strstr(stderr_of_some_work(), "yoke "));
}

TEST(ranges_reach_the_profiler_of_the_backends_vendor)
{
    const char *backend, *all = "step(100%s())";
    assert_ok(yoke_accelerator(&backend));
    assert_ok(yoke_range_push("step"));
    assert_ok(yoke_range_push("100%s"));
    assert_ok(yoke_range_pop());
    assert_ok(yoke_range_pop());
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "no range", yoke_range_pop());
    assert_string_equal(nvtx_heard(), strcmp(backend, "cuda") == 0 ? all : "");
    assert_string_equal(roctx_heard(), strcmp(backend, "hip") == 0 ? all : "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variable_sends_every_topic_to_stderr),
        cmocka_unit_test(a_callback_gets_only_its_topics_and_stderr_nothing),
        cmocka_unit_test(with_no_topics_nothing_is_logged),
        cmocka_unit_test(ranges_reach_the_profiler_of_the_backends_vendor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
