/* Finding the headers that source includes, in memory and in folders. */
#ifndef YK_KERNEL_MODULES_HEADERS_H
#define YK_KERNEL_MODULES_HEADERS_H

#include <sys/types.h>

#include <yoke/module.h>

#include "kernel/modules/buffer.h"

/* The source itself, or one header. */
typedef struct yk_unit {
    yk_buffer name; /* as messages show it: for a file, its path */
    yk_buffer text; /* without a byte-order mark, and with LF after every line */
    const yoke_header *given;
    bool is_file;
    dev_t device;
    ino_t inode;
} yk_unit;

typedef struct yk_units {
    const yoke_compile_options *options;
    yk_unit **all; /* the source, then each header once, in the order found */
    size_t count, bytes;
} yk_units;

yoke_status yk_units_start(yk_units *units, const char *source,
                           const yoke_compile_options *options);
void yk_units_free(yk_units *units);

/* Gives the index of the header that `from` means by `name`, adding it if it is new; 0 if there is
 * none. */
yoke_status yk_units_find(yk_units *units, const yk_unit *from, const char *name, bool quoted,
                          size_t *index);

#endif
