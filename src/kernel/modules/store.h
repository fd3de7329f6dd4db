/* The disk cache's files: private to the user, replaced whole, and bounded in size. */
#ifndef YK_KERNEL_MODULES_STORE_H
#define YK_KERNEL_MODULES_STORE_H

#include "kernel/modules/buffer.h"
#include "kernel/modules/hash.h"

/* The place for one key. */
typedef struct yk_store {
    int folder; /* -1 where there is no cache, which makes reading and writing do nothing */
    uint64_t folder_bytes; /* that its files may take */
    char name[33];
} yk_store;

/* Fails only for a variable that cannot be understood. */
yoke_status yk_store_open(yk_hash key, yk_store *store);
void yk_store_close(yk_store *store);

bool yk_store_read(const yk_store *store, yk_buffer *entry);
void yk_store_write(const yk_store *store, const yk_buffer *entry);

#endif
