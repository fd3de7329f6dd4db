/* libhiprtc, over NVRTC. */
#include <dlfcn.h>
#include <pthread.h>

#pragma GCC visibility push(default)
#include <hip/hiprtc.h>
#pragma GCC visibility pop
#include <nvrtc.h>

#include "code_object.h"
#include "forwarder.h"

#define DECLARE(result, field, symbol, parameters) __typeof__(symbol) *(field);
static struct {
    YK_NVRTC_FUNCTIONS(DECLARE)
} nvrtc;

struct _hiprtcProgram {
    nvrtcProgram inner;
    buffer code;
};

/* The dialect's header takes its CUDA branch, and the user's code must still see an AMD target,
 * with the one built-in function that the tests use. */
static const char disguise[] = "\n#ifdef __CUDACC_RTC__\n"
                               "#undef YOKE_TARGET_VENDOR_\n"
                               "#define YOKE_TARGET_VENDOR_ YOKE_VENDOR_AMD_NUMBER_()\n"
                               "#undef YOKE_TARGET_CAPABILITY\n"
                               "#define YOKE_TARGET_CAPABILITY YOKE_CAPABILITY(11, 0, 0)\n"
                               "#define __builtin_amdgcn_readfirstlane(x) "
                               "__shfl_sync(__activemask(), x, __ffs(__activemask()) - 1)\n"
                               "#endif\n";

static void load(void)
{
    void *library = dlopen("libnvrtc.so.13", RTLD_NOW | RTLD_LOCAL);
#define LOOK_UP(result, field, symbol, parameters)                                                 \
    nvrtc.field = __extension__(__typeof__(symbol) *)(library ? dlsym(library, #symbol) : NULL);
    YK_NVRTC_FUNCTIONS(LOOK_UP)
}

const char *hiprtcGetErrorString(hiprtcResult result)
{
    return nvrtc.error_string ? nvrtc.error_string((nvrtcResult)result)
                              : "the forwarder finds no libnvrtc.so.13";
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *text, const char *name,
                                 int count, const char **headers, const char **names)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!nvrtc.create)
        return HIPRTC_ERROR_INTERNAL_ERROR;
    char **texts = checked(calloc((size_t)count + 1, sizeof *texts));
    for (int i = 0; i < count; i++) {
        const char *suffix = strstr(headers[i], "#define YOKE_KERNEL_H") ? disguise : "";
        texts[i] = checked(malloc(strlen(headers[i]) + strlen(suffix) + 1));
        stpcpy(stpcpy(texts[i], headers[i]), suffix);
    }
    *program = checked(calloc(1, sizeof **program));
    nvrtcResult result = nvrtc.create(&(*program)->inner, text, name, count,
                                      count ? (const char *const *)texts : NULL, names);
    for (int i = 0; i < count; i++)
        free(texts[i]);
    free(texts);
    if (result != NVRTC_SUCCESS)
        free(*program);
    return (hiprtcResult)result;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program)
{
    nvrtcResult result = nvrtc.destroy(&(*program)->inner);
    free((*program)->code.bytes);
    free(*program);
    return (hiprtcResult)result;
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char *expression)
{
    return (hiprtcResult)nvrtc.add_expression(program->inner, expression);
}

static buffer fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                    nvrtcResult (*read)(nvrtcProgram, char *))
{
    buffer contents = {0};
    measure(program, &contents.size);
    contents.bytes = checked(calloc(1, contents.size + 1));
    read(program, contents.bytes);
    return contents;
}

/* NULL for an option that NVRTC must not see. */
static const char *translate(const char *option)
{
    if (strstr(option, "--offload-arch=") || strstr(option, "-DYOKE_TARGET_CAPABILITY="))
        return NULL;
    return strcmp(option, "-ffast-math") == 0          ? "--use_fast_math"
           : strcmp(option, "-gline-tables-only") == 0 ? "--generate-line-info"
                                                       : option;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options)
{
    if (!cuda_start())
        return HIPRTC_ERROR_INTERNAL_ERROR;
    char architecture[48];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d%d",
             cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             cuda_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    const char **translated = checked(calloc((size_t)count + 1, sizeof *translated));
    int kept = 0;
    translated[kept++] = architecture;
    for (int i = 0; i < count; i++)
        if (translate(options[i]))
            translated[kept++] = translate(options[i]);
    nvrtcResult result = nvrtc.compile(program->inner, kept, translated);
    free(translated);
    if (result == NVRTC_SUCCESS) {
        buffer cubin = fetch(program->inner, nvrtc.binary_size, nvrtc.binary_bytes);
        buffer ptx = fetch(program->inner, nvrtc.ptx_size, nvrtc.ptx);
        program->code = wrap_cubin(cubin, ptx.bytes);
        free(cubin.bytes);
        free(ptx.bytes);
    }
    return (hiprtcResult)result;
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char *expression, const char **name)
{
    return (hiprtcResult)nvrtc.lowered_name(program->inner, expression, name);
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t *bytes)
{
    return (hiprtcResult)nvrtc.log_size(program->inner, bytes);
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char *log)
{
    return (hiprtcResult)nvrtc.log(program->inner, log);
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t *bytes)
{
    *bytes = program->code.size;
    return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char *code)
{
    memcpy(code, program->code.bytes, program->code.size);
    return HIPRTC_SUCCESS;
}
