/* Runs the groups, and ends with a report to paste into a bug tracker. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "conformance/suite.h"

typedef enum outcome { FAILED, SKIPPED, PASSED, OUTCOMES } outcome;

typedef struct result {
    const suite_group *group;
    const struct CMUnitTest *test;
    outcome outcome;
    char reason[160];
} result;

static suite_group *groups, **last_group = &groups;
static size_t test_count;
static result *running, *next_to_run;

void suite_add(suite_group *group)
{
    *last_group = group;
    last_group = &group->next;
    test_count += group->count;
}

void suite_note_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
    running->outcome = SKIPPED;
    snprintf(running->reason, sizeof running->reason, "%s", reason);
}

/* cmocka returns only a count, so these three stand between it and each test to note the outcome.
 * A failed assertion jumps out of them. */
static int set_up(void **state)
{
    running = next_to_run++;
    return running->test->setup_func ? running->test->setup_func(state) : 0;
}

static void run(void **state)
{
    running->test->test_func(state);
    running->outcome = PASSED;
}

static int tear_down(void **state)
{
    outcome earned = running->outcome;
    running->outcome = FAILED;
    int status = running->test->teardown_func ? running->test->teardown_func(state) : 0;
    if (status == 0)
        running->outcome = earned;
    return status;
}

/* Adds a result for each test that matches, and returns the number of cmocka's failures. */
static int run_group(const suite_group *group, const char *pattern, struct CMUnitTest *chosen,
                     result **end)
{
    size_t count = 0;
    next_to_run = *end;
    for (const struct CMUnitTest *test = group->tests; test < group->tests + group->count; test++) {
        if (fnmatch(pattern, test->name, FNM_EXTMATCH) != 0)
            continue;
        *(*end)++ = (result){.group = group, .test = test, .outcome = FAILED};
        chosen[count++] =
            (struct CMUnitTest){test->name, run, set_up, tear_down, test->initial_state};
    }
    return count
               ? _cmocka_run_group_tests(group->name, chosen, count, group->setup, group->teardown)
               : 0;
}

static void report_platform(void)
{
    struct utsname system;
    const char *backend;
    yoke_device_properties device;
    printf("\nyoke conformance report\n");
    printf("version   %s (tests from %s)\n", yoke_version_string(), YOKE_VERSION_STRING);
    if (uname(&system) == 0)
        printf("system    %s %s %s\n", system.sysname, system.release, system.machine);
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "YOKE_", strlen("YOKE_")) == 0)
            printf("variable  %s\n", *variable);
    if (yoke_accelerator(&backend) == YOKE_OK)
        printf("backend   %s\n", backend);
    else
        printf("backend   none: %s\n", yoke_last_error()->message);
    for (int i = 0; yoke_library_path(i); i++)
        printf("library   %s\n", yoke_library_path(i));
    for (int i = 0; yoke_device_describe(i, &device) == YOKE_OK; i++)
        printf("device %-2d %s, %s, %" PRIu64 " MiB\n", i, device.name, device.target,
               device.memory_bytes >> 20);
}

static void report_results(const result *results, const result *end)
{
    int counts[OUTCOMES] = {0};
    for (const result *each = results; each < end; each++) {
        counts[each->outcome]++;
        if (each->outcome == SKIPPED)
            printf("skipped   %s %s: %s\n", each->group->name, each->test->name, each->reason);
    }
    for (const result *each = results; each < end; each++)
        if (each->outcome == FAILED)
            printf("FAILED    %s %s\n", each->group->name, each->test->name);
    printf("tests     %d passed, %d skipped, %d failed\n", counts[PASSED], counts[SKIPPED],
           counts[FAILED]);
}

static int usage(void)
{
    fprintf(stderr, "usage: yoke-conformance [GROUP [TEST]]\n"
                    "Both are shell patterns. YOKE_BACKEND chooses what to test. The groups:\n");
    for (const suite_group *group = groups; group; group = group->next)
        fprintf(stderr, "  %s\n", group->name);
    return 2;
}

static int run_groups(const char *group_pattern, const char *test_pattern, result *results,
                      struct CMUnitTest *chosen)
{
    result *end = results;
    bool failed = false;
    for (const suite_group *group = groups; group; group = group->next)
        if (fnmatch(group_pattern, group->name, FNM_EXTMATCH) == 0)
            failed |= run_group(group, test_pattern, chosen, &end) != 0;
    if (end == results)
        return usage();
    report_platform();
    report_results(results, end);
    return failed;
}

int main(int argc, char **argv)
{
    const char *backend;
    if (argc > 3 || (argc > 1 && argv[1][0] == '-'))
        return usage();
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (yoke_accelerator(&backend) != YOKE_OK) {
        report_platform();
        return 1;
    }
    suite_find_options();
    result *results = calloc(test_count, sizeof *results);
    struct CMUnitTest *chosen = calloc(test_count, sizeof *chosen);
    int status = 1;
    if (results && chosen)
        status = run_groups(argc > 1 ? argv[1] : "*", argc > 2 ? argv[2] : "*", results, chosen);
    else
        perror("yoke-conformance");
    free(chosen);
    free(results);
    return status;
}
