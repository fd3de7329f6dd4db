/* hipRTC. */
#include "backends/cuda_like/kernel_names.h"
#include "backends/hip/comgr.h"
#include "backends/hip/driver.h"
#include "backends/hip/image.h"

static struct {
    YK_HIPRTC_FUNCTIONS(GPU_DECLARE_FUNCTION)
} rtc;

#include "backends/cuda_like/slots/compiling.h"

#define LIST(result, field, symbol, parameters) {#symbol, &rtc.field, 0},
static const yk_symbol symbols[] = {YK_HIPRTC_FUNCTIONS(LIST){0}};

static yoke_status open_compiler(yk_library *library, yoke_failure *failure)
{
    static const char *const names[] = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so", NULL};
    YK_TRY(yk_toolkit_open(&gpu_toolkit, yk_hip_path, names, library, failure));
    YK_TRY(yk_symbols_load(library, symbols, failure));
    return yk_comgr_load(library->path, failure);
}

static bool owns_target(const char *target)
{
    return strncmp(target, "gfx", 3) == 0;
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    YK_TRY(load_compiler("compiling for AMD GPUs needs hipRTC and comgr from ROCm 6.2 or later: "
                         "install the package hip-runtime-amd, or set ROCM_PATH",
                         failure));
    /* hipRTC ends the process on a target that it does not know, and on a generic one. */
    if (!yk_hip_capability(source->target) || !yk_comgr_knows_target(source->target))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "unknown target \"%s\": %s takes names such as gfx942, gfx1100 "
                                "and gfx90a:xnack-",
                                source->target, compiler.library.path);
    option_list options = {0};
    add_option(&options, "--offload-arch=%s", source->target);
    add_option(&options, "-DYOKE_TARGET_CAPABILITY=%u", yk_hip_capability(source->target));
    if (source->flags & YOKE_COMPILE_FAST_MATH)
        add_option(&options, "-ffast-math");
    if (source->flags & YOKE_COMPILE_LINE_INFO)
        add_option(&options, "-gline-tables-only");
    return compile_with(source, &options, NULL, compiled, failure);
}

static yoke_status image_fit(const void *image, size_t bytes, const char *target, int *rank,
                             yoke_failure *failure)
{
    yk_text chosen;
    return yk_hip_image_choose((yk_text){image, bytes}, target, &chosen, rank, failure);
}

static bool image_kernels(const void *image, size_t bytes,
                          void (*found)(void *context, const char *name), void *context)
{
    return yk_kernel_names(yk_hip_image_symbols, (yk_text){image, bytes}, found, context);
}

const yoke_compiler_table yk_hip_compiler = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = image_fit,
    .image_kernels = image_kernels,
    .variables = (const char *const[]){"ROCM_PATH", "HIP_PATH", "HIPRTC_COMPILE_OPTIONS_APPEND",
                                       "HIPRTC_LINK_OPTIONS_APPEND", NULL},
};
