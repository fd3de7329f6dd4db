#include "backends/cuda_like/loading.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"

int yk_folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* Leaves `failure` alone unless a file is there and does not load. */
static bool open_in(yk_text root, const char *folder, const char *const *names, yk_library *library,
                    yoke_failure *failure)
{
    if (!root.length || root.length >= PATH_MAX)
        return false;
    for (; *names; names++) {
        char path[PATH_MAX];
        int length =
            snprintf(path, sizeof path, "%.*s%s%s", (int)root.length, root.start, folder, *names);
        if (length < PATH_MAX && access(path, F_OK) == 0 &&
            yk_library_open((const char *[]){path, NULL}, library, failure) == YOKE_OK)
            return true;
    }
    return false;
}

static bool open_under(yk_text root, const char *const *names, yk_library *library,
                       yoke_failure *failure)
{
    return open_in(root, "/lib64/", names, library, failure) ||
           open_in(root, "/lib/", names, library, failure);
}

yoke_status yk_toolkit_open(const yk_toolkit *toolkit, const char *beside, const char *const *names,
                            yk_library *library, yoke_failure *failure)
{
    if (beside &&
        open_in((yk_text){beside, (size_t)yk_folder_length(beside)}, "", names, library, failure))
        return YOKE_OK;
    if (yk_library_open(names, library, failure) == YOKE_OK)
        return YOKE_OK;
    for (const char *const *variable = toolkit->variables; *variable; variable++)
        if (open_under(yk_environment_text(*variable), names, library, failure))
            return YOKE_OK;
    return open_under(yk_text_of(toolkit->root), names, library, failure)
               ? YOKE_OK
               : YOKE_ERROR_NO_ACCELERATOR;
}

yoke_status yk_symbols_load(const yk_library *library, const yk_symbol *symbols,
                            yoke_failure *failure)
{
    yoke_status status = YOKE_OK;
    for (; symbols->name; symbols++)
        if (!yk_library_symbol(library, symbols->name, symbols->slot) && status == YOKE_OK)
            status = yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0, "%s has no %s",
                                      library->path, symbols->name);
    return status;
}

const char *yk_symbols_name(const yk_symbol *symbols, const void *slot)
{
    while (symbols->name && symbols->slot != slot)
        symbols++;
    return symbols->name;
}
