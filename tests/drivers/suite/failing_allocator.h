/* Fails host allocations that yoke's own code makes; the linker sends them here. */
#ifndef TESTS_DRIVERS_SUITE_FAILING_ALLOCATOR_H
#define TESTS_DRIVERS_SUITE_FAILING_ALLOCATOR_H

#include <stdint.h>

/* This thread's `nth` from now, counting from 1. */
void allocator_fail(uint64_t nth);
/* Withdraws the request. Returns the function that it failed, or NULL. */
const char *allocator_fail_end(void);

#endif
