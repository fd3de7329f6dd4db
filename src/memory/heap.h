/* Free blocks, in bins by size, with a bitmap over the bins: every step takes constant time. */
#ifndef YK_MEMORY_HEAP_H
#define YK_MEMORY_HEAP_H

#include "memory/segment.h"

typedef enum yk_block_state {
    YK_BLOCK_FREE,
    YK_BLOCK_LIVE,
    YK_BLOCK_KEPT,   /* freed, but a graph still has it */
    YK_BLOCK_WAITING /* freed, and on its pool's retire list */
} yk_block_state;

typedef struct yk_block {
    char *start;
    size_t bytes;
    yk_segment *segment;
    struct yk_block *below, *above; /* its neighbours in the segment */
    union {
        struct { /* while free */
            struct yk_block *previous, *next;
        };
        struct { /* otherwise */
            size_t asked;
            uint64_t since; /* on the activity clock */
        };
    };
    yk_retiree retiree;
    uint32_t keepers;
    uint32_t recording; /* the serial number of the one that allocated it, or 0 */
    uint16_t bin;
    uint8_t state; /* a yk_block_state */
} yk_block;

/* 32 bins for each power of two, up to 2^48 bytes. */
enum { YK_BIN_BITS = 5, YK_BIN_WORDS = 19, YK_MAX_BYTES_LOG2 = 48 };

typedef struct yk_heap {
    uint64_t filled_words, filled_bins[YK_BIN_WORDS];
    yk_block *bins[YK_BIN_WORDS * 64];
} yk_heap;

static inline unsigned yk_heap_bin(size_t bytes)
{
    size_t units = bytes / YOKE_ALIGNMENT;
    unsigned shift = 63 - YK_BIN_BITS - (unsigned)__builtin_clzll(units | 1 << YK_BIN_BITS);
    return (shift << YK_BIN_BITS) + (unsigned)(units >> shift);
}

static inline void yk_heap_add(yk_heap *heap, yk_block *block)
{
    unsigned bin = yk_heap_bin(block->bytes);
    block->state = YK_BLOCK_FREE;
    block->bin = (uint16_t)bin;
    block->previous = NULL;
    block->next = heap->bins[bin];
    if (block->next)
        block->next->previous = block;
    heap->bins[bin] = block;
    heap->filled_bins[bin / 64] |= 1ULL << bin % 64;
    heap->filled_words |= 1ULL << bin / 64;
}

static inline void yk_heap_remove(yk_heap *heap, const yk_block *block)
{
    unsigned bin = block->bin;
    if (block->next)
        block->next->previous = block->previous;
    if (block->previous)
        block->previous->next = block->next;
    else if (!(heap->bins[bin] = block->next) &&
             !(heap->filled_bins[bin / 64] &= ~(1ULL << bin % 64)))
        heap->filled_words &= ~(1ULL << bin / 64);
}

/* A bin's sizes differ by 3%, so a short look at it comes very close to the best fit. */
static inline yk_block *yk_heap_best_of(yk_block *block, size_t bytes)
{
    yk_block *best = NULL;
    for (int looked = 0; block && looked < 16; block = block->next, looked++) {
        if (block->bytes == bytes)
            return block;
        if (block->bytes > bytes && (!best || block->bytes < best->bytes))
            best = block;
    }
    return best;
}

/* A block of at least `bytes`, still in the heap; or NULL. */
static inline yk_block *yk_heap_find(const yk_heap *heap, size_t bytes)
{
    unsigned bin = yk_heap_bin(bytes), word = bin / 64;
    yk_block *block = yk_heap_best_of(heap->bins[bin], bytes);
    if (block)
        return block;
    uint64_t larger = heap->filled_bins[word] & ~1ULL << bin % 64;
    if (!larger) {
        uint64_t words = heap->filled_words & ~1ULL << word;
        if (!words)
            return NULL;
        word = (unsigned)__builtin_ctzll(words);
        larger = heap->filled_bins[word];
    }
    return yk_heap_best_of(heap->bins[word * 64 + (unsigned)__builtin_ctzll(larger)], bytes);
}

#endif
