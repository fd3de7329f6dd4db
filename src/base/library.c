#include "base/library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include <yoke/accelerator.h>

#include "base/error.h"

static _Atomic(const char *) opened_paths[32];

static void remember(const char *path)
{
    for (size_t i = 0; i < YK_COUNT(opened_paths); i++) {
        const char *known = NULL;
        if (atomic_compare_exchange_strong(&opened_paths[i], &known, path) || known == path)
            return;
    }
}

yoke_status yk_library_open(const char *const *names, yk_library *library, yoke_failure *failure)
{
    void *handle = NULL;
    for (const char *const *name = names; *name && !handle; name++)
        handle = dlopen(*name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);

    bool explained = false;
    for (const char *const *name = names; *name && !handle; name++) {
        handle = dlopen(*name, RTLD_NOW | RTLD_LOCAL);
        const char *reason = handle ? NULL : dlerror();
        /* A library that is there but cannot load says more than one that is absent. */
        if (reason && (!explained || strncmp(reason, *name, strlen(*name)) != 0))
            yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0, "%s", reason);
        explained = true;
    }
    if (!handle)
        return YOKE_ERROR_NO_ACCELERATOR;

    struct link_map *map = NULL;
    dlinfo(handle, RTLD_DI_LINKMAP, &map);
    *library = (yk_library){handle, map->l_name};
    remember(library->path);
    return YOKE_OK;
}

bool yk_library_symbol(const yk_library *library, const char *name, void *slot)
{
    void *address = dlsym(library->handle, name);
    memcpy(slot, &address, sizeof address);
    return address != NULL;
}

const char *yoke_library_path(int index)
{
    return index >= 0 && (size_t)index < YK_COUNT(opened_paths) ? opened_paths[index] : NULL;
}
