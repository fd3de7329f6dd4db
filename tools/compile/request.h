/* The command line of `yoke compile`. */
#ifndef TOOLS_COMPILE_REQUEST_H
#define TOOLS_COMPILE_REQUEST_H

#include <stdlib.h>

#include <yoke/image_set.h>

#include "../commands.h"

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

typedef struct compile_request {
    const char *source, *output, *depfile;
    char *array_name; /* NULL unless the output is C */
    bool raw, wants_help;
    unsigned set_flags;
    yoke_compile_options options;
    word_list targets, defines, folders, expressions;
    char *source_folder;
} compile_request;

extern const char compile_help[];

/* Gives the exit status. The request is to be freed either way. */
int compile_request_read(int argc, char **argv, compile_request *request);
void compile_request_free(compile_request *request);

/* Prints a message, and returns `status`. */
__attribute__((format(printf, 2, 3))) int compile_complain(int status, const char *format, ...);

#endif
