/* Threads that outlive the rounds of a comparison, as a framework's would. */
#ifndef BENCHMARKS_CROWD_H
#define BENCHMARKS_CROWD_H

#include <stddef.h>

enum { THREADS = 8 };

/* Gives each thread its share of `count`, and returns when all are done. */
void on_all_threads(void (*task)(int thread, size_t count), size_t count);

#endif
