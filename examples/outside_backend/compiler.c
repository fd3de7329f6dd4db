/* Preprocesses the source, adds an exported description of each kernel, and compiles that. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "prelude.h"

#define COMPILER "/usr/bin/c++"

/* Ends an image, so that a truncated one, or any other library, never reaches the loader. */
static const char trailer[] = "yoke serial image 1";

typedef struct workshop {
    char path[256];
    int folder;
} workshop;

static bool append(const workshop *shop, const char *name, const char *text)
{
    int file = openat(shop->folder, name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    bool written = write(file, text, strlen(text)) == (ssize_t)strlen(text);
    return close(file) == 0 && written;
}

/* The file's bytes and then a zero, or NULL. */
static char *read_whole(const workshop *shop, const char *name, size_t *bytes)
{
    struct stat about;
    int file = openat(shop->folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    *bytes = fstat(file, &about) == 0 ? (size_t)about.st_size : 0;
    char *text = calloc(*bytes + 1, 1);
    if (text && read(file, text, *bytes) != (ssize_t)*bytes) {
        free(text);
        text = NULL;
    }
    close(file);
    return text;
}

static yoke_status run_compiler(const workshop *shop, char *const *command,
                                yoke_backend_compiled *compiled, yoke_failure *failure)
{
    pid_t child;
    int status = 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, shop->path);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
    int error = posix_spawn(&child, COMPILER, &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, error,
                                "cannot run " COMPILER " (%s): install g++", strerror(error));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return YOKE_OK;
    compiled->log = read_whole(shop, "log", &(size_t){0});
    return yoke_failure_set(failure, YOKE_ERROR_COMPILE, status, COMPILER " failed");
}

static bool write_source(const workshop *shop, const yoke_backend_source *source)
{
    for (size_t i = 0; i < source->header_count; i++)
        if (!append(shop, source->headers[i].name, source->headers[i].text))
            return false;
    return append(shop, "kernels.cpp", prelude) && append(shop, "kernels.cpp", source->text);
}

/* A kernel's name is the last word before the first parenthesis after its mark. */
static bool describe_kernels(const workshop *shop)
{
    char *text = read_whole(shop, "kernels.ii", &(size_t){0}), *at = text, *line;
    bool written = text;
    while (written && (at = strstr(at, KERNEL_MARK)) &&
           (at = strchr(at + strlen(KERNEL_MARK), '('))) {
        char *end = at;
        while (isspace((unsigned char)end[-1]))
            end--;
        char *name = end;
        while (isalnum((unsigned char)name[-1]) || name[-1] == '_')
            name--;
        *end = 0;
        at++;
        if (asprintf(&line, "serial_kernel " SERIAL_SYMBOL "%s = serial_describe<%s>(%s);\n", name,
                     name, name) < 0)
            line = NULL;
        written = line && append(shop, "kernels.ii", line);
        free(line);
    }
    free(text);
    return written;
}

static yoke_status refuse_files(const workshop *shop, yoke_failure *failure)
{
    return yoke_failure_set(failure, YOKE_ERROR_DRIVER, errno, "cannot work in %s: %s", shop->path,
                            strerror(errno));
}

static yoke_status compile_in(const workshop *shop, const yoke_backend_source *source,
                              yoke_backend_compiled *compiled, yoke_failure *failure)
{
    char *preprocess[] = {COMPILER, "-std=c++17", "-E", "kernels.cpp", "-okernels.ii", NULL};
    char *build[] = {COMPILER,     "-std=c++17", "-O2", "-fno-strict-aliasing", "-fPIC", "-shared",
                     "kernels.ii", "-oimage",    NULL};
    if (!write_source(shop, source))
        return refuse_files(shop, failure);
    yoke_status status = run_compiler(shop, preprocess, compiled, failure);
    if (status != YOKE_OK)
        return status;
    if (!describe_kernels(shop))
        return refuse_files(shop, failure);
    if ((status = run_compiler(shop, build, compiled, failure)) != YOKE_OK)
        return status;
    if (append(shop, "image", trailer))
        compiled->image = read_whole(shop, "image", &compiled->bytes);
    return compiled->image ? YOKE_OK : refuse_files(shop, failure);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    return remove(path);
}

static yoke_status compile(const yoke_backend_source *source, yoke_backend_compiled *compiled,
                           yoke_failure *failure)
{
    if (source->language != YOKE_LANGUAGE_DIALECT || source->expression_count)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0, "it takes no CUDA or HIP C++");
    compiled->compiler_path = COMPILER;

    workshop shop;
    const char *temporary = secure_getenv("TMPDIR");
    snprintf(shop.path, sizeof shop.path, "%s/serial-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(shop.path))
        return refuse_files(&shop, failure);
    shop.folder = open(shop.path, O_DIRECTORY | O_CLOEXEC);
    yoke_status status = compile_in(&shop, source, compiled, failure);
    close(shop.folder);
    nftw(shop.path, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return status;
}

static bool owns_target(const char *target)
{
    return strcmp(target, "serial") == 0;
}

static yoke_status image_fit(const void *image, size_t bytes, const char *target, int *rank,
                             yoke_failure *failure)
{
    size_t length = strlen(trailer);
    if (bytes < length || memcmp((const char *)image + bytes - length, trailer, length) != 0)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "it is no serial image");
    *rank = 1;
    return YOKE_OK;
}

const yoke_compiler_table serial_compiler = {
    .owns_target = owns_target,
    .compile = compile,
    .image_fit = image_fit,
};
