/* Bad input gets a status and a message, and leaves the caller's device and stream as they were. */
#ifndef TESTS_CONFORMANCE_CORE_BAD_INPUT_H
#define TESTS_CONFORMANCE_CORE_BAD_INPUT_H

#include "conformance/core/fixture.h"

/* Each test runs under a guard, on a stream of the last device. */
int bad_input_enter(void **state);
int bad_input_leave(void **state);
#define GUARDED_TEST(name) cmocka_unit_test_setup_teardown(name, bad_input_enter, bad_input_leave)

/* So that a call which sets no message of its own cannot pass with an earlier one. */
void set_another_error(void);
void check_unharmed(void);

#define REJECTS(status, ...)                                                                       \
    (set_another_error(), assert_fails(status, "", __VA_ARGS__), check_unharmed())
#define INVALID(...) REJECTS(YOKE_ERROR_INVALID_ARGUMENT, __VA_ARGS__)
#define NO_DEVICE(...) REJECTS(YOKE_ERROR_INVALID_DEVICE, __VA_ARGS__)

#endif
