/* Modules, their kernels, and launches. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "backends/level_zero/spirv.h"
#include "backends/level_zero/stream.h"
#include "backends/level_zero/tables.h"

/* Without the first, offsets into an allocation wrap at 4 GB; without the second, the driver keeps
 * the addresses of variables to itself. */
#define BUILD_FLAGS "-ze-opt-greater-than-4GB-buffer-required -ze-take-global-address"
/* SPIR-V cannot ask for this itself. */
#define EXACT_BUILD_FLAGS BUILD_FLAGS " -ze-fp32-correctly-rounded-divide-sqrt"
#define SHARED_GRANULE 1024

typedef struct module_state {
    ze_module_handle_t handle;
    int device;
    yk_spirv spirv;
} module_state;

typedef struct function_state {
    ze_kernel_handle_t handle;
    /* Arguments and group size are state of the handle, from setting them until the append. */
    pthread_mutex_t lock;
    yk_spirv_kernel kernel; /* if adopted, the little that the driver tells */
    int device;
    bool adopted;
    uint32_t sub_group;
    uint64_t shared_bytes;
} function_state;

static void add_build_log(ze_module_build_log_handle_t log, yoke_status status,
                          yoke_failure *failure)
{
    size_t bytes = 0;
    char *text = yk_ze.zeModuleBuildLogGetString(log, &bytes, NULL) ? NULL : calloc(bytes + 1, 1);
    yoke_failure cause = *failure;
    if (text && !yk_ze.zeModuleBuildLogGetString(log, &bytes, text) && *text)
        yoke_failure_set(failure, status, cause.vendor_code, "%s: %s", cause.message, text);
    free(text);
}

static yoke_status build(module_state *module, const void *image, size_t bytes,
                         yoke_failure *failure)
{
    YK_TRY(yk_ze_need_context(failure));
    YK_TRY(yk_spirv_read(image, bytes, &module->spirv, failure));
    const char *flags = module->spirv.fast_maths ? BUILD_FLAGS : EXACT_BUILD_FLAGS;
    const ze_module_desc_t description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                          .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                          .inputSize = bytes,
                                          .pInputModule = image,
                                          .pBuildFlags = flags};
    ze_module_build_log_handle_t log = NULL;
    yoke_status status = YK_ZE(zeModuleCreate, yk_ze.context, yk_ze.devices[module->device].handle,
                               &description, &module->handle, &log);
    if (status && log)
        add_build_log(log, status, failure);
    if (log)
        yk_ze.zeModuleBuildLogDestroy(log);
    return status;
}

static yoke_status module_load(int device, const void *image, size_t bytes, void **made,
                               yoke_failure *failure)
{
    module_state *module = calloc(1, sizeof *module);
    if (!module)
        return YK_ZE_NO_HOST_MEMORY();
    module->device = device;
    yoke_status status = build(module, image, bytes, failure);
    if (status) {
        yk_spirv_release(&module->spirv);
        free(module);
        return status;
    }
    *made = module;
    return YOKE_OK;
}

static void module_unload(void *handle)
{
    module_state *module = handle;
    yk_ze.zeModuleDestroy(module->handle);
    yk_spirv_release(&module->spirv);
    free(module);
}

static yoke_status module_variable(void *handle, const char *name, void **pointer, size_t *bytes,
                                   yoke_failure *failure)
{
    module_state *module = handle;
    ze_result_t result = yk_ze.zeModuleGetGlobalPointer(module->handle, name, bytes, pointer);
    /* Older drivers give the second. */
    if (result == ZE_RESULT_ERROR_INVALID_GLOBAL_NAME || result == ZE_RESULT_ERROR_INVALID_ARGUMENT)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT, "the module has no variable \"%s\"", name);
    return yk_ze_check(result, "zeModuleGetGlobalPointer", failure);
}

static void function_release(void *handle)
{
    function_state *function = handle;
    if (function->handle && !function->adopted)
        yk_ze.zeKernelDestroy(function->handle);
    pthread_mutex_destroy(&function->lock);
    free(function->kernel.parameters);
    free(function);
}

static uint64_t in_granules(uint64_t shared_bytes)
{
    return (shared_bytes + SHARED_GRANULE - 1) / SHARED_GRANULE * SHARED_GRANULE;
}

static yoke_status describe(function_state *function, yoke_backend_function *described,
                            yoke_failure *failure)
{
    ze_kernel_properties_t built = {.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    YK_TRY(YK_ZE(zeKernelGetProperties, function->handle, &built));
    /* A pointer inside a struct may lead to any allocation. */
    YK_TRY(YK_ZE(zeKernelSetIndirectAccess, function->handle,
                 ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                     ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));

    yk_spirv_kernel *kernel = &function->kernel;
    uint32_t *required = kernel->required_block;
    if (function->adopted) {
        required[0] = built.requiredGroupSizeX;
        required[1] = built.requiredGroupSizeY;
        required[2] = built.requiredGroupSizeZ;
        kernel->parameter_count = built.numKernelArgs;
        kernel->parameters = calloc(built.numKernelArgs + (size_t)1, sizeof *kernel->parameters);
        if (!kernel->parameters)
            return YK_ZE_NO_HOST_MEMORY();
    }
    /* The driver rounds the dynamic part up, so that is all that fits beside the static part. */
    function->shared_bytes =
        kernel->takes_dynamic_shared ? in_granules(built.localMemSize) : built.localMemSize;
    function->sub_group = built.maxSubgroupSize ? built.maxSubgroupSize : 1;
    uint64_t threads = (uint64_t)built.maxNumSubgroups * built.maxSubgroupSize;
    if (kernel->hinted_threads && (!threads || kernel->hinted_threads < threads))
        threads = kernel->hinted_threads;

    described->properties =
        (yoke_kernel_properties){.max_block_threads = threads,
                                 .stack_bytes = built.privateMemSize / function->sub_group,
                                 .shared_bytes = function->shared_bytes,
                                 .sub_group = built.maxSubgroupSize,
                                 .argument_bytes = kernel->argument_bytes,
                                 .required_block = {required[0], required[1], required[2]},
                                 .parameter_count = kernel->parameter_count,
                                 .parameters_known = true};
    described->parameters = kernel->parameters;
    described->ready_shared_bytes = yk_ze.devices[function->device].properties.max_shared_bytes;
    described->handle = function;
    return YOKE_OK;
}

static yoke_status create_kernel(const module_state *module, const char *name,
                                 function_state *function, yoke_failure *failure)
{
    const ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                          .pKernelName = name};
    YK_TRY(yk_spirv_find_kernel(&module->spirv, name, &function->kernel, failure));
    yoke_status status = YK_ZE(zeKernelCreate, module->handle, &description, &function->handle);

    /* The driver names neither of these causes. */
    const yoke_device_properties *device = &yk_ze.devices[module->device].properties;
    if (status && function->kernel.shared_bytes > device->max_shared_bytes)
        return YK_ZE_REFUSE(YOKE_ERROR_COMPILE,
                            "\"%s\" has %" PRIu64 " bytes of static shared memory, and %s allows "
                            "%" PRIu64,
                            name, function->kernel.shared_bytes, device->name,
                            device->max_shared_bytes);
    if (status == YOKE_ERROR_COMPILE && module->spirv.undefined)
        return YK_ZE_REFUSE(YOKE_ERROR_COMPILE, "the module calls the undefined function \"%s\"",
                            module->spirv.undefined);
    return status;
}

/* From a module and a name, or else from a native kernel. */
static yoke_status make_function(int device, const module_state *module, const char *name,
                                 void *native, yoke_backend_function *described,
                                 yoke_failure *failure)
{
    function_state *function = malloc(sizeof *function);
    if (!function)
        return YK_ZE_NO_HOST_MEMORY();
    *function = (function_state){
        .handle = native, .lock = PTHREAD_MUTEX_INITIALIZER, .device = device, .adopted = !module};
    yoke_status status = module ? create_kernel(module, name, function, failure) : YOKE_OK;
    if (!status)
        status = describe(function, described, failure);
    if (status)
        function_release(function);
    return status;
}

static yoke_status function_get(void *module, const char *name, yoke_backend_function *function,
                                yoke_failure *failure)
{
    return make_function(((module_state *)module)->device, module, name, NULL, function, failure);
}

static yoke_status function_adopt(int device, void *native, yoke_backend_function *function,
                                  yoke_failure *failure)
{
    return make_function(device, NULL, NULL, native, function, failure);
}

/* The driver has no such question. This leaves out the limits of barriers and large register files,
 * which it does not tell, and takes a compute unit to have the shared memory of one full block. */
static yoke_status function_occupancy(void *handle, uint32_t block_threads, size_t shared_bytes,
                                      uint32_t *blocks, yoke_failure *failure)
{
    (void)failure;
    const function_state *function = handle;
    const yk_ze_device *device = &yk_ze.devices[function->device];
    uint64_t shared = in_granules(function->shared_bytes + shared_bytes);
    *blocks = device->unit_sub_groups / ((block_threads - 1) / function->sub_group + 1);
    if (shared && device->properties.max_shared_bytes / shared < *blocks)
        *blocks = (uint32_t)(device->properties.max_shared_bytes / shared);
    return YOKE_OK;
}

static yoke_status set_shape(const function_state *function, const yoke_backend_launch *launch,
                             yoke_failure *failure)
{
    if (function->kernel.takes_dynamic_shared)
        YK_TRY(YK_ZE(zeKernelSetArgumentValue, function->handle, function->kernel.parameter_count,
                     launch->shared_bytes, NULL));
    return YK_ZE(zeKernelSetGroupSize, function->handle, launch->block[0], launch->block[1],
                 launch->block[2]);
}

static yoke_status set_arguments(const function_state *function, const yoke_backend_launch *launch,
                                 yoke_failure *failure)
{
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        /* Older drivers take a null pointer only as no value at all. */
        void *value = launch->arguments[i], *pointer = value;
        if (function->kernel.parameters[i].kind == YOKE_KIND_POINTER)
            memcpy(&pointer, value, sizeof pointer);
        YK_TRY(YK_ZE(zeKernelSetArgumentValue, function->handle, i, launch->argument_sizes[i],
                     pointer ? value : NULL));
    }
    return set_shape(function, launch, failure);
}

static yoke_status function_resident_blocks(const yoke_backend_launch *launch, uint64_t *blocks,
                                            yoke_failure *failure)
{
    function_state *function = launch->function;
    uint32_t groups = 0;
    pthread_mutex_lock(&function->lock);
    yoke_status status = set_shape(function, launch, failure);
    if (!status)
        status = YK_ZE(zeKernelSuggestMaxCooperativeGroupCount, function->handle, &groups);
    pthread_mutex_unlock(&function->lock);
    *blocks = groups;
    return status;
}

static yoke_status check_device_grid(const yoke_backend_attributes *attributes,
                                     yoke_failure *failure)
{
    ze_memory_allocation_properties_t memory = {.stype =
                                                    ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    if (attributes->cooperative)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED,
                            "Level Zero has no cooperative launch with a grid in device memory");
    /* Intel's driver would take any other, and launch with whatever its registers hold. */
    YK_TRY(YK_ZE(zeMemGetAllocProperties, yk_ze.context, attributes->device_grid, &memory, NULL));
    if (memory.type == ZE_MEMORY_TYPE_UNKNOWN)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED,
                            "Level Zero reads a grid only from memory that it allocated, and not "
                            "from ordinary or registered memory");
    return YOKE_OK;
}

static yoke_status append_launch(yk_ze_stream *stream, ze_kernel_handle_t kernel,
                                 const yoke_backend_launch *launch, yoke_failure *failure)
{
    const yoke_backend_attributes *attributes = launch->attributes;
    const ze_group_count_t grid = {launch->grid[0], launch->grid[1], launch->grid[2]};
    if (attributes && attributes->device_grid)
        YK_TRY(check_device_grid(attributes, failure));
    YK_TRY(yk_ze_stream_order(stream, failure));
    if (attributes && attributes->device_grid)
        return YK_ZE(zeCommandListAppendLaunchKernelIndirect, stream->list, kernel,
                     (const ze_group_count_t *)attributes->device_grid, NULL, 0, NULL);
    if (attributes && attributes->cooperative)
        return YK_ZE(zeCommandListAppendLaunchCooperativeKernel, stream->list, kernel, &grid, NULL,
                     0, NULL);
    return YK_ZE(zeCommandListAppendLaunchKernel, stream->list, kernel, &grid, NULL, 0, NULL);
}

static yoke_status launch_kernel(void *handle, const yoke_backend_launch *launch,
                                 yoke_failure *failure)
{
    yk_ze_stream *stream = handle;
    function_state *function = launch->function;
    /* The stream first: a copy may hold it for long, and other streams need the kernel. */
    pthread_mutex_lock(&stream->lock);
    pthread_mutex_lock(&function->lock);
    yoke_status status = set_arguments(function, launch, failure);
    if (!status)
        status = append_launch(stream, function->handle, launch, failure);
    pthread_mutex_unlock(&function->lock);
    pthread_mutex_unlock(&stream->lock);
    return status;
}

const yoke_launch_table yk_ze_launch_table = {
    .module_load = module_load,
    .module_unload = module_unload,
    .module_variable = module_variable,
    .function_get = function_get,
    .function_adopt = function_adopt,
    .function_release = function_release,
    .function_occupancy = function_occupancy,
    .function_resident_blocks = function_resident_blocks,
    .launch = launch_kernel,
};
