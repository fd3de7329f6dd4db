/* Counts and fails the library's heap allocations, through the linker's --wrap. */
#ifndef TESTS_UNIT_CORE_HEAP_H
#define TESTS_UNIT_CORE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

long heap_allocations(void);
long heap_live_bytes(void);

/* The allocation after `passes` more fails; a negative number calls that off. */
void heap_fail_after(long passes);
bool heap_has_failed(void);

void *__real_calloc(size_t count, size_t size);
void __real_free(void *pointer);

#endif
