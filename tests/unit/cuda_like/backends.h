/* Calling the two backends' compiler tables directly. */
#ifndef TESTS_UNIT_CUDA_LIKE_BACKENDS_H
#define TESTS_UNIT_CUDA_LIKE_BACKENDS_H

#include <stdio.h>

#include <yoke/backend.h>

#include "support/check.h"

extern const yoke_backend yk_cuda_backend, yk_hip_backend;

static inline const yoke_compiler_table *compiler_for(const char *target)
{
    return (yk_cuda_backend.compiler->owns_target(target) ? &yk_cuda_backend : &yk_hip_backend)
        ->compiler;
}

static inline void assert_mentions(const char *text, const char *words)
{
    if (!strstr(text, words))
        fail_msg("\"%s\" lacks \"%s\"", text, words);
}

static inline yoke_backend_compiled compile_source(const yoke_backend_source *source)
{
    yoke_backend_compiled compiled = {0};
    yoke_failure failure;
    if (compiler_for(source->target)->compile(source, &compiled, &failure) != YOKE_OK)
        fail_msg("%s\n%s", failure.message, compiled.log ? compiled.log : "");
    free(compiled.log);
    compiled.log = NULL;
    return compiled;
}

static inline yoke_backend_compiled compile_cpp(const char *target, const char *text)
{
    return compile_source(
        &(yoke_backend_source){.target = target, .text = text, .language = YOKE_LANGUAGE_CPP});
}

/* The caller frees the image, which has a zero after it. */
static inline yoke_backend_compiled read_whole(const char *path)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    fseek(file, 0, SEEK_END);
    yoke_backend_compiled contents = {.bytes = (size_t)ftell(file)};
    rewind(file);
    contents.image = calloc(1, contents.bytes + 1);
    assert_int_equal(fread(contents.image, 1, contents.bytes, file), contents.bytes);
    fclose(file);
    return contents;
}

#endif
