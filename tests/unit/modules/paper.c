#include "unit/modules/paper.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include <yoke/backend.h>

paper_state paper;

static _Thread_local int current;

typedef struct loaded {
    int device;
    const char *image;
} loaded;

/* NOLINTBEGIN(misc-unused-parameters): the tables fix these signatures */

static yoke_status open_paper(const yoke_backend_start *start, int *count, yoke_failure *failure)
{
    *count = PAPER_DEVICES;
    return YOKE_OK;
}

static yoke_status describe(int device, yoke_device_properties *properties, yoke_failure *failure)
{
    *properties = (yoke_device_properties){.name = "Paper", .max_sub_group = paper.sub_group};
    snprintf(properties->target, sizeof properties->target, "paper_%c", device < 2 ? 'a' : 'b');
    return YOKE_OK;
}

static yoke_status get_device(int *device, yoke_failure *failure)
{
    *device = current;
    return YOKE_OK;
}

static yoke_status exchange_device(int device, yoke_binding *binding, yoke_failure *failure)
{
    *binding = (yoke_binding){(void *)(intptr_t)current, current != device};
    current = device;
    return YOKE_OK;
}

static void restore_device(void *found)
{
    current = (int)(intptr_t)found;
}

static bool owns_target(const char *target)
{
    return strncmp(target, "paper_", 6) == 0;
}

static const char *open_compiler(void)
{
    void *library = paper.compiler ? dlopen(paper.compiler, RTLD_NOW) : NULL;
    struct link_map *map;
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : NULL;
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    paper.compiles++;
    if (paper.while_compiling)
        paper.while_compiling(source->text, source->target);
    if (strstr(source->text, "broken")) {
        compiled->log = strdup("the log");
        return yoke_failure_set(failure, YOKE_ERROR_COMPILE, 7, "it is broken");
    }
    char *text;
    FILE *image = open_memstream(&text, &compiled->bytes);
    fprintf(image, "%s\n%s", source->target, source->text);
    for (size_t i = 0; i < source->header_count; i++)
        if (strcmp(source->headers[i].name, "yoke_kernel.h") != 0)
            fprintf(image, "[%s]\n%s", source->headers[i].name, source->headers[i].text);
    for (size_t i = 0; i < source->expression_count; i++) {
        if (asprintf(&compiled->symbols[i], "symbol_%zu", i) < 0)
            abort();
        fprintf(image, "kernel symbol_%zu;\n", i);
    }
    fclose(image);
    compiled->image = text;
    compiled->log = strstr(source->text, "dubious") ? strdup("a warning\n") : NULL;
    compiled->compiler_path = open_compiler();
    return YOKE_OK;
}

static bool is_for(const char *image, size_t bytes, const char *target)
{
    size_t length = strlen(target);
    return bytes > length && memcmp(image, target, length) == 0 && image[length] == '\n';
}

static yoke_status image_fit(const void *image, size_t bytes, const char *target, int *rank,
                             yoke_failure *failure)
{
    if (bytes < 6 || !owns_target(image))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "it is not paper");
    *rank = is_for(image, bytes, target);
    if (*rank || is_for(image, bytes, "paper_any"))
        return YOKE_OK;
    return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0, "it is for other paper");
}

static bool image_kernels(const void *image, size_t bytes, void (*found)(void *, const char *),
                          void *context)
{
    char name[64];
    for (const char *at = image; !paper.hides_kernels && (at = strstr(at, "kernel ")); at++)
        if (sscanf(at, "kernel %63[^;]", name) == 1)
            found(context, name);
    return !paper.hides_kernels;
}

static void *new_loaded(int device, const char *image, atomic_int *count)
{
    loaded *thing = malloc(sizeof *thing);
    if (!thing)
        abort();
    *thing = (loaded){device, image};
    paper.wrong_devices += device != current;
    ++*count;
    return thing;
}

static void free_loaded(loaded *thing, atomic_int *count)
{
    paper.wrong_devices += thing->device != current;
    --*count;
    free(thing);
}

static yoke_status module_load(int device, const void *image, size_t bytes, void **module,
                               yoke_failure *failure)
{
    if ((uintptr_t)image % 16 || ((const char *)image)[bytes])
        return yoke_failure_set(failure, YOKE_ERROR_DRIVER, 0, "not aligned, or no zero after it");
    paper.loads[device]++;
    paper.last_loaded = image;
    *module = new_loaded(device, image, &paper.modules);
    return YOKE_OK;
}

static void module_unload(void *module)
{
    free_loaded(module, &paper.modules);
}

static yoke_status function_adopt(int device, void *native, yoke_backend_function *function,
                                  yoke_failure *failure)
{
    function->handle = new_loaded(device, NULL, &paper.functions);
    return YOKE_OK;
}

static yoke_status function_from_symbol(int device, const void *symbol,
                                        yoke_symbol_resolver *resolve,
                                        yoke_backend_function *function, yoke_failure *failure)
{
    void *native;
    if (resolve(&native, symbol))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "no such symbol");
    return function_adopt(device, native, function, failure);
}

static yoke_status function_get(void *module, const char *name, yoke_backend_function *function,
                                yoke_failure *failure)
{
    static const yoke_parameter parameters[] = {{8, YOKE_KIND_POINTER}, {4, YOKE_KIND_FLOAT}};
    const loaded *owner = module;
    char declaration[128];
    snprintf(declaration, sizeof declaration, "kernel %s;", name);
    if (!strstr(owner->image, declaration))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "the driver has no %s",
                                name);
    function->parameters = parameters;
    function->properties.parameter_count = PAPER_PARAMETERS;
    function->properties.parameters_known = true;
    return function_adopt(owner->device, NULL, function, failure);
}

static void function_release(void *function)
{
    free_loaded(function, &paper.functions);
}

/* NOLINTEND(misc-unused-parameters) */

/* Modules need no streams, events or memory. */
#define NEVER_CALLED(table, slot) .slot = (__typeof__((table).slot))abort

static const yoke_guard_table guard = {
    .device_describe = describe,
    .device_get = get_device,
    .device_exchange = exchange_device,
    .device_restore = restore_device,
    NEVER_CALLED(guard, stream_create),
    NEVER_CALLED(guard, stream_adopt),
    NEVER_CALLED(guard, stream_destroy),
    NEVER_CALLED(guard, stream_native),
    NEVER_CALLED(guard, stream_query),
    NEVER_CALLED(guard, stream_synchronize),
};
static const yoke_event_table event = {
    NEVER_CALLED(event, create), NEVER_CALLED(event, destroy),     NEVER_CALLED(event, record),
    NEVER_CALLED(event, query),  NEVER_CALLED(event, synchronize), NEVER_CALLED(event, wait),
};
static const yoke_memory_table memory = {
    NEVER_CALLED(memory, allocate),  NEVER_CALLED(memory, release), NEVER_CALLED(memory, locate),
    NEVER_CALLED(memory, reachable), NEVER_CALLED(memory, copy),
};
static const yoke_launch_table launch = {
    .module_load = module_load,
    .module_unload = module_unload,
    .function_get = function_get,
    .function_adopt = function_adopt,
    .function_from_symbol = function_from_symbol,
    .function_release = function_release,
    NEVER_CALLED(launch, launch),
};
static const yoke_compiler_table compiler = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = image_fit,
    .image_kernels = image_kernels,
    .variables = (const char *const[]){"PAPER_HOME", NULL},
};

void paper_register(void)
{
    static const yoke_backend backend = {
        .size = sizeof backend,
        .version = YOKE_BACKEND_VERSION,
        .name = "paper",
        .open = open_paper,
        .guard = &guard,
        .event = &event,
        .memory = &memory,
        .launch = &launch,
        .compiler = &compiler,
    };
    setenv("YOKE_BACKEND", "paper", true);
    assert_ok(yoke_backend_register(&backend));
}
