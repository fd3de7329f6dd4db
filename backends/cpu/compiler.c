/* Compiling: build the source, find out what each kernel takes, and write an image.
 *
 * OpenCL names a parameter's type but not its size, and PoCL accepts a struct of any size. So for
 * each type that the dialect does not define, a second build adds a probe: an empty kernel whose
 * required block is that type's size and class, which can be read without running anything. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu.h"
#include "image.h"
#include "program.h"
#include "signature.h"

#define PROBE_NAME "yoke_probe_%zu_%u_"

typedef struct reflection {
    char *names; /* the kernels', between semicolons */
    size_t count;
    yoke_header *kernels;         /* name and signature */
    yk_cpu_signature *signatures; /* YOKE_KIND_UNKNOWN until a probe has answered */
    FILE *probes;
    char *probe_text;
    size_t probe_bytes;
} reflection;

static yoke_parameter known_type(const char *name)
{
    static const struct {
        const char *name, *alias;
        yoke_parameter parameter;
    } types[] = {
        {"char", "yoke_int8_", {1, YOKE_KIND_INTEGER}},
        {"uchar", "yoke_uint8_", {1, YOKE_KIND_INTEGER}},
        {"short", "yoke_int16_", {2, YOKE_KIND_INTEGER}},
        {"ushort", "yoke_uint16_", {2, YOKE_KIND_INTEGER}},
        {"int", "yoke_int32_", {4, YOKE_KIND_INTEGER}},
        {"uint", "yoke_uint32_", {4, YOKE_KIND_INTEGER}},
        {"long", "yoke_int64_", {8, YOKE_KIND_INTEGER}},
        {"ulong", "yoke_uint64_", {8, YOKE_KIND_INTEGER}},
        {"float", "float", {4, YOKE_KIND_FLOAT}},
        {"double", "double", {8, YOKE_KIND_FLOAT}},
    };
    for (size_t i = 0; i < YK_COUNT(types); i++)
        if (strcmp(name, types[i].name) == 0 || strcmp(name, types[i].alias) == 0)
            return types[i].parameter;
    return (yoke_parameter){0, YOKE_KIND_UNKNOWN};
}

static yoke_status read_parameter(reflection *found, size_t which, cl_kernel kernel, cl_uint index,
                                  yoke_failure *failure)
{
    yk_cpu_signature *signature = &found->signatures[which];
    const char *name = yk_cpu_source_name(found->kernels[which].name);
    char type[1024];
    cl_kernel_arg_address_qualifier space = 0;
    cl_int code = yk_cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                                            sizeof space, &space, NULL);
    if (code == CL_SUCCESS)
        code = yk_cl->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type,
                                         NULL);
    YK_TRY(yk_pocl_check(code, "describe a parameter", failure));

    if (signature->has_dynamic_shared)
        return yoke_failure_set(failure, YOKE_ERROR_COMPILE, 0,
                                "YOKE_DYNAMIC_SHARED must be the last parameter of \"%s\"", name);
    signature->has_dynamic_shared = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    if (signature->has_dynamic_shared)
        return YOKE_OK;
    if (index == YOKE_MAX_ARGUMENTS)
        return yoke_failure_set(failure, YOKE_ERROR_COMPILE, 0,
                                "\"%s\" has more than %d parameters", name, YOKE_MAX_ARGUMENTS);

    yoke_parameter parameter = space == CL_KERNEL_ARG_ADDRESS_PRIVATE
                                   ? known_type(type)
                                   : (yoke_parameter){sizeof(void *), YOKE_KIND_POINTER};
    signature->parameters[signature->count++] = parameter;
    if (parameter.kind == YOKE_KIND_UNKNOWN)
        fprintf(found->probes,
                "__kernel __attribute__((reqd_work_group_size(sizeof(%s) + 1, "
                "__builtin_classify_type(*(%s *)0) + 2, 1))) void " PROBE_NAME "(void) {}\n",
                type, type, which, index);
    return YOKE_OK;
}

static yoke_status read_kernel(reflection *found, size_t which, cl_program program,
                               yoke_failure *failure)
{
    cl_int code;
    cl_kernel kernel = yk_cl->clCreateKernel(program, found->kernels[which].name, &code);
    YK_TRY(yk_pocl_check(code, "find a kernel", failure));
    cl_uint count = 0;
    code = yk_cl->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    yoke_status status = yk_pocl_check(code, "count a kernel's parameters", failure);
    for (cl_uint i = 0; i < count && status == YOKE_OK; i++)
        status = read_parameter(found, which, kernel, i, failure);
    yk_cl->clReleaseKernel(kernel);
    return status;
}

static yoke_status read_kernels(reflection *found, cl_program program, yoke_failure *failure)
{
    size_t count = 0, size = 0;
    yk_cl->clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
    if (count == 0)
        return YOKE_OK;
    yk_cl->clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, 0, NULL, &size);
    found->names = calloc(size + 1, 1);
    found->kernels = calloc(count, sizeof *found->kernels);
    found->signatures = calloc(count, sizeof *found->signatures);
    found->probes = open_memstream(&found->probe_text, &found->probe_bytes);
    if (!found->names || !found->kernels || !found->signatures || !found->probes)
        return yk_cpu_no_host_memory(failure);
    cl_int code =
        yk_cl->clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, size, found->names, NULL);
    YK_TRY(yk_pocl_check(code, "list the kernels", failure));

    for (char *rest = found->names; rest && found->count < count; found->count++) {
        found->kernels[found->count].name = strsep(&rest, ";");
        YK_TRY(read_kernel(found, found->count, program, failure));
    }
    return fflush(found->probes) || ferror(found->probes) ? yk_cpu_no_host_memory(failure)
                                                          : YOKE_OK;
}

static yoke_status read_probe(cl_program probed, size_t which, unsigned index,
                              yoke_parameter *parameter, yoke_failure *failure)
{
    char name[64];
    snprintf(name, sizeof name, PROBE_NAME, which, index);
    cl_int code;
    cl_kernel probe = yk_cl->clCreateKernel(probed, name, &code);
    YK_TRY(yk_pocl_check(code, "find a probe", failure));
    size_t block[3] = {0};
    code = yk_cl->clGetKernelWorkGroupInfo(probe, yk_pocl.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                           sizeof block, block, NULL);
    yk_cl->clReleaseKernel(probe);

    /* The probe keeps both figures above zero. The classes are GCC's. */
    size_t class = block[1] - 2;
    parameter->size = (uint32_t)(block[0] - 1);
    parameter->kind = class >= 1 && class <= 4 ? YOKE_KIND_INTEGER
                      : class == 8             ? YOKE_KIND_FLOAT
                                               : YOKE_KIND_STRUCT;
    return yk_pocl_check(code, "read a probe", failure);
}

static yoke_status run_probes(reflection *found, const yoke_backend_source *source,
                              yoke_failure *failure)
{
    cl_program probed = NULL;
    yoke_status status = yk_cpu_program_build(source, found->probe_text, &probed, NULL, failure);
    if (status == YOKE_ERROR_COMPILE)
        return yoke_failure_set(failure, status, 0,
                                "each parameter's type needs a name, declared outside the kernel");
    for (size_t which = 0; which < found->count; which++) {
        yk_cpu_signature *signature = &found->signatures[which];
        for (unsigned i = 0; i < signature->count && status == YOKE_OK; i++)
            if (signature->parameters[i].kind == YOKE_KIND_UNKNOWN)
                status = read_probe(probed, which, i, &signature->parameters[i], failure);
    }
    if (probed)
        yk_cl->clReleaseProgram(probed);
    return status;
}

static yoke_status write_image(reflection *found, cl_program program,
                               const yoke_backend_source *source, yoke_backend_compiled *compiled,
                               yoke_failure *failure)
{
    YK_TRY(read_kernels(found, program, failure));
    if (found->probe_bytes)
        YK_TRY(run_probes(found, source, failure));
    for (size_t i = 0; i < found->count; i++)
        if (!(found->kernels[i].text = yk_cpu_signature_text(&found->signatures[i])))
            return yk_cpu_no_host_memory(failure);
    if (!yk_cpu_image_write(source, found->kernels, found->count, &compiled->image,
                            &compiled->bytes))
        return yk_cpu_no_host_memory(failure);
    return YOKE_OK;
}

static void release_reflection(reflection *found)
{
    if (found->probes)
        fclose(found->probes);
    for (size_t i = 0; i < found->count; i++)
        free((void *)found->kernels[i].text);
    free(found->probe_text);
    free(found->signatures);
    free(found->kernels);
    free(found->names);
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    if (source->language != YOKE_LANGUAGE_DIALECT || source->expression_count)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "the cpu backend compiles only the dialect, and no C++");
    yoke_status status = yk_pocl_start(failure);
    if (status != YOKE_OK)
        return status == YOKE_ERROR_NO_ACCELERATOR ? YOKE_ERROR_UNSUPPORTED : status;
    compiled->compiler_path = yk_pocl.path;

    cl_program program = NULL;
    YK_TRY(yk_cpu_program_build(source, NULL, &program, &compiled->log, failure));
    reflection found = {0};
    status = write_image(&found, program, source, compiled, failure);
    release_reflection(&found);
    yk_cl->clReleaseProgram(program);
    return status;
}

static bool owns_target(const char *target)
{
    return strcmp(target, YK_CPU_TARGET) == 0;
}

static yoke_status image_fit(const void *bytes, size_t size, const char *target, int *rank,
                             yoke_failure *failure)
{
    yk_cpu_image image;
    YK_TRY(yk_cpu_image_read(bytes, size, &image, failure));
    if (!owns_target(target))
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0, "the image is for the cpu");
    *rank = 1;
    return YOKE_OK;
}

static bool image_kernels(const void *bytes, size_t size,
                          void (*found)(void *context, const char *name), void *context)
{
    yk_cpu_image image;
    yoke_failure failure;
    if (yk_cpu_image_read(bytes, size, &image, &failure) != YOKE_OK)
        return false;
    for (yoke_header kernel; yk_cpu_pairs_next(&image.kernels, &kernel);)
        found(context, yk_cpu_source_name(kernel.name));
    return true;
}

const yoke_compiler_table yk_cpu_compiler = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = image_fit,
    .image_kernels = image_kernels,
    .variables = (const char *const[]){"POCL_EXTRA_BUILD_FLAGS", NULL},
};
