#include "base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <yoke/backend.h>

#include "base/thread_local.h"

static YK_THREAD_LOCAL yoke_error last = {.message = "no error", .argument = -1};
static YK_THREAD_LOCAL char *owned_message;
static YK_THREAD_LOCAL int muted;

static pthread_key_t thread_end;
static pthread_once_t thread_end_once = PTHREAD_ONCE_INIT;

static void drop_message(void *unused)
{
    (void)unused;
    free(owned_message);
    owned_message = NULL;
    last.message = "the message went with its thread";
}

static void watch_thread_ends(void)
{
    pthread_key_create(&thread_end, drop_message);
}

__attribute__((format(printf, 2, 0))) static void set(const yoke_error *details, const char *format,
                                                      va_list arguments)
{
    if (muted)
        return;
    char *message;
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;

    free(owned_message);
    owned_message = message;
    last = *details;
    last.message = message ? message : "out of host memory, even for the message";
    pthread_once(&thread_end_once, watch_thread_ends);
    pthread_setspecific(thread_end, &last);
}

void yk_error_set(const yoke_error *details, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(details, format, arguments);
    va_end(arguments);
}

yoke_status yoke_error_set(yoke_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set(&(yoke_error){.status = status, .argument = -1}, format ? format : "no message", arguments);
    va_end(arguments);
    return status;
}

void yk_error_save(yk_saved_error *saved)
{
    if (saved->details.status != YOKE_OK)
        return;
    saved->details = last;
    snprintf(saved->message, sizeof saved->message, "%s", last.message);
}

yoke_status yk_error_raise(const yk_saved_error *saved)
{
    if (saved->details.status != YOKE_OK)
        yk_error_set(&saved->details, "%s", saved->message);
    return saved->details.status;
}

yk_earlier_error yk_error_set_aside(void)
{
    yk_earlier_error earlier = {last, owned_message};
    owned_message = NULL;
    return earlier;
}

yoke_status yk_error_conclude(const yk_earlier_error *earlier, yoke_status status)
{
    if (status != YOKE_OK && !muted) {
        free(earlier->owned_message);
        return status;
    }
    free(owned_message);
    owned_message = earlier->owned_message;
    last = earlier->details;
    return status;
}

void yk_error_mute(void)
{
    muted++;
}

void yk_error_unmute(void)
{
    muted--;
}

const yoke_error *yoke_last_error(void)
{
    return &last;
}

yoke_status yoke_failure_set(yoke_failure *failure, yoke_status status, int64_t vendor_code,
                             const char *format, ...)
{
    if (!failure || !format)
        return status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->vendor_code = vendor_code;
    return status;
}
