/* What a new process tells start_up.c, on its standard output. */
#ifndef BENCHMARKS_FIRST_RESULT_H
#define BENCHMARKS_FIRST_RESULT_H

#include <stdbool.h>

typedef struct timings {
    double kernel, first_result;
    bool loaded_compiler;
} timings;

#endif
