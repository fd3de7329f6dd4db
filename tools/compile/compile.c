/* `yoke compile`. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

/* Reads one byte past the limit, for the library to refuse. */
static int read_source(const char *path, char text[YOKE_MAX_SOURCE_BYTES + 2])
{
    FILE *file = fopen(path, "r");
    size_t length = file ? fread(text, 1, YOKE_MAX_SOURCE_BYTES + 1, file) : 0;
    bool failed = !file || ferror(file);
    int reason = errno;
    if (file)
        fclose(file);
    if (failed)
        return compile_complain(EXIT_FAILURE, "cannot read %s: %s", path, strerror(reason));
    text[length] = 0;
    if (strlen(text) != length)
        return compile_complain(EXIT_FAILURE, "%s is UTF-16, or no text at all; save it as UTF-8",
                                path);
    if (!length)
        return compile_complain(EXIT_FAILURE, "%s is empty", path);
    return EXIT_SUCCESS;
}

static int compile_text(const compile_request *request, const char *text)
{
    yoke_image_set *set;
    if (yoke_image_set_build(text, &request->options, request->targets.words,
                             request->targets.count, request->set_flags, &set) != YOKE_OK)
        return compile_complain(EXIT_FAILURE, "%s", yoke_last_error()->message);
    fputs(yoke_image_set_warnings(set), stderr);
    int status = compile_write_outputs(request, set);
    yoke_image_set_destroy(set);
    return status;
}

static int compile_file(const compile_request *request)
{
    char *text = malloc(YOKE_MAX_SOURCE_BYTES + 2);
    if (!text)
        return compile_complain(EXIT_FAILURE, "out of memory");
    int status = read_source(request->source, text);
    if (status == EXIT_SUCCESS)
        status = compile_text(request, text);
    free(text);
    return status;
}

int command_compile(int argc, char **argv)
{
    compile_request request;
    int status = compile_request_read(argc, argv, &request);
    if (status == EXIT_SUCCESS && request.wants_help)
        fputs(compile_help, stdout);
    else if (status == EXIT_SUCCESS)
        status = compile_file(&request);
    compile_request_free(&request);
    return status;
}
