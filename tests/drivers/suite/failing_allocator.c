#include "drivers/suite/failing_allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

static _Thread_local uint64_t calls_to_failure;
static _Thread_local const char *failed;

void allocator_fail(uint64_t nth)
{
    calls_to_failure = nth;
    failed = NULL;
}

const char *allocator_fail_end(void)
{
    calls_to_failure = 0;
    return failed;
}

static bool fails(const char *function)
{
    if (!calls_to_failure || --calls_to_failure)
        return false;
    failed = function;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and lists
#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(#name) ? failure : __real_##name arguments;                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP(void *, malloc, NULL, (size_t bytes), (bytes))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t bytes), (old, bytes))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t most), (text, most))
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *bytes), (text, bytes))
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list list), (text, format, list))
WRAP(void *, mmap64, MAP_FAILED,
     (void *at, size_t bytes, int access, int flags, int file, off_t offset),
     (at, bytes, access, flags, file, offset))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t * thread, const pthread_attr_t *options, void *(*body)(void *), void *context),
     (thread, options, body, context))

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int length = __wrap_vasprintf(text, format, list);
    va_end(list);
    return length;
}
