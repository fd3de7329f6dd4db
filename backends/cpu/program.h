/* Building source into an OpenCL program. */
#ifndef YK_CPU_PROGRAM_H
#define YK_CPU_PROGRAM_H

#include "pocl.h"

/* Reads the text, headers and flags of `source`, and compiles any `appendix` after the text. Gives
 * the compiler's log, for the caller to free, unless `log` is NULL. */
yoke_status yk_cpu_program_build(const yoke_backend_source *source, const char *appendix,
                                 cl_program *program, char **log, yoke_failure *failure);

/* What the source calls the kernel that PoCL calls `symbol`. */
const char *yk_cpu_source_name(const char *symbol);

#endif
