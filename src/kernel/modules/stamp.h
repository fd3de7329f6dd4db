/* Telling, without loading a compiler, whether it is still the one that this process would use. */
#ifndef YK_KERNEL_MODULES_STAMP_H
#define YK_KERNEL_MODULES_STAMP_H

#include <yoke/backend.h>

#include "kernel/modules/hash.h"

typedef struct yk_stamp {
    yk_hash files;             /* the compiler, and what the loader might find in its place */
    yk_hash mapped;            /* the process's libraries of that name, in any version */
    uint64_t was_searched_for; /* by us, as opposed to mapped by the host */
} yk_stamp;

/* Adds what is known before any compiler is: the backend's own code, and what steers its search. */
void yk_stamp_backend(yk_hash *key, const yoke_backend *backend);

/* To be called before each compile. */
void yk_stamp_expect_compiler(void);

/* After a compile. False if the compiler is no file. */
bool yk_stamp_take(const char *compiler_path, yk_stamp *stamp);

bool yk_stamp_holds(const char *compiler_path, const yk_stamp *stamp);

#endif
