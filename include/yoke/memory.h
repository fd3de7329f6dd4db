/* Device and pinned memory, from caches that never reuse a block while a device may still need it.
 * Zero bytes gives NULL, and freeing NULL is harmless. YOKE_MEMORY_CACHE=0 turns the caches off. */
#ifndef YOKE_MEMORY_H
#define YOKE_MEMORY_H

#include <yoke/stream.h>

YOKE_BEGIN_DECLARATIONS

#define YOKE_ALIGNMENT 256

/* Memory on the stream's device, ready in stream order: another stream must wait for this one
 * before using it. Before OUT_OF_MEMORY it waits for freed blocks, releases the cache and tries
 * again. */
YOKE_API yoke_status yoke_alloc(size_t bytes, yoke_stream *stream, void **pointer);

/* Pinned host memory, ready at once, which every device can reach. Release it with yoke_free. */
YOKE_API yoke_status yoke_alloc_pinned(size_t bytes, void **pointer);

/* Never blocks. The block outlasts all work given so far to any stream that yoke made or wraps.
 * INVALID_ARGUMENT, and no change, for a foreign or interior pointer or one already freed. */
YOKE_API yoke_status yoke_free(void *pointer);

/* The same, on the caller's word that every use is ordered before this point of `stream`. On the
 * stream that allocated it, the block is reusable at once however busy the others are. */
YOKE_API yoke_status yoke_free_on(void *pointer, yoke_stream *stream);

/* Pins the caller's own buffer. Unpinning first waits for the work given so far. */
YOKE_API yoke_status yoke_host_register(void *pointer, size_t bytes);
YOKE_API yoke_status yoke_host_unregister(void *pointer);

/* Lets kernels on `device` reach all memory of `peer`. UNSUPPORTED where the hardware cannot. */
YOKE_API yoke_status yoke_peer_possible(int device, int peer, bool *possible);
YOKE_API yoke_status yoke_peer_enable(int device, int peer);

/* Stands for the pinned cache where the three functions below take a device. */
#define YOKE_PINNED_MEMORY (-2)

typedef struct yoke_memory_stats {
    uint64_t live_bytes, live_blocks; /* allocated and not yet freed */
    uint64_t waiting_bytes;           /* freed, and perhaps still in use */
    uint64_t reserved_bytes;          /* taken from the driver: live, waiting and cached */
    uint64_t peak_live_bytes;         /* the sum of each stream's own peak */
    uint64_t peak_reserved_bytes;
    uint64_t cap_bytes; /* 0 for none */
    uint64_t driver_allocations;
} yoke_memory_stats;

YOKE_API yoke_status yoke_memory_describe_sized(int device, yoke_memory_stats *stats,
                                                size_t stats_size);
static inline yoke_status yoke_memory_describe(int device, yoke_memory_stats *stats)
{
    return yoke_memory_describe_sized(device, stats, sizeof *stats);
}
YOKE_API yoke_status yoke_memory_reset_peaks(int device);

/* Waits for freed blocks, and returns all unused memory to the driver. */
YOKE_API yoke_status yoke_memory_trim(int device);

/* The most that yoke may reserve from now on; 0 lifts the cap. */
YOKE_API yoke_status yoke_memory_cap(int device, size_t bytes);

/* The driver's figures for the whole device, other processes included. */
YOKE_API yoke_status yoke_memory_available(int device, size_t *free_bytes, size_t *total_bytes);

/* A host's own pool, from which yoke takes its large pieces of device memory. `allocate` returns
 * YOKE_ALIGNMENT-aligned memory, ready in the order of `native_stream`, or NULL. `release` gets it
 * back once no work needs it. Both run with the device current, and must not call yoke. */
typedef struct yoke_memory_source {
    void *context;
    void *(*allocate)(void *context, int device, size_t bytes, void *native_stream);
    void (*release)(void *context, int device, void *pointer, size_t bytes);
} yoke_memory_source;

/* Copies `source`; NULL goes back to the driver. Memory always returns to where it came from. */
YOKE_API yoke_status yoke_memory_use_source_sized(const yoke_memory_source *source,
                                                  size_t source_size);
static inline yoke_status yoke_memory_use_source(const yoke_memory_source *source)
{
    return yoke_memory_use_source_sized(source, sizeof *source);
}

YOKE_END_DECLARATIONS

#endif
