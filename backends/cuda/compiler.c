/* NVRTC. It makes cubins, because a driver older than it cannot load its PTX. */
#include "backends/cuda/driver.h"
#include "backends/cuda/early_start.h"
#include "backends/cuda/image.h"
#include "backends/cuda_like/kernel_names.h"

static struct {
    YK_NVRTC_FUNCTIONS(GPU_DECLARE_FUNCTION)
} rtc;

#include "backends/cuda_like/slots/compiling.h"

#define LIST(result, field, symbol, parameters) {#symbol, &rtc.field, 0},
static const yk_symbol symbols[] = {YK_NVRTC_FUNCTIONS(LIST){0}};

static yoke_status open_compiler(yk_library *library, yoke_failure *failure)
{
    static const char *const newest[] = {"libnvrtc.so.13", "libnvrtc.so.12", NULL};
    static const char *const *const only_12 = newest + 1;
    /* A driver for CUDA 12 cannot load what NVRTC 13 makes. */
    int driver_version = yk_cuda_version;
    bool is_old = driver_version && driver_version < 13000;
    if (!is_old || yk_toolkit_open(&gpu_toolkit, NULL, only_12, library, failure) != YOKE_OK)
        YK_TRY(yk_toolkit_open(&gpu_toolkit, NULL, newest, library, failure));
    YK_TRY(yk_symbols_load(library, symbols, failure));

    /* NVRTC opens this by its bare name, which fails outside the loader's path unless it is mapped.
     * If it is nowhere, the log says so. */
    int major = 0, minor = 0;
    char builtins[64];
    yk_library mapped;
    rtc.version(&major, &minor);
    snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
    yk_toolkit_open(&gpu_toolkit, library->path, (const char *[]){builtins, NULL}, &mapped,
                    failure);
    return YOKE_OK;
}

static bool owns_target(const char *target)
{
    return strncmp(target, "sm_", 3) == 0;
}

static yoke_status check_target(const char *target, yoke_failure *failure)
{
    int known[64], count = 0;
    YK_TRY(check_rtc(rtc.architecture_count(&count), failure));
    if (count < 1 || (size_t)count > YK_COUNT(known))
        return YOKE_OK; /* NVRTC refuses what it does not know, in fewer words */
    YK_TRY(check_rtc(rtc.architectures(known), failure));
    yk_cuda_architecture asked;
    /* The suffix a came with sm_90, and f with sm_100. */
    if (yk_cuda_architecture_parse(yk_text_of(target), &asked) &&
        (!asked.suffix || asked.number >= (asked.suffix == 'a' ? 90U : 100U)))
        for (int i = 0; i < count; i++)
            if ((unsigned)known[i] == asked.number)
                return YOKE_OK;
    return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                            "unknown target \"%s\": %s compiles for sm_%d to sm_%d", target,
                            compiler.library.path, known[0], known[count - 1]);
}

static yoke_status note_early_starts(rtc_program program, yoke_backend_compiled *compiled,
                                     yoke_failure *failure)
{
    char *ptx = NULL;
    size_t bytes = 0;
    yoke_status status = fetch(program, rtc.ptx_size, rtc.ptx, &ptx, &bytes, failure);
    if (status == YOKE_OK && !yk_early_start_note((yk_text){ptx, bytes}, compiled))
        status = GPU_NO_HOST_MEMORY();
    free(ptx);
    return status;
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    YK_TRY(load_compiler("compiling for NVIDIA GPUs needs NVRTC 12 or 13: install the package "
                         "cuda-nvrtc (libnvrtc12 on Debian and Ubuntu), or set CUDA_HOME",
                         failure));
    YK_TRY(check_target(source->target, failure));

    yoke_backend_source prepared = *source;
    char *with_prologues = NULL;
    if (yk_early_start_suits(source)) {
        prepared.text = with_prologues = yk_early_start_insert(source->text);
        if (!with_prologues)
            return GPU_NO_HOST_MEMORY();
    }
    option_list options = {0};
    add_option(&options, "--gpu-architecture=%s", source->target);
    /* yoke has a cache, and NVRTC's own would start the driver. */
    int major = 0, minor = 0;
    rtc.version(&major, &minor);
    if (major * 100 + minor >= 1209)
        add_option(&options, "--no-cache");
    if (source->flags & YOKE_COMPILE_FAST_MATH)
        add_option(&options, "--use_fast_math");
    if (source->flags & YOKE_COMPILE_LINE_INFO)
        add_option(&options, "--generate-line-info");
    yoke_status status = compile_with(&prepared, &options,
                                      with_prologues ? note_early_starts : NULL, compiled, failure);
    free(with_prologues);
    return status;
}

static bool image_kernels(const void *image, size_t bytes,
                          void (*found)(void *context, const char *name), void *context)
{
    return yk_kernel_names(yk_cuda_image_symbols, (yk_text){image, bytes}, found, context);
}

const yoke_compiler_table yk_cuda_compiler = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = yk_cuda_image_fit,
    .image_kernels = image_kernels,
    .variables = (const char *const[]){"CUDA_HOME", "CUDA_PATH", NULL},
};
