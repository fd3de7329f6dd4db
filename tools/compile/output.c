#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void writer(FILE *file, const compile_request *request, const yoke_image_set *set);

/* The source, then its headers; NULL past the last. */
static const char *input_at(const compile_request *request, const yoke_image_set *set, size_t index)
{
    return index ? yoke_image_set_file(set, index - 1) : request->source;
}

/* Of the user's text only the name goes in, and that is an identifier. */
static void write_array(FILE *file, const char *name, const unsigned char *data, size_t bytes)
{
    fprintf(file,
            "/* Written by `yoke compile`, for yoke_module_load. */\n"
            "#include <stddef.h>\n\n"
            "extern const unsigned char %s[];\n"
            "extern const size_t %s_bytes;\n\n"
            "const size_t %s_bytes = %zu;\n"
            "__attribute__((aligned(16))) const unsigned char %s[] = {",
            name, name, name, bytes, name);
    for (size_t i = 0; i < bytes; i++)
        fprintf(file, "%s%d,", i % 24 ? "" : "\n", data[i]);
    fputs("\n0};\n", file);
}

static void write_images(FILE *file, const compile_request *request, const yoke_image_set *set)
{
    const void *data;
    size_t bytes;
    if (request->raw)
        yoke_image_set_image(set, 0, &data, &bytes);
    else
        yoke_image_set_bytes(set, &data, &bytes);
    if (request->array_name)
        write_array(file, request->array_name, data, bytes);
    else
        fwrite(data, 1, bytes, file);
}

static void write_path(FILE *file, const char *before, const char *path, const char *after)
{
    fputs(before, file);
    for (; *path; path++) {
        if (strchr(" #:$", *path))
            fputc(*path == '$' ? '$' : '\\', file);
        fputc(*path, file);
    }
    fputs(after, file);
}

static void write_depfile(FILE *file, const compile_request *request, const yoke_image_set *set)
{
    const char *path;
    write_path(file, "", request->output, ":");
    for (size_t i = 0; (path = input_at(request, set, i)); i++)
        write_path(file, " \\\n  ", path, "");
    fputc('\n', file);
    /* Without a rule of its own, a header that is later deleted stops Make. */
    for (size_t i = 1; (path = input_at(request, set, i)); i++)
        write_path(file, "", path, ":\n");
}

/* Make would read these as syntax, and has no escape for them that Ninja shares. */
static int check_depfile_path(const char *path)
{
    for (const char *at = path; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr(";|=\\", *at))
            return compile_complain(
                EXIT_FAILURE,
                "a depfile cannot hold the path \"%s\": rename it to be without "
                "; | = \\ and control characters",
                path);
    return EXIT_SUCCESS;
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int check_paths(const compile_request *request, const yoke_image_set *set)
{
    const char *path, *depfile = request->depfile;
    for (size_t i = 0; (path = input_at(request, set, i)); i++) {
        if (is_same_file(path, request->output) || (depfile && is_same_file(path, depfile)))
            return compile_complain(EXIT_FAILURE, "will not write over %s, which is an input",
                                    path);
        if (depfile && check_depfile_path(path) != EXIT_SUCCESS)
            return EXIT_FAILURE;
    }
    if (depfile && strcmp(depfile, request->output) == 0)
        return compile_complain(EXIT_USAGE, "--depfile and --output name the same file");
    return depfile ? check_depfile_path(request->output) : EXIT_SUCCESS;
}

static bool fill(FILE *file, writer *contents, const compile_request *request,
                 const yoke_image_set *set)
{
    if (!file)
        return false;
    contents(file, request, set);
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

static bool replace(const char *path, writer *contents, const compile_request *request,
                    const yoke_image_set *set)
{
    /* Renaming would put a file in the place of a pipe, a device or a link. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fill(fopen(path, "w"), contents, request, set);
    char resolved[PATH_MAX], draft[PATH_MAX + 32];
    if (realpath(path, resolved))
        path = resolved;

    snprintf(draft, sizeof draft, "%s.%lx.part", path, (unsigned long)getpid());
    unlink(draft);
    if (fill(fopen(draft, "wx"), contents, request, set) && rename(draft, path) == 0)
        return true;
    int reason = errno;
    unlink(draft);
    errno = reason;
    return false;
}

int compile_write_outputs(const compile_request *request, const yoke_image_set *set)
{
    int status = check_paths(request, set);
    if (status != EXIT_SUCCESS)
        return status;
    /* The depfile goes first: a build tool takes a new output to mean that all is done. */
    const char *failed = NULL;
    if (request->depfile && !replace(request->depfile, write_depfile, request, set))
        failed = request->depfile;
    else if (!replace(request->output, write_images, request, set))
        failed = request->output;
    return failed ? compile_complain(EXIT_FAILURE, "cannot write %s: %s", failed, strerror(errno))
                  : EXIT_SUCCESS;
}
