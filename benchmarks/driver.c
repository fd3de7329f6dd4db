#include "driver.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel.h.h"
#include "measure.h"

/* Loaded on first use, so that a process which does not compile shows that by not having it. */
#define NVRTC(function) (__extension__(__typeof__(function) *) nvrtc_symbol(#function))

static void *nvrtc_symbol(const char *name)
{
    void *library = dlopen(NVRTC_PATH, RTLD_NOW), *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol)
        give_up(dlerror(), 1);
    return symbol;
}

void driver_start(void)
{
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
}

CUmodule driver_compile(const char *source)
{
    int major, minor;
    char *text, *architecture, log[1 << 16];
    MUST(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    MUST(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
    MUST(asprintf(&architecture, "-arch=sm_%d%d", major, minor) < 0);
    MUST(asprintf(&text, "%s\nextern \"C\" {\n%s\n}\n", kernel_h, source) < 0);

    nvrtcProgram program;
    size_t bytes;
    MUST(NVRTC(nvrtcCreateProgram)(&program, text, "peer.cu", 0, NULL, NULL));
    if (NVRTC(nvrtcCompileProgram)(program, 1, (const char *[]){architecture}) != NVRTC_SUCCESS &&
        !NVRTC(nvrtcGetProgramLogSize)(program, &bytes) && bytes < sizeof log &&
        !NVRTC(nvrtcGetProgramLog)(program, log))
        give_up(log, 1);
    MUST(NVRTC(nvrtcGetCUBINSize)(program, &bytes));
    char *cubin = malloc(bytes);
    MUST(NVRTC(nvrtcGetCUBIN)(program, cubin));
    CUmodule module;
    MUST(cuModuleLoadData(&module, cubin));
    NVRTC(nvrtcDestroyProgram)(&program);
    free(cubin);
    free(text);
    free(architecture);
    return module;
}

CUfunction driver_kernel(CUmodule module, const char *name)
{
    CUfunction function;
    MUST(cuModuleGetFunction(&function, module, name));
    return function;
}

CUstream driver_stream(void)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}
