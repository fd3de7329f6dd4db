/* Opening vendors' libraries, which then stay loaded. Backends may use this file. */
#ifndef YK_BASE_LIBRARY_H
#define YK_BASE_LIBRARY_H

#include <yoke/backend.h>

typedef struct yk_library {
    void *handle;
    const char *path; /* lasts as long as the process */
} yk_library;

/* Takes whichever of `names` (ending in NULL) the process has mapped already, else the first that
 * loads. On failure: NO_ACCELERATOR, with the loader's reason. */
yoke_status yk_library_open(const char *const *names, yk_library *library, yoke_failure *failure);

/* Stores a function's address in the function pointer at `slot`; false, and NULL, if it is absent.
 */
bool yk_library_symbol(const yk_library *library, const char *name, void *slot);

#endif
