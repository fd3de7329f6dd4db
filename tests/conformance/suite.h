/* The conformance suite: one program that any backend must pass, through the public interface. */
#ifndef TESTS_CONFORMANCE_SUITE_H
#define TESTS_CONFORMANCE_SUITE_H

#include "support/check.h"

typedef struct suite_group {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
    CMFixtureFunction setup, teardown;
    struct suite_group *next;
} suite_group;

void suite_add(suite_group *group);

/* Ends each file of tests. `setup` and `teardown` run once for the group, and may be NULL. */
#define SUITE_GROUP(name, setup, teardown, ...)                                                    \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        static const struct CMUnitTest tests[] = {__VA_ARGS__};                                    \
        static suite_group group = {#name, tests, COUNT(tests), setup, teardown, NULL};            \
        suite_add(&group);                                                                         \
    }

void suite_note_skip(const char *reason);

/* PoCL 4 to 6 give 0 for the static shared memory of every kernel. */
static inline bool static_shared_is_untold(const yoke_kernel_properties *kernel)
{
    yoke_device_properties device;
    assert_ok(yoke_device_describe(YOKE_CURRENT_DEVICE, &device));
    return !kernel->shared_bytes && device.vendor == YOKE_VENDOR_CPU;
}

/* Skips the test, saying why, where the hardware or its vendor lacks what it needs. */
#define skip_unless(condition, reason)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            suite_note_skip(reason);                                                               \
            skip();                                                                                \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* What a backend may leave out. Those built in are held to have it all. */
typedef enum suite_option {
    FILLS,
    HOST_CALLBACKS,
    TIMING_EVENTS,
    NATIVE_EVENTS,
    OPTION_COUNT
} suite_option;

bool suite_backend_is_built_in(void);
void suite_find_options(void);
bool suite_offers(suite_option option);

#define needs(option) skip_unless(suite_offers(option), "the backend has no " #option)

#endif
