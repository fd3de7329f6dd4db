#include "kernel/modules/hash.h"

#include <string.h>

/* Compiled in, since the library needs only libc at load time. */
#define XXH_INLINE_ALL
#include <xxhash.h>

yk_hash yk_hash_bytes(const void *bytes, size_t length)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, length);
    return (yk_hash){hash.low64, hash.high64};
}

void yk_hash_add(yk_hash *hash, const void *bytes, size_t length)
{
    yk_hash both[2] = {*hash, yk_hash_bytes(bytes, length)};
    *hash = yk_hash_bytes(both, sizeof both);
}

void yk_hash_add_text(yk_hash *hash, const char *text)
{
    yk_hash_add(hash, text ? text : "", text ? strlen(text) : 0);
}
