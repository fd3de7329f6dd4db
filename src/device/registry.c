#include "device/registry.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/library.h"

static const yoke_backend *registered[YK_MAX_BACKENDS];
static atomic_int registered_count;

int yk_registry_registered_count(void)
{
    return registered_count;
}

const yoke_backend *yk_registry_at(int index)
{
    int outside = registered_count;
    if (index < 0)
        return NULL;
    if (index < outside)
        return registered[index];
    for (int i = 0; yk_built_in_backends[i]; i++)
        if (i == index - outside)
            return yk_built_in_backends[i];
    return NULL;
}

static const yoke_backend *named(yk_text name)
{
    const yoke_backend *backend;
    for (int i = 0; (backend = yk_registry_at(i)); i++) {
        yk_text aliases = yk_text_of(backend->aliases), known = yk_text_of(backend->name);
        do {
            if (yk_text_is(name, known))
                return backend;
        } while (yk_text_next_item(&aliases, &known));
    }
    return NULL;
}

yoke_status yk_registry_find(const char *asker, yk_text name, const yoke_backend **backend)
{
    *backend = named(yk_text_trim(name));
    if (*backend)
        return YOKE_OK;
    char names[YK_MAX_BACKENDS * (YK_MAX_BACKEND_NAME + 2) + 1] = "";
    size_t length = 0;
    for (int i = 0; yk_registry_at(i); i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", i ? ", " : "",
                                   yk_registry_at(i)->name);
    return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                   "%s names \"%.*s\", which is no backend; the known ones are %s", asker,
                   (int)(name.length > 64 ? 64 : name.length), name.start, names);
}

#define NEEDED(slot)                                                                               \
    if (!backend->slot)                                                                            \
    return #slot
#define NEEDED_WITH(other, slot)                                                                   \
    if (backend->other && !backend->slot)                                                          \
    return #slot
#define TOGETHER(one, other)                                                                       \
    NEEDED_WITH(one, other);                                                                       \
    NEEDED_WITH(other, one)

static const char *missing_table(const yoke_backend *backend)
{
    NEEDED(open);
    NEEDED(guard);
    NEEDED(event);
    NEEDED(memory);
    NEEDED(launch);
    NEEDED(compiler);
    TOGETHER(range_push, range_pop);
    return NULL;
}

static const char *missing_slot(const yoke_backend *backend)
{
    NEEDED(guard->device_describe);
    TOGETHER(guard->device_get, guard->device_exchange);
    TOGETHER(guard->device_exchange, guard->device_restore);
    NEEDED(guard->stream_create);
    NEEDED(guard->stream_adopt);
    NEEDED(guard->stream_destroy);
    NEEDED(guard->stream_native);
    NEEDED(guard->stream_query);
    NEEDED(guard->stream_synchronize);
    NEEDED_WITH(guard->capture_keep, guard->stream_is_captured);
    NEEDED(event->create);
    NEEDED(event->destroy);
    NEEDED(event->record);
    NEEDED(event->query);
    NEEDED(event->synchronize);
    NEEDED(event->wait);
    NEEDED(memory->allocate);
    NEEDED(memory->release);
    TOGETHER(memory->host_register, memory->host_unregister);
    NEEDED(memory->locate);
    NEEDED(memory->reachable);
    TOGETHER(memory->peer_possible, memory->peer_enable);
    NEEDED(memory->copy);
    NEEDED(launch->module_load);
    NEEDED(launch->module_unload);
    NEEDED(launch->function_get);
    NEEDED(launch->function_release);
    NEEDED(launch->launch);
    NEEDED(compiler->owns_target);
    NEEDED(compiler->image_fit);
    if (backend->graph) {
        NEEDED_WITH(graph->create, graph->patch);
        NEEDED_WITH(graph->create, graph->launch);
        NEEDED_WITH(graph->create, graph->destroy);
    }
    return NULL;
}

static yoke_status check_descriptor(const yoke_backend *backend)
{
    if (backend->version != YOKE_BACKEND_VERSION || backend->size != sizeof *backend)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, backend->version, YOKE_BACKEND_VERSION,
                             "the backend was built for interface version %u (%u bytes), and this "
                             "yoke has version %d (%zu bytes)",
                             backend->version, backend->size, YOKE_BACKEND_VERSION,
                             sizeof *backend);
    yk_text name = yk_text_of(backend->name);
    if (!name.length || name.length > YK_MAX_BACKEND_NAME ||
        strspn(name.start, "abcdefghijklmnopqrstuvwxyz0123456789_") != name.length)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "a backend's name must be 1 to %d lower-case letters, digits or _",
                       YK_MAX_BACKEND_NAME);
    yk_text aliases = yk_text_of(backend->aliases);
    do {
        if (named(name) || yk_text_is(name, yk_text_of("auto")))
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the name \"%.*s\" is already taken",
                           (int)name.length, name.start);
    } while (yk_text_next_item(&aliases, &name));

    const char *missing = missing_table(backend);
    if (missing || (missing = missing_slot(backend)))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "backend \"%s\" is missing the slot %s",
                       backend->name, missing);
    return YOKE_OK;
}

yoke_status yk_registry_add(const yoke_backend *backend)
{
    YK_TRY(check_descriptor(backend));
    if (yk_registry_at(YK_MAX_BACKENDS - 1))
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, YK_MAX_BACKENDS + 1, YK_MAX_BACKENDS,
                             "a process can have %d backends", YK_MAX_BACKENDS);
    registered[registered_count] = backend;
    registered_count++;
    return YOKE_OK;
}

yoke_status yk_registry_load(yk_text absolute_path, const yoke_backend **backend)
{
    char path[PATH_MAX];
    if (absolute_path.length >= sizeof path)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "a backend's path is longer than %d bytes",
                       PATH_MAX - 1);
    snprintf(path, sizeof path, "%.*s", (int)absolute_path.length, absolute_path.start);

    yk_library library;
    yoke_failure failure;
    yoke_backend_entry_function *entry;
    if (yk_library_open((const char *[]){path, NULL}, &library, &failure) != YOKE_OK)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "cannot load a backend: %s", failure.message);
    if (!yk_library_symbol(&library, YOKE_BACKEND_ENTRY, &entry) || !(*backend = entry()))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "%s is no yoke backend: it has no " YOKE_BACKEND_ENTRY " that gives one",
                       path);
    for (int i = 0; i < registered_count; i++)
        if (registered[i] == *backend)
            return YOKE_OK;
    yoke_status status = yk_registry_add(*backend);
    return status == YOKE_OK ? status : YK_FAIL(status, "%s: %s", path, yoke_last_error()->message);
}
