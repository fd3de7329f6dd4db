/* Source made ready for any backend, and independent of the files it came from. */
#ifndef YK_KERNEL_MODULES_SOURCE_H
#define YK_KERNEL_MODULES_SOURCE_H

#include <yoke/module.h>

#include "kernel/modules/records.h"

typedef struct yk_source {
    yk_buffer records;  /* the text, its headers, expressions and folders */
    yk_buffer files;    /* each path that was read, and a zero byte */
    bool reads_more;    /* the compiler may read files that are not among the records */
    bool needs_folders; /* it will: C++ with an #include of a macro, or an #include_next */
} yk_source;

/* `options` may be NULL. `source` arrives zeroed, and is to be freed after a failure too. */
yoke_status yk_source_prepare(const char *text, const yoke_compile_options *options,
                              size_t options_size, yk_source *source);
void yk_source_free(yk_source *source);

/* Declares a source that is freed at the end of the block. */
#define YK_LOCAL_SOURCE(name) __attribute__((cleanup(yk_source_free))) yk_source name = {0}

#endif
