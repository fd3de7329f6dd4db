#include <stdio.h>

#include "conformance/suite.h"

static suite_group *groups, **last_group = &groups;

void suite_add(suite_group *group)
{
    *last_group = group;
    last_group = &group->next;
}

/* Usage: yoke-conformance [GROUP [TEST]] */
int main(int argc, char **argv)
{
    int failed = 0, ran = 0;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    for (const suite_group *group = groups; group; group = group->next) {
        if (argc > 1 && strcmp(argv[1], group->name) != 0)
            continue;
        failed += _cmocka_run_group_tests(group->name, group->tests, group->count, group->setup,
                                          group->teardown) != 0;
        ran++;
    }
    return failed || !ran;
}
