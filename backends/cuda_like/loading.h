/* Finding a vendor's libraries, and filling a struct of function pointers from a list. */
#ifndef YK_CUDA_LIKE_LOADING_H
#define YK_CUDA_LIKE_LOADING_H

#include "base/library.h"

typedef struct yk_symbol {
    const char *name; /* NULL ends a list */
    void *slot;
    int version; /* for cuGetProcAddress */
} yk_symbol;

typedef struct yk_toolkit {
    const char *variables[3]; /* that name its root, ending in NULL */
    const char *root;         /* where it usually is */
} yk_toolkit;

/* In the folder of the file `beside`, if given, so that a bundled runtime gets its own compiler and
 * not the system's; then as yk_library_open; then in the toolkit. */
yoke_status yk_toolkit_open(const yk_toolkit *toolkit, const char *beside, const char *const *names,
                            yk_library *library, yoke_failure *failure);

/* Fills every slot that it can. NO_ACCELERATOR, naming it, if a symbol is missing. */
yoke_status yk_symbols_load(const yk_library *library, const yk_symbol *symbols,
                            yoke_failure *failure);

/* The symbol that `slot` is filled from, or NULL. */
const char *yk_symbols_name(const yk_symbol *symbols, const void *slot);

/* The length of a path's folder, with its last slash. */
int yk_folder_length(const char *path);

#endif
