/* Modules, and kernels, whose arguments and group size are state of the handle. */
#include <stdlib.h>
#include <string.h>

#include "drivers/level_zero/face.h"

#define SHARED_GRANULE 1024

typedef struct face_module {
    sim_module *code;
    sim_device *device;
    size_t kernels;
} face_module;

static ze_result_t face_zeModuleCreate(ze_context_handle_t context, ze_device_handle_t handle,
                                       const ze_module_desc_t *description,
                                       ze_module_handle_t *made, ze_module_build_log_handle_t *log)
{
    ENTER();
    sim_device *device = face_use_device(context, handle);
    if (description->format != ZE_MODULE_FORMAT_IL_SPIRV)
        return ZE_RESULT_ERROR_INVALID_NATIVE_BINARY;
    SIM_REQUIRE(description->pBuildFlags &&
                    strstr(description->pBuildFlags, "-ze-opt-greater-than-4GB-buffer-required"),
                "this module would give wrong numbers in an allocation of more than 4 GB");
    face_module module = {
        sim_module_load(SIM_SPIRV, description->pInputModule, description->inputSize), device, 0};
    const char *errors = sim_module_build(module.code);
    if (log)
        *log = sim_handle_open(GPU, SIM_OTHER, sim_duplicate(errors, errors ? strlen(errors) : 0));
    if (errors) {
        sim_module_unload(module.code);
        return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    }
    *made = sim_handle_open(GPU, SIM_MODULE, sim_duplicate(&module, sizeof module));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeModuleDestroy(ze_module_handle_t handle)
{
    ENTER();
    face_module *module = sim_handle_close(GPU, SIM_MODULE, handle);
    SIM_REQUIRE(!module->kernels, "a module is destroyed before its kernels");
    sim_module_unload(module->code);
    free(module);
    return ZE_RESULT_SUCCESS;
}

/* PoCL does not tell where it keeps a variable, so no module has any. */
static ze_result_t face_zeModuleGetGlobalPointer(ze_module_handle_t module, const char *name,
                                                 size_t *bytes, void **pointer)
{
    ENTER();
    (void)name, (void)bytes, (void)pointer;
    OBJECT(SIM_MODULE, module);
    return ZE_RESULT_ERROR_INVALID_GLOBAL_NAME;
}

TABLE(Module, module)
{
    SLOT(Module, Create);
    SLOT(Module, Destroy);
    SLOT(Module, GetGlobalPointer);
}

static ze_result_t face_zeModuleBuildLogGetString(ze_module_build_log_handle_t log, size_t *bytes,
                                                  char *to)
{
    ENTER();
    const char *text = OBJECT(SIM_OTHER, log);
    SIM_REQUIRE(!to || *bytes > strlen(text), "the log does not fit");
    *bytes = strlen(text) + 1;
    if (to)
        memcpy(to, text, *bytes);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeModuleBuildLogDestroy(ze_module_build_log_handle_t log)
{
    ENTER();
    free(sim_handle_close(GPU, SIM_OTHER, log));
    return ZE_RESULT_SUCCESS;
}

TABLE(ModuleBuildLog, module_build_log)
{
    SLOT(ModuleBuildLog, GetString);
    SLOT(ModuleBuildLog, Destroy);
}

static ze_result_t face_zeKernelCreate(ze_module_handle_t handle,
                                       const ze_kernel_desc_t *description,
                                       ze_kernel_handle_t *made)
{
    ENTER();
    face_module *module = OBJECT(SIM_MODULE, handle);
    const sim_kernel *code = sim_module_kernel(module->code, description->pKernelName);
    if (!code)
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    if (code->shared_bytes > module->device->model->max_shared_bytes)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    face_kernel kernel = {.module = module,
                          .code = module->code,
                          .device = module->device,
                          .kernel = code,
                          .arguments = sim_new((code->parameter_count + 1) * sizeof(sim_argument)),
                          .is_set = sim_new(code->parameter_count + 1)};
    module->kernels++;
    *made = sim_handle_open(GPU, SIM_FUNCTION, sim_duplicate(&kernel, sizeof kernel));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeKernelDestroy(ze_kernel_handle_t handle)
{
    ENTER();
    face_kernel *kernel = sim_handle_close(GPU, SIM_FUNCTION, handle);
    kernel->module->kernels--;
    for (uint32_t i = 0; i < kernel->kernel->parameter_count; i++)
        free((void *)kernel->arguments[i].value);
    free(kernel->arguments);
    free(kernel->is_set);
    free(kernel);
    return ZE_RESULT_SUCCESS;
}

size_t face_shared_bytes(const face_kernel *kernel)
{
    size_t dynamic = 0;
    for (uint32_t i = 0; i < kernel->kernel->parameter_count; i++)
        dynamic += kernel->kernel->parameters[i] == SIM_LOCAL ? kernel->arguments[i].bytes : 0;
    return kernel->kernel->shared_bytes +
           (dynamic + SHARED_GRANULE - 1) / SHARED_GRANULE * SHARED_GRANULE;
}

static ze_result_t face_zeKernelGetProperties(ze_kernel_handle_t handle,
                                              ze_kernel_properties_t *properties)
{
    ENTER();
    const face_kernel *kernel = OBJECT(SIM_FUNCTION, handle);
    const sim_model *model = kernel->device->model;
    *properties =
        (ze_kernel_properties_t){.stype = properties->stype,
                                 .pNext = properties->pNext,
                                 .numKernelArgs = kernel->kernel->parameter_count,
                                 .requiredGroupSizeX = kernel->kernel->required_block[0],
                                 .requiredGroupSizeY = kernel->kernel->required_block[1],
                                 .requiredGroupSizeZ = kernel->kernel->required_block[2],
                                 .maxSubgroupSize = model->max_sub_group,
                                 .maxNumSubgroups = model->max_block_threads / model->max_sub_group,
                                 .localMemSize = (uint32_t)face_shared_bytes(kernel)};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeKernelSetGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y,
                                             uint32_t z)
{
    ENTER();
    face_kernel *kernel = OBJECT(SIM_FUNCTION, handle);
    const uint32_t block[3] = {x, y, z}, *required = kernel->kernel->required_block;
    if (!x || !y || !z)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if ((uint64_t)x * y * z > kernel->device->model->max_block_threads ||
        (required[0] && memcmp(block, required, sizeof block) != 0))
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    memcpy(kernel->block, block, sizeof block);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeKernelSetArgumentValue(ze_kernel_handle_t handle, uint32_t index,
                                                 size_t bytes, const void *value)
{
    ENTER();
    face_kernel *kernel = OBJECT(SIM_FUNCTION, handle);
    if (index >= kernel->kernel->parameter_count)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    sim_parameter kind = kernel->kernel->parameters[index];
    SIM_REQUIRE(kind == SIM_POINTER || (kind == SIM_LOCAL) == !value,
                "argument %u of %s %s a value", index, kernel->kernel->name,
                value ? "takes no" : "needs");
    free((void *)kernel->arguments[index].value);
    kernel->arguments[index] = (sim_argument){value ? sim_duplicate(value, bytes) : NULL, bytes};
    kernel->is_set[index] = true;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeKernelSetIndirectAccess(ze_kernel_handle_t kernel,
                                                  ze_kernel_indirect_access_flags_t flags)
{
    ENTER();
    (void)flags;
    OBJECT(SIM_FUNCTION, kernel);
    return ZE_RESULT_SUCCESS;
}

uint32_t face_resident_groups(const face_kernel *kernel)
{
    const sim_model *model = kernel->device->model;
    uint32_t threads = kernel->block[0] * kernel->block[1] * kernel->block[2];
    SIM_REQUIRE(threads, "%s has no group size", kernel->kernel->name);
    uint32_t sub_groups = (threads + model->max_sub_group - 1) / model->max_sub_group;
    size_t groups = model->unit_threads / model->max_sub_group / sub_groups;
    size_t shared = face_shared_bytes(kernel);
    if (shared && model->unit_shared_bytes / shared < groups)
        groups = model->unit_shared_bytes / shared;
    return (uint32_t)groups * model->compute_units;
}

static ze_result_t face_zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t kernel,
                                                                uint32_t *groups)
{
    ENTER();
    *groups = face_resident_groups(OBJECT(SIM_FUNCTION, kernel));
    return ZE_RESULT_SUCCESS;
}

TABLE(Kernel, kernel)
{
    SLOT(Kernel, Create);
    SLOT(Kernel, Destroy);
    SLOT(Kernel, GetProperties);
    SLOT(Kernel, SetGroupSize);
    SLOT(Kernel, SetArgumentValue);
    SLOT(Kernel, SetIndirectAccess);
    SLOT(Kernel, SuggestMaxCooperativeGroupCount);
}
