/* A private temporary folder in which other programs run, with no shell and no terminal. */
#ifndef YK_LEVEL_ZERO_WORKSHOP_H
#define YK_LEVEL_ZERO_WORKSHOP_H

#include <limits.h>

#include <yoke/backend.h>

/* Takes all that the programs print. */
#define YK_WORKSHOP_LOG "yoke-log"

typedef struct yk_workshop {
    char path[PATH_MAX];
    int folder;
} yk_workshop;

/* The real path of a program in PATH, or false. A set-uid program finds none. */
bool yk_workshop_find_program(const char *name, char path[PATH_MAX]);

yoke_status yk_workshop_open(yk_workshop *workshop, yoke_failure *failure);
/* Removes the folder and all in it. */
void yk_workshop_close(yk_workshop *workshop);

yoke_status yk_workshop_write(const yk_workshop *workshop, const char *name, const char *text,
                              yoke_failure *failure);
/* The file and a zero byte, for the caller to free; NULL if there is no such file. */
yoke_status yk_workshop_read(const yk_workshop *workshop, const char *name, char **content,
                             size_t *bytes, yoke_failure *failure);

/* `arguments` starts with the program's path and ends in NULL. COMPILE if it ends in failure. */
yoke_status yk_workshop_run(const yk_workshop *workshop, const char *const *arguments,
                            yoke_failure *failure);

#endif
