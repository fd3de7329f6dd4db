/* What the groups of this folder share: the current device, one module, and four device words. */
#ifndef TESTS_CONFORMANCE_PLANNING_FIXTURE_H
#define TESTS_CONFORMANCE_PLANNING_FIXTURE_H

#include "conformance/suite.h"

typedef struct launch_fixture {
    yoke_device_properties device;
    yoke_module *module; /* launching.kernel, loaded afresh for each group */
    uint32_t *words;
} launch_fixture;

extern launch_fixture launching;

int launching_open(void **state);
int launching_close(void **state);

yoke_kernel *launching_find(const char *name);
yoke_kernel_properties launching_describe(const char *name);

/* Gives the first word, after the current stream's work, and clears it. */
uint32_t launching_take_total(void);

/* 1 + 2 + ... + count, as a kernel adds it up in 32 bits. */
static inline uint32_t triangle(uint64_t count)
{
    return (uint32_t)(count * (count + 1) / 2);
}

#endif
