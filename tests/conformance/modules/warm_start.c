/* A second process gets its kernel from the disk cache, and loads no compiler for it. A program of
 * its own, since it must fork before yoke starts. It prints both times, and judges neither. */
#include <sys/wait.h>
#include <time.h>

#include "conformance/modules/put.h"
#include "put_value.kernel.h"
#include "unit/modules/scratch.h"

static int compiles;

static void count_compiles(__attribute__((unused)) unsigned topic, const char *line)
{
    compiles += strstr(line, "compiling source") != NULL;
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int count_libraries(void)
{
    int count = 0;
    while (yoke_library_path(count))
        count++;
    return count;
}

static yoke_module *get_kernel(const char *how)
{
    yoke_module *module;
    yoke_kernel *kernel;
    double start = milliseconds();
    if (yoke_module_compile(put_value_kernel, NULL, &module) ||
        yoke_module_kernel(module, "put", &kernel))
        return NULL;
    printf("%s: %.3f ms\n", how, milliseconds() - start);
    fflush(stdout);
    return module;
}

TEST(a_second_process_needs_no_compiler)
{
    setenv("YOKE_CACHE_DIR", scratch, true);
    yoke_log_to(count_compiles, YOKE_LOG_COMPILE);
    fflush(stdout);
    pid_t first = fork();
    if (first == 0)
        _exit(yoke_device_count(&(int){0}) || !get_kernel("compiled") || compiles != 1);
    int ending;
    assert_int_equal(waitpid(first, &ending, 0), first);
    assert_int_equal(ending, 0);

    assert_true(device_count() > 0);
    int libraries = count_libraries();
    yoke_module *module = get_kernel("from the cache");
    assert_non_null(module);
    assert_int_equal(compiles, 0);
    assert_int_equal(count_libraries(), libraries);
    assert_int_equal(run_and_destroy(module), 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {SCRATCH_TEST(a_second_process_needs_no_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
