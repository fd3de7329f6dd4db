/* Setting the calling thread's last error. */
#ifndef YK_BASE_ERROR_H
#define YK_BASE_ERROR_H

#include <yoke/status.h>

#define YK_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define YK_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define YK_COUNT(array) (sizeof(array) / sizeof(array)[0])

/* Returns a failure to the caller. */
#define YK_TRY(call)                                                                               \
    do {                                                                                           \
        yoke_status tried_ = (call);                                                               \
        if (YK_UNLIKELY(tried_ != YOKE_OK))                                                        \
            return tried_;                                                                         \
    } while (0)

/* Refuses a NULL parameter by name. */
#define YK_REQUIRE(parameter)                                                                      \
    do {                                                                                           \
        if (YK_UNLIKELY(!(parameter)))                                                             \
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%s: `%s` is NULL", __func__, #parameter); \
    } while (0)

/* Refuses a NULL output, and clears any other. */
#define YK_OUTPUT(parameter)                                                                       \
    do {                                                                                           \
        YK_REQUIRE(parameter);                                                                     \
        *(parameter) = 0;                                                                          \
    } while (0)

/* These set the last error and yield its status. As macros they let the compiler and the analyser
 * see that a failure is never YOKE_OK. The arguments may point into the previous message. */
#define YK_FAIL(code, ...) YK_FAIL_LIMIT(code, 0, 0, __VA_ARGS__)
#define YK_FAIL_LIMIT(code, asked_for, limit, ...)                                                 \
    (yk_error_set(                                                                                 \
         &(yoke_error){                                                                            \
             .status = (code), .asked = (asked_for), .allowed = (limit), .argument = -1},          \
         __VA_ARGS__),                                                                             \
     (code))
#define YK_REFUSE(broken, index, asked_for, limit, ...)                                            \
    (yk_error_set(&(yoke_error){.status = YOKE_ERROR_LAUNCH_REFUSED,                               \
                                .rule = (broken),                                                  \
                                .argument = (index),                                               \
                                .asked = (asked_for),                                              \
                                .allowed = (limit)},                                               \
                  __VA_ARGS__),                                                                    \
     YOKE_ERROR_LAUNCH_REFUSED)
#define YK_NO_HOST_MEMORY() YK_FAIL(YOKE_ERROR_OUT_OF_MEMORY, "out of host memory")

__attribute__((cold, format(printf, 2, 3))) void yk_error_set(const yoke_error *details,
                                                              const char *format, ...);

/* A failure kept for later, or for another thread. Zeroed, it holds none. */
typedef struct yk_saved_error {
    yoke_error details;
    char message[800];
} yk_saved_error;

/* Saves the last error, unless `saved` holds one already. */
void yk_error_save(yk_saved_error *saved);
/* Makes a saved failure the last error, and returns its status. */
yoke_status yk_error_raise(const yk_saved_error *saved);

/* Around attempts of which only the last can fail the call. yk_error_conclude passes `status` on,
 * and after a success the last error is what it was before them. */
typedef struct yk_earlier_error {
    yoke_error details;
    char *owned_message;
} yk_earlier_error;

yk_earlier_error yk_error_set_aside(void);
yoke_status yk_error_conclude(const yk_earlier_error *earlier, yoke_status status);

/* Between these, failures leave the last error alone: for housekeeping that the caller did not ask
 * for. They nest. */
void yk_error_mute(void);
void yk_error_unmute(void);

#endif
