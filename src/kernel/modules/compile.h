/* Running a backend's compiler on prepared source. */
#ifndef YK_KERNEL_MODULES_COMPILE_H
#define YK_KERNEL_MODULES_COMPILE_H

#include <yoke/backend.h>

#include "kernel/modules/records.h"

/* The text of kernel.h. */
const char *yk_dialect_text(void);

/* The record with a set's main text; false if it has no source. */
bool yk_find_source(const yk_buffer *set, yk_record *source);

/* Compiles the source in `set`, and adds the image and its symbols to `images`. The compiler's
 * warnings go to `warnings`, and its file, if known, to `compiler_path`; both may be NULL. */
yoke_status yk_compile(const yoke_backend *backend, const yk_buffer *set, const char *target,
                       yk_buffer *images, yk_buffer *warnings, const char **compiler_path);

#endif
