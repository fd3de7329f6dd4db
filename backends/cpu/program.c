/* OpenCL takes headers from memory only in clCompileProgram, and linking its result is never cached
 * and loses the log and the kernels' attributes. So the source goes through a private folder, whose
 * name PoCL's cache does not see: it hashes the preprocessed text. */
#include "program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "exit.h"

/* With carets on, clang prints "1 error generated" to stderr. PoCL has no option for them, but it
 * splits its own options at spaces and clang's at any blank, so the tab hands this one over. */
#define OPTIONS "-cl-std=CL1.2 -cl-kernel-arg-info -DYOKE_QUIET_\t-fno-caret-diagnostics"

/* PoCL's macros put this before each name of a built-in function, such as "dot" or "step". */
#define RENAMED "_cl_"

/* No header can have this name. */
#define MAIN_FILE "main-source"

typedef struct folder {
    char path[PATH_MAX];
    int descriptor;
} folder;

static bool write_file(const folder *in, const char *name, const char *text)
{
    int file = openat(in->descriptor, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool written = dprintf(file, "%s", text) >= 0;
    return close(file) == 0 && written;
}

static bool write_folder(folder *made, const yoke_backend_source *source)
{
    const char *parent = secure_getenv("TMPDIR");
    bool can_be_included = parent && *parent && !strpbrk(parent, "\"\r\n");
    snprintf(made->path, sizeof made->path, "%s/yoke-XXXXXX", can_be_included ? parent : "/tmp");
    made->descriptor = mkdtemp(made->path) ? open(made->path, O_DIRECTORY | O_CLOEXEC) : -1;

    bool written = made->descriptor >= 0 && write_file(made, MAIN_FILE, source->text);
    for (size_t i = 0; written && i < source->header_count; i++)
        written = write_file(made, source->headers[i].name, source->headers[i].text);
    return written;
}

static void remove_folder(const folder *made, const yoke_backend_source *source)
{
    if (made->descriptor < 0)
        return;
    unlinkat(made->descriptor, MAIN_FILE, 0);
    for (size_t i = 0; i < source->header_count; i++)
        unlinkat(made->descriptor, source->headers[i].name, 0);
    close(made->descriptor);
    rmdir(made->path);
}

static char *read_log(cl_program program)
{
    size_t size = 0;
    yk_cl->clGetProgramBuildInfo(program, yk_pocl.device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        yk_cl->clGetProgramBuildInfo(program, yk_pocl.device, CL_PROGRAM_BUILD_LOG, size, log,
                                     NULL);
    return log;
}

static yoke_status build_folder(const folder *sources, unsigned flags, const char *appendix,
                                cl_program *program, char **log, yoke_failure *failure)
{
    cl_int code;
    const char *parts[] = {"#include \"", sources->path, "/" MAIN_FILE "\"\n", appendix};
    cl_program built =
        yk_cl->clCreateProgramWithSource(yk_pocl.context, appendix ? 4 : 3, parts, NULL, &code);
    YK_TRY(yk_pocl_check(code, "take the source", failure));

    /* Line information is left out: with -g, PoCL prints complaints about its own debug data. */
    const char *options =
        flags & YOKE_COMPILE_FAST_MATH ? OPTIONS " -cl-unsafe-math-optimizations" : OPTIONS;
    code = yk_cl->clBuildProgram(built, 0, NULL, options, NULL, NULL);
    if (log)
        *log = read_log(built);
    if (code == CL_SUCCESS) {
        *program = built;
        return YOKE_OK;
    }

    yk_cl->clReleaseProgram(built);
    if (code != CL_BUILD_PROGRAM_FAILURE)
        return yk_pocl_check(code, "compile", failure);
    return yoke_failure_set(failure, YOKE_ERROR_COMPILE, code, "PoCL found errors");
}

yoke_status yk_cpu_program_build(const yoke_backend_source *source, const char *appendix,
                                 cl_program *program, char **log, yoke_failure *failure)
{
    YK_TRY(yk_cpu_may_use_llvm(failure));
    folder sources;
    yoke_status status =
        write_folder(&sources, source)
            ? build_folder(&sources, source->flags, appendix, program, log, failure)
            : yoke_failure_set(
                  failure, YOKE_ERROR_DRIVER, 0,
                  "cannot write the source to %s (%s); set TMPDIR to a writable folder",
                  sources.path, strerror(errno));
    remove_folder(&sources, source);
    return status;
}

const char *yk_cpu_source_name(const char *symbol)
{
    return strncmp(symbol, RENAMED, strlen(RENAMED)) == 0 ? symbol + strlen(RENAMED) : symbol;
}
