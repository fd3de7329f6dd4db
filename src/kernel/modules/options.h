/* Checking a caller's compile options, and turning its defines into source. */
#ifndef YK_KERNEL_MODULES_OPTIONS_H
#define YK_KERNEL_MODULES_OPTIONS_H

#include <yoke/module.h>

#include "kernel/modules/buffer.h"

/* The flat name under which backends get kernel.h. */
#define YK_DIALECT_HEADER "yoke_kernel.h"

#define YK_COMPILE_FLAGS (YOKE_COMPILE_FAST_MATH | YOKE_COMPILE_LINE_INFO)

/* `theirs` may be NULL. */
yoke_status yk_options_read(const yoke_compile_options *theirs, size_t their_size,
                            yoke_compile_options *options);

/* Writes what goes before the source: the defines, and the dialect's #include. */
yoke_status yk_options_write_prelude(const yoke_compile_options *options, yk_buffer *text);

/* Refuses a list that is too long, is missing or holds a NULL. */
yoke_status yk_options_check_list(const char *name, const char *const *list, size_t count);

#endif
