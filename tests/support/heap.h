/* Counts and fails the library's host allocations, which the linker sends here: see heap_dep. */
#ifndef TESTS_SUPPORT_HEAP_H
#define TESTS_SUPPORT_HEAP_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

long heap_allocations(void);
long heap_live_bytes(void);

/* Fails this thread's `nth` from now, counting from 1. */
void heap_fail(uint64_t nth);
/* Withdraws the request. Returns the function that it failed, or NULL. */
const char *heap_fail_end(void);

/* These pass by the counts and the failures. */
void *__real_mmap64(void *at, size_t bytes, int access, int flags, int file, off_t offset);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *pointer);

#endif
