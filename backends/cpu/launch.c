/* Modules, their kernels, and launches. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu.h"
#include "exit.h"
#include "image.h"
#include "program.h"
#include "signature.h"
#include "stream.h"

typedef struct cpu_module {
    cl_program program;
    yk_cpu_pairs kernels;
} cpu_module;

typedef struct cpu_function {
    cl_kernel kernel;
    pthread_mutex_t lock; /* arguments are state of the kernel until it is queued */
    yk_cpu_signature signature;
} cpu_function;

static yoke_status build_image(yk_cpu_image image, cl_program *program, yoke_failure *failure)
{
    yoke_header *headers = calloc(image.headers.count + 1, sizeof *headers);
    if (!headers)
        return yk_cpu_no_host_memory(failure);
    yoke_backend_source source = {.text = image.text, .headers = headers, .flags = image.flags};
    while (yk_cpu_pairs_next(&image.headers, &headers[source.header_count]))
        source.header_count++;

    char *log = NULL;
    yoke_status status = yk_cpu_program_build(&source, NULL, program, &log, failure);
    if (status == YOKE_ERROR_COMPILE && log)
        yoke_failure_set(failure, status, 0, "this PoCL could not compile the image: %s", log);
    free(log);
    free(headers);
    return status;
}

static yoke_status module_load(int device, const void *bytes, size_t size, void **handle,
                               yoke_failure *failure)
{
    (void)device;
    yk_cpu_image image;
    YK_TRY(yk_cpu_image_read(bytes, size, &image, failure));
    cpu_module *module = malloc(sizeof *module);
    if (!module)
        return yk_cpu_no_host_memory(failure);
    module->kernels = image.kernels;
    yoke_status status = build_image(image, &module->program, failure);
    if (status == YOKE_OK)
        *handle = module;
    else
        free(module);
    return status;
}

static void module_unload(void *handle)
{
    cpu_module *module = handle;
    yk_cl->clReleaseProgram(module->program);
    free(module);
}

/* What YOKE_LAUNCH_BOUNDS gave, which OpenCL takes as a mere hint. */
static uint64_t max_block_threads(cl_kernel kernel)
{
    static const char before[] = "work_group_size_hint(";
    char attributes[1024] = "";
    yk_cl->clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof attributes, attributes, NULL);
    const char *hint = strstr(attributes, before);
    uint64_t bound = hint ? strtoull(hint + strlen(before), NULL, 10) : UINT64_MAX;
    return bound < yk_cpu_device.max_block_threads ? bound : yk_cpu_device.max_block_threads;
}

/* As a GPU would lay them out, but for taking a struct's alignment from its size. */
static uint64_t argument_bytes(const yk_cpu_signature *signature)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < signature->count; i++) {
        uint64_t size = signature->parameters[i].size;
        uint64_t alignment = UINT64_C(1) << __builtin_ctzll(size | 8);
        bytes = (bytes + alignment - 1) / alignment * alignment + size;
    }
    return bytes;
}

static void describe(cpu_function *function, yoke_backend_function *described)
{
    cl_ulong shared_bytes = 0;
    yk_cl->clGetKernelWorkGroupInfo(function->kernel, yk_pocl.device, CL_KERNEL_LOCAL_MEM_SIZE,
                                    sizeof shared_bytes, &shared_bytes, NULL);
    *described = (yoke_backend_function){
        .handle = function,
        .properties = {.max_block_threads = max_block_threads(function->kernel),
                       .shared_bytes = shared_bytes,
                       .sub_group = 1,
                       .argument_bytes = argument_bytes(&function->signature),
                       .parameter_count = function->signature.count,
                       .parameters_known = true},
        .parameters = function->signature.parameters,
        .ready_shared_bytes = yk_cpu_device.max_shared_bytes,
    };
}

static bool find_kernel(yk_cpu_pairs kernels, const char *name, yoke_header *kernel)
{
    while (yk_cpu_pairs_next(&kernels, kernel))
        if (strcmp(yk_cpu_source_name(kernel->name), name) == 0)
            return true;
    return false;
}

static yoke_status function_get(void *handle, const char *name, yoke_backend_function *described,
                                yoke_failure *failure)
{
    const cpu_module *module = handle;
    yoke_header kernel;
    if (!find_kernel(module->kernels, name, &kernel))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the module has no kernel \"%s\"", name);
    cpu_function *function = malloc(sizeof *function);
    if (!function)
        return yk_cpu_no_host_memory(failure);
    cl_int code;
    function->kernel = yk_cl->clCreateKernel(module->program, kernel.name, &code);
    if (code != CL_SUCCESS) {
        free(function);
        return yk_pocl_check(code, "find a kernel", failure);
    }
    pthread_mutex_init(&function->lock, NULL);
    yk_cpu_signature_parse(kernel.text, &function->signature);
    describe(function, described);
    return YOKE_OK;
}

static void function_release(void *handle)
{
    cpu_function *function = handle;
    yk_cl->clReleaseKernel(function->kernel);
    pthread_mutex_destroy(&function->lock);
    free(function);
}

/* A compute unit is a host thread, which runs one block to its end. */
static yoke_status function_occupancy(void *handle, uint32_t block_threads, size_t shared_bytes,
                                      uint32_t *blocks, yoke_failure *failure)
{
    (void)handle, (void)block_threads, (void)shared_bytes, (void)failure;
    *blocks = 1;
    return YOKE_OK;
}

static cl_int set_arguments(const cpu_function *function, const yoke_backend_launch *launch)
{
    const yk_cpu_signature *signature = &function->signature;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < signature->count && code == CL_SUCCESS; i++) {
        const yoke_parameter *parameter = &signature->parameters[i];
        if (parameter->kind == YOKE_KIND_POINTER) {
            void *pointer;
            memcpy(&pointer, launch->arguments[i], sizeof pointer);
            code = yk_cl->clSetKernelArgSVMPointer(function->kernel, i, pointer);
        } else {
            code =
                yk_cl->clSetKernelArg(function->kernel, i, parameter->size, launch->arguments[i]);
        }
    }
    if (code != CL_SUCCESS || !signature->has_dynamic_shared)
        return code;
    /* OpenCL refuses a size of zero. */
    size_t bytes = launch->shared_bytes ? launch->shared_bytes : 1;
    return yk_cl->clSetKernelArg(function->kernel, signature->count, bytes, NULL);
}

static yoke_status launch_kernel(void *stream, const yoke_backend_launch *launch,
                                 yoke_failure *failure)
{
    YK_TRY(yk_cpu_may_use_llvm(failure));
    size_t threads[3], block[3];
    uint64_t blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        block[axis] = launch->block[axis];
        threads[axis] = block[axis] * launch->grid[axis];
        blocks *= launch->grid[axis];
    }
    if (YK_UNLIKELY(blocks > UINT32_MAX))
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "the grid has %llu blocks, and PoCL counts only to %u",
                                (unsigned long long)blocks, UINT32_MAX);

    cpu_function *function = launch->function;
    pthread_mutex_lock(&function->lock);
    yoke_status status =
        yk_pocl_check(set_arguments(function, launch), "take an argument", failure);
    if (status == YOKE_OK)
        status = yk_cpu_stream_launch(stream, function->kernel, threads, block, failure);
    pthread_mutex_unlock(&function->lock);
    return status;
}

const yoke_launch_table yk_cpu_launches = {
    .module_load = module_load,
    .module_unload = module_unload,
    .function_get = function_get,
    .function_release = function_release,
    .function_occupancy = function_occupancy,
    .launch = launch_kernel,
};
