/* PyTorch's c10, as the peer. Weak, so each is NULL where PyTorch was not found. */
#ifndef BENCHMARKS_C10_PEER_H
#define BENCHMARKS_C10_PEER_H

#include <stddef.h>

#ifdef __cplusplus
#define PEER extern "C"
#else
#define PEER __attribute__((weak))
#endif

/* Each step frees a place and fills it again. */
typedef struct churn_step {
    size_t place, bytes;
} churn_step;

enum { CHURN_STEPS = 4096, CHURN_PLACES = 32 };

PEER void c10_start(void);
PEER void c10_device_guards(size_t count);
PEER void c10_stream_guards(size_t count);
PEER void c10_events(size_t count);

/* On a stream of this thread's own. */
PEER void c10_churn(const churn_step *steps, size_t count);

PEER void *c10_allocate(size_t bytes);
PEER void c10_free(void *pointer);
/* Empties the cache, and returns the peak of reserved bytes since the last call. */
PEER size_t c10_trim(void);

#endif
