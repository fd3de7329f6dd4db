/* Stands in front of NVRTC or hipRTC, whose other functions dlsym finds behind it. It changes
 * nothing, but keeps each dialect source on disk under its image's hash, for the face to run. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hiprtc.h>
#define RTC(name) hiprtc##name
#define GET_IMAGE hiprtcGetCode
typedef const char **texts;
#else
#include <nvrtc.h>
#define RTC(name) nvrtc##name
#define GET_IMAGE nvrtcGetCUBIN
typedef const char *const *texts;
#endif

#include "drivers/cuda_like/image.h"
#include "drivers/gpu/gpu.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)
#define REAL(name) (__extension__(__typeof__(name) *) dlsym(RTLD_NEXT, QUOTE(name)))

/* Of the program that this thread made last: each goes from creation to destruction on one. */
static _Thread_local struct file {
    char *name, *text;
} * files;
static _Thread_local int file_count;

static void keep_file(const char *name, const char *text)
{
    files = sim_grow(files, (file_count + 1) * sizeof *files);
    files[file_count++] =
        (struct file){sim_duplicate(name, strlen(name)), sim_duplicate(text, strlen(text))};
}

static void forget_files(void)
{
    for (; file_count > 0; file_count--) {
        free(files[file_count - 1].name);
        free(files[file_count - 1].text);
    }
    free(files);
    files = NULL;
}

static bool is_dialect(void)
{
    bool has_header = false;
    for (int i = 0; i < file_count; i++) {
        bool is_header = strstr(files[i].text, "#define YOKE_KERNEL_H");
        if (!is_header && strstr(files[i].text, "__global__"))
            return false;
        has_header |= is_header;
    }
    return has_header;
}

static char *path_in(const char *folder, const char *name)
{
    char *path;
    SIM_REQUIRE(asprintf(&path, "%s/%s", folder, name) > 0, "no memory");
    return path;
}

/* The folder appears whole, since other processes may be compiling the same. */
static void store_files(const char *folder)
{
    char *draft = path_in(SOURCES_FOLDER, "draft-XXXXXX");
    mkdir(SOURCES_FOLDER, 0777);
    SIM_REQUIRE(mkdtemp(draft), "cannot make %s", draft);
    for (int i = 0; i < file_count; i++) {
        char *path = path_in(draft, files[i].name);
        FILE *file = fopen(path, "w");
        SIM_REQUIRE(file && fputs(files[i].text, file) >= 0 && fclose(file) == 0, "cannot write %s",
                    path);
        free(path);
    }
    SIM_REQUIRE(rename(draft, folder) == 0 || access(folder, F_OK) == 0, "cannot make %s", folder);
    free(draft);
}

RTC(Result)
RTC(CreateProgram)
(RTC(Program) * program, const char *text, const char *name, int header_count, texts headers,
 texts header_names)
{
    forget_files();
    keep_file(SOURCE_FILE, text);
    for (int i = 0; i < header_count; i++)
        keep_file(header_names[i], headers[i]);
    return REAL(RTC(CreateProgram))(program, text, name, header_count, headers, header_names);
}

RTC(Result) GET_IMAGE(RTC(Program) program, char *image)
{
    RTC(Result) code = REAL(GET_IMAGE)(program, image);
    if (code == 0 && is_dialect()) {
        char *folder = elf_source_folder(image);
        if (access(folder, F_OK) != 0)
            store_files(folder);
        free(folder);
    }
    return code;
}

RTC(Result) RTC(DestroyProgram)(RTC(Program) * program)
{
    forget_files();
    return REAL(RTC(DestroyProgram))(program);
}
