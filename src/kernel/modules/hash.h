/* XXH3's 128-bit hash, for keys and checksums. */
#ifndef YK_KERNEL_MODULES_HASH_H
#define YK_KERNEL_MODULES_HASH_H

#include <stddef.h>
#include <stdint.h>

typedef struct yk_hash {
    uint64_t low, high;
} yk_hash;

yk_hash yk_hash_bytes(const void *bytes, size_t length);

/* Both fold more into a hash that starts zeroed. A NULL text counts as an empty one. */
void yk_hash_add(yk_hash *hash, const void *bytes, size_t length);
void yk_hash_add_text(yk_hash *hash, const char *text);

#endif
