/* Many threads that mix guards, launches, batches, graphs, events, frees and destroys, over streams
 * that they share on every device. */
#ifndef TESTS_SUPPORT_STRESS_H
#define TESTS_SUPPORT_STRESS_H

#include <yoke/yoke.h>

/* `add` takes (unsigned *words, unsigned amount, unsigned count), in blocks of 64 threads. */
void stress_shared_streams(yoke_kernel *add, int rounds);

#endif
