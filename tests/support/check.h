/* cmocka, and assertions about statuses. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <yoke/yoke.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

/* Defines a test, whose name states a behaviour. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void check_status(yoke_status got, yoke_status wanted, const char *words,
                                const char *call, const char *file, int line)
{
    const yoke_error *error = yoke_last_error();
    if (got == wanted && (!words || (error->status == got && strstr(error->message, words))))
        return;
    print_error("%s\n  gave %s: %s\n  wanted %s: %s\n", call, yoke_status_name(got),
                got ? error->message : "", yoke_status_name(wanted), words ? words : "");
    _fail(file, line);
    abort(); /* not reached, which the analyser cannot see */
}

#define assert_ok(...) check_status((__VA_ARGS__), YOKE_OK, NULL, #__VA_ARGS__, __FILE__, __LINE__)

/* The call gives this status, with a message that contains `words`. */
#define assert_fails(status, words, ...)                                                           \
    check_status((__VA_ARGS__), status, words, #__VA_ARGS__, __FILE__, __LINE__)

#define assert_refused(broken_rule, asked_for, limit, ...)                                         \
    do {                                                                                           \
        assert_fails(YOKE_ERROR_LAUNCH_REFUSED, "", __VA_ARGS__);                                  \
        assert_string_equal(yoke_rule_name(yoke_last_error()->rule), yoke_rule_name(broken_rule)); \
        assert_int_equal(yoke_last_error()->asked, asked_for);                                     \
        assert_int_equal(yoke_last_error()->allowed, limit);                                       \
    } while (0)

#endif
