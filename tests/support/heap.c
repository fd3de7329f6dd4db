#include "support/heap.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>

/* Relaxed, so that counting hides no race from a sanitizer. */
#define BUMP(counter, step) atomic_fetch_add_explicit(&(counter), step, memory_order_relaxed)

static atomic_long allocations, live_bytes;
static _Thread_local uint64_t calls_to_failure;
static _Thread_local const char *failed;

long heap_allocations(void)
{
    return allocations;
}

long heap_live_bytes(void)
{
    return live_bytes;
}

void heap_fail(uint64_t nth)
{
    calls_to_failure = nth;
    failed = NULL;
}

const char *heap_fail_end(void)
{
    calls_to_failure = 0;
    return failed;
}

static bool fails(const char *function)
{
    BUMP(allocations, 1);
    if (!calls_to_failure || --calls_to_failure)
        return false;
    failed = function;
    errno = ENOMEM;
    return true;
}

static void *counted(void *pointer)
{
    BUMP(live_bytes, (long)malloc_usable_size(pointer));
    return pointer;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and lists
#define WRAP(type, name, parameters, failure, success)                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return fails(#name) ? failure : success;                                                   \
    }
#define WRAP_COUNTED(name, parameters, arguments)                                                  \
    WRAP(void *, name, parameters, NULL, counted(__real_##name arguments))
// NOLINTEND(bugprone-macro-parentheses)

WRAP_COUNTED(malloc, (size_t bytes), (bytes))
WRAP_COUNTED(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP_COUNTED(strdup, (const char *text), (text))
WRAP_COUNTED(strndup, (const char *text, size_t most), (text, most))
WRAP(FILE *, open_memstream, (char **text, size_t *bytes), NULL, __real_open_memstream(text, bytes))
WRAP(int, vasprintf, (char **text, const char *format, va_list list), -1,
     __real_vasprintf(text, format, list))
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *options, void *(*body)(void *), void *context),
     EAGAIN, __real_pthread_create(thread, options, body, context))

void *__wrap_mmap64(void *at, size_t bytes, int access, int flags, int file, off_t offset)
{
    return fails("mmap") ? MAP_FAILED : __real_mmap64(at, bytes, access, flags, file, offset);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails("calloc") ? NULL : counted(__real_calloc(count, size));
}

void *__real_realloc(void *pointer, size_t bytes);
void *__wrap_realloc(void *pointer, size_t bytes)
{
    long before = (long)malloc_usable_size(pointer);
    void *moved = fails("realloc") ? NULL : __real_realloc(pointer, bytes);
    if (moved)
        BUMP(live_bytes, -before);
    return counted(moved);
}

void *__wrap_reallocarray(void *pointer, size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : __wrap_realloc(pointer, bytes);
}

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int length = __wrap_vasprintf(text, format, list);
    va_end(list);
    return length;
}

void __wrap_free(void *pointer)
{
    BUMP(live_bytes, -(long)malloc_usable_size(pointer));
    __real_free(pointer);
}
