#include "unit/core/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>

#define BUMP(counter, step) atomic_fetch_add_explicit(&(counter), step, memory_order_relaxed)

static atomic_long allocations, live_bytes, failing = -1;

long heap_allocations(void)
{
    return allocations;
}

long heap_live_bytes(void)
{
    return live_bytes;
}

void heap_fail_after(long passes)
{
    failing = passes < 0 ? -1 : allocations + passes;
}

bool heap_has_failed(void)
{
    return failing >= 0 && allocations > failing;
}

static bool may_allocate(void)
{
    if (BUMP(allocations, 1) != failing)
        return true;
    errno = ENOMEM;
    return false;
}

static void *counted(void *pointer)
{
    BUMP(live_bytes, (long)malloc_usable_size(pointer));
    return pointer;
}

#define WRAP(name, parameters, arguments)                                                          \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters                                                                 \
    {                                                                                              \
        return may_allocate() ? counted(__real_##name arguments) : NULL;                           \
    }

WRAP(malloc, (size_t bytes), (bytes))
WRAP(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t most), (text, most))

void *__wrap_calloc(size_t count, size_t size)
{
    return may_allocate() ? counted(__real_calloc(count, size)) : NULL;
}

void *__real_realloc(void *pointer, size_t bytes);
void *__wrap_realloc(void *pointer, size_t bytes)
{
    long before = (long)malloc_usable_size(pointer);
    void *moved = may_allocate() ? __real_realloc(pointer, bytes) : NULL;
    if (moved)
        BUMP(live_bytes, -before);
    return counted(moved);
}

void *__wrap_reallocarray(void *pointer, size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? NULL : __wrap_realloc(pointer, bytes);
}

void __wrap_free(void *pointer)
{
    BUMP(live_bytes, -(long)malloc_usable_size(pointer));
    __real_free(pointer);
}
