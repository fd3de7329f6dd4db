/* Runs each test in a process of its own, since yoke and the drivers start only once. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/suite.h"

enum { SECONDS_FOR_A_HANG = 300 };

static suite_group *groups;

void suite_add(suite_group *group)
{
    group->next = groups;
    groups = group;
}

void suite_note_skip(const char *reason)
{
    print_message("skipped: %s\n", reason);
}

static bool passes(const suite_group *group, const struct CMUnitTest *test)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_FOR_A_HANG);
        exit(_cmocka_run_group_tests(group->name, test, 1, group->setup, group->teardown));
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        fprintf(stderr, "%s failed, with wait status %#x\n", test->name, (unsigned)status);
    return status == 0;
}

/* Each argument names a group or a test. */
int main(int argc, char **argv)
{
    int failed = argc < 2;
    for (int i = 1; i < argc; i++) {
        int ran = 0;
        for (const suite_group *group = groups; group; group = group->next) {
            for (const struct CMUnitTest *test = group->tests; test < group->tests + group->count;
                 test++) {
                if (strcmp(argv[i], group->name) == 0 || strcmp(argv[i], test->name) == 0) {
                    failed += !passes(group, test);
                    ran++;
                }
            }
        }
        if (!ran)
            failed += fprintf(stderr, "there is no group or test named %s\n", argv[i]) != 0;
    }
    return failed != 0;
}
