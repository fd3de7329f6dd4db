#include "backends/level_zero/workshop.h"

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

#include "backends/level_zero/driver.h"

static yoke_status system_failure(int error, const char *action, const char *path,
                                  yoke_failure *failure)
{
    yoke_status status = error == ENOMEM ? YOKE_ERROR_OUT_OF_MEMORY : YOKE_ERROR_DRIVER;
    return YK_ZE_REFUSE(status, "to compile to SPIR-V, yoke must %s %s: %s", action, path,
                        strerror(error));
}

bool yk_workshop_find_program(const char *name, char path[PATH_MAX])
{
    for (const char *folder = secure_getenv("PATH"); folder && *folder;) {
        char candidate[PATH_MAX];
        size_t length = strcspn(folder, ":");
        /* Never the working folder, which may be anyone's. */
        if (*folder == '/' &&
            snprintf(candidate, PATH_MAX, "%.*s/%s", (int)length, folder, name) < PATH_MAX &&
            !access(candidate, X_OK) && realpath(candidate, path))
            return true;
        folder += length + (folder[length] == ':');
    }
    return false;
}

yoke_status yk_workshop_open(yk_workshop *workshop, yoke_failure *failure)
{
    const char *parent = secure_getenv("TMPDIR");
    snprintf(workshop->path, PATH_MAX, "%s/yoke-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(workshop->path))
        return system_failure(errno, "create, under TMPDIR,", workshop->path, failure);
    workshop->folder = open(workshop->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (workshop->folder >= 0)
        return YOKE_OK;
    yoke_status status = system_failure(errno, "open", workshop->path, failure);
    rmdir(workshop->path);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void yk_workshop_close(yk_workshop *workshop)
{
    close(workshop->folder);
    nftw(workshop->path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

yoke_status yk_workshop_write(const yk_workshop *workshop, const char *name, const char *text,
                              yoke_failure *failure)
{
    int file = openat(workshop->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int error = file < 0 || dprintf(file, "%s", text) < 0 ? errno : 0;
    if (file >= 0 && close(file) && !error)
        error = errno;
    return error ? system_failure(error, "write in", workshop->path, failure) : YOKE_OK;
}

yoke_status yk_workshop_read(const yk_workshop *workshop, const char *name, char **content,
                             size_t *bytes, yoke_failure *failure)
{
    struct stat facts;
    *content = NULL;
    int file = openat(workshop->folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? YOKE_OK
                               : system_failure(errno, "read in", workshop->path, failure);
    char *text = fstat(file, &facts) ? NULL : calloc((size_t)facts.st_size + 1, 1);
    ssize_t got = text ? read(file, text, (size_t)facts.st_size) : -1;
    int error = errno;
    close(file);
    if (got < 0) {
        free(text);
        return system_failure(error, "read in", workshop->path, failure);
    }
    *content = text;
    *bytes = (size_t)got;
    return YOKE_OK;
}

static int spawn(const yk_workshop *workshop, const char *const *arguments, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_addfchdir_np(&actions, workshop->folder);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, YK_WORKSHOP_LOG,
                                                 O_WRONLY | O_CREAT | O_APPEND, 0600);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
        error = posix_spawn(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

yoke_status yk_workshop_run(const yk_workshop *workshop, const char *const *arguments,
                            yoke_failure *failure)
{
    pid_t child;
    int error = spawn(workshop, arguments, &child);
    if (error)
        return system_failure(error, "run", arguments[0], failure);
    /* A host that reaps all children takes the verdict away. The output then has to tell. */
    int verdict = 0;
    while (waitpid(child, &verdict, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(verdict))
        return YK_ZE_REFUSE(YOKE_ERROR_COMPILE, "%s was ended by signal %d", arguments[0],
                            WTERMSIG(verdict));
    return verdict ? YK_ZE_REFUSE(YOKE_ERROR_COMPILE, "%s failed", arguments[0]) : YOKE_OK;
}
