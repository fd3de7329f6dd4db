/* The image set's format, which docs/kernels.md describes. Prepared source, a module's code and an
 * entry of the disk cache are all held in it. */
#ifndef YK_KERNEL_MODULES_RECORDS_H
#define YK_KERNEL_MODULES_RECORDS_H

#include "kernel/modules/buffer.h"

/* Users store these numbers. */
typedef enum yk_record_kind {
    YK_RECORD_IMAGE = 1,      /* a target and its binary */
    YK_RECORD_SYMBOL = 2,     /* an expression and its symbol, in the image before it */
    YK_RECORD_DIALECT = 3,    /* a file's name and its prepared text, with YOKE_COMPILE_* flags */
    YK_RECORD_CPP = 4,        /* the same for plain C++ */
    YK_RECORD_HEADER = 5,     /* a name that the source includes, and its text */
    YK_RECORD_EXPRESSION = 6, /* a name alone */
    YK_RECORD_FOLDER = 7,     /* the same; never stored */
    YK_RECORD_COMPILER = 8    /* in the cache: the compiler's file and its stamp */
} yk_record_kind;

/* A zero byte follows the name and the data. */
typedef struct yk_record {
    uint32_t kind, flags;
    const char *name, *data;
    size_t bytes;
} yk_record;

/* Adds to a set, which starts as an empty buffer and can be walked at any time. */
void yk_records_add(yk_buffer *set, yk_record record);

/* Fills in the size and checksum, for a set that leaves the process. */
yoke_status yk_records_seal(yk_buffer *set);

/* Whether any bytes start as a set does. */
bool yk_records_recognise(const void *bytes, size_t length);

/* Takes any bytes. */
yoke_status yk_records_verify(const yk_buffer *set);

/* Steps through a set that was built here or verified. `record` starts zeroed. */
bool yk_records_next(const yk_buffer *set, yk_record *record);

#endif
