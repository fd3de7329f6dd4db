/* OpenCL C to SPIR-V, by Intel's ocloc or else by clang and llvm-spirv. Both run as programs:
 * inside the host's process libocloc would print on failure and replace the handler of SIGSEGV. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/level_zero/driver.h"
#include "backends/level_zero/spirv.h"
#include "backends/level_zero/tables.h"
#include "backends/level_zero/workshop.h"

/* No header's name has a hyphen. */
#define SOURCE "yoke-source.cl"
#define BITCODE "yoke-image.bc"
#define IMAGE_STEM "yoke-image"
#define IMAGE "yoke-image.spv"

#define OLDEST_LLVM 14
#define NEWEST_LLVM 30

static struct {
    char ocloc[PATH_MAX], clang[PATH_MAX], translator[PATH_MAX];
    const char *chosen; /* ocloc, clang or NULL */
} programs;

/* The translator reads only the bitcode of its own release or an earlier one. */
static bool find_llvm(const char *suffix)
{
    char clang[32], translator[32];
    snprintf(clang, sizeof clang, "clang%s", suffix);
    snprintf(translator, sizeof translator, "llvm-spirv%s", suffix);
    return yk_workshop_find_program(translator, programs.translator) &&
           yk_workshop_find_program(clang, programs.clang);
}

static void find_programs(void)
{
    if (yk_workshop_find_program("ocloc", programs.ocloc))
        programs.chosen = programs.ocloc;
    for (int release = NEWEST_LLVM; !programs.chosen && release >= OLDEST_LLVM; release--) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "-%d", release);
        programs.chosen = find_llvm(suffix) ? programs.clang : NULL;
    }
    if (!programs.chosen && find_llvm(""))
        programs.chosen = programs.clang;
}

static const char *maths_option(unsigned flags)
{
    return flags & YOKE_COMPILE_FAST_MATH ? "-cl-fast-relaxed-math"
                                          : "-cl-fp32-correctly-rounded-divide-sqrt";
}

static yoke_status run_ocloc(const yk_workshop *workshop, unsigned flags, yoke_failure *failure)
{
    char options[128];
    snprintf(options, sizeof options, "-cl-std=CL2.0 -I . %s%s", maths_option(flags),
             flags & YOKE_COMPILE_LINE_INFO ? " -gline-tables-only" : "");
    /* The device only decides which extensions the source may use, and this one has doubles. */
    const char *const arguments[] = {programs.ocloc,
                                     "compile",
                                     "-spv_only",
                                     "-device",
                                     "pvc",
                                     "-file",
                                     SOURCE,
                                     "-options",
                                     options,
                                     "-output",
                                     IMAGE_STEM,
                                     "-output_no_suffix",
                                     NULL};
    return yk_workshop_run(workshop, arguments, failure);
}

static yoke_status run_clang(const yk_workshop *workshop, unsigned flags, yoke_failure *failure)
{
    /* Optimising is left to the driver: LLVM's passes make code that the translator refuses. */
    const char *lines = flags & YOKE_COMPILE_LINE_INFO ? "-gline-tables-only" : "-g0";
    const char *const compile[] = {programs.clang,
                                   "-c",
                                   "--target=spir64",
                                   "-cl-std=CL2.0",
                                   "-O2",
                                   "-Xclang",
                                   "-disable-llvm-passes",
                                   "-emit-llvm",
                                   "-I.",
                                   maths_option(flags),
                                   lines,
                                   SOURCE,
                                   "-o",
                                   BITCODE,
                                   NULL};
    const char *const translate[] = {
        programs.translator, "--spirv-max-version=1.3", BITCODE, "-o", IMAGE, NULL};
    YK_TRY(yk_workshop_run(workshop, compile, failure));
    return yk_workshop_run(workshop, translate, failure);
}

/* ocloc ends with its verdict and command line, and has no option that spares only those. */
static void trim_log(char *log)
{
    for (char *line = log; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, "Build failed", 12) == 0 || strncmp(line, "Build succeeded", 15) == 0)
            *line = '\0';
    }
}

/* Neither compiler links, so neither minds a function that is only declared. */
static yoke_status check_image(yoke_backend_compiled *compiled, yoke_failure *failure)
{
    yk_spirv spirv;
    if (!compiled->image)
        return YK_ZE_REFUSE(YOKE_ERROR_COMPILE, "%s failed", programs.chosen);
    YK_TRY(yk_spirv_read(compiled->image, compiled->bytes, &spirv, failure));
    yk_spirv_release(&spirv);
    if (!spirv.undefined)
        return YOKE_OK;
    free(compiled->log);
    if (asprintf(&compiled->log, "error: undefined function \"%s\"\n", spirv.undefined) < 0)
        compiled->log = NULL;
    return YK_ZE_REFUSE(YOKE_ERROR_COMPILE, "the source calls the undefined function \"%s\"",
                        spirv.undefined);
}

static yoke_status compile_in(const yk_workshop *workshop, const yoke_backend_source *source,
                              yoke_backend_compiled *compiled, yoke_failure *failure)
{
    YK_TRY(yk_workshop_write(workshop, SOURCE, source->text, failure));
    for (size_t i = 0; i < source->header_count; i++)
        YK_TRY(
            yk_workshop_write(workshop, source->headers[i].name, source->headers[i].text, failure));
    yoke_status status = programs.chosen == programs.ocloc
                             ? run_ocloc(workshop, source->flags, failure)
                             : run_clang(workshop, source->flags, failure);
    size_t log_bytes;
    YK_TRY(yk_workshop_read(workshop, YK_WORKSHOP_LOG, &compiled->log, &log_bytes, failure));
    trim_log(compiled->log);
    YK_TRY(status);

    char *image;
    YK_TRY(yk_workshop_read(workshop, IMAGE, &image, &compiled->bytes, failure));
    compiled->image = image;
    return check_image(compiled, failure);
}

static bool owns_target(const char *target)
{
    return strncmp(target, "spirv", 5) == 0;
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (strcmp(source->target, "spirv") != 0)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT,
                            "unknown target \"%s\": \"spirv\" serves every Intel GPU",
                            source->target);
    if (source->language != YOKE_LANGUAGE_DIALECT || source->expression_count)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED,
                            "only the dialect compiles to SPIR-V: it has no C++ and no templates");
    pthread_once(&once, find_programs);
    if (!programs.chosen)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED,
                            "compiling to SPIR-V needs ocloc (package intel-ocloc), or clang and "
                            "llvm-spirv of one release, in PATH");
    compiled->compiler_path = programs.chosen;

    yk_workshop workshop;
    YK_TRY(yk_workshop_open(&workshop, failure));
    yoke_status status = compile_in(&workshop, source, compiled, failure);
    yk_workshop_close(&workshop);
    return status;
}

static yoke_status image_fit(const void *image, size_t bytes, const char *target, int *rank,
                             yoke_failure *failure)
{
    yk_spirv spirv;
    yoke_status status = yk_spirv_read(image, bytes, &spirv, failure);
    yk_spirv_release(&spirv);
    /* This slot has no answer for want of memory, and loading reads the image again. */
    if (status != YOKE_ERROR_OUT_OF_MEMORY)
        YK_TRY(status);
    if (strcmp(target, "spirv") != 0)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED, "SPIR-V, for the target spirv");
    *rank = 1;
    return YOKE_OK;
}

static bool image_kernels(const void *image, size_t bytes,
                          void (*found)(void *context, const char *name), void *context)
{
    yk_spirv spirv;
    yoke_failure ignored;
    if (yk_spirv_read(image, bytes, &spirv, &ignored))
        return false;
    yk_spirv_each_kernel(&spirv, found, context);
    yk_spirv_release(&spirv);
    return true;
}

const yoke_compiler_table yk_ze_compiler_table = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = image_fit,
    .image_kernels = image_kernels,
    .variables = (const char *const[]){"PATH", NULL},
};
