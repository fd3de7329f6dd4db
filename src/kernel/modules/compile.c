#include "kernel/modules/compile.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "kernel.h.h"
#include "kernel/modules/options.h"

const char *yk_dialect_text(void)
{
    return kernel_h;
}

bool yk_find_source(const yk_buffer *set, yk_record *source)
{
    for (*source = (yk_record){0}; yk_records_next(set, source);)
        if (source->kind == YK_RECORD_DIALECT || source->kind == YK_RECORD_CPP)
            return true;
    return false;
}

typedef struct job {
    const char *file_name;
    yoke_backend_source source;
    yoke_backend_compiled compiled;
    yk_buffer dialect, headers, folders, expressions; /* what `source` points to */
} job;

static void job_free(job *work)
{
    for (size_t i = 0; work->compiled.symbols && i < work->source.expression_count; i++)
        free(work->compiled.symbols[i]);
    free(work->compiled.symbols);
    free(work->compiled.image);
    free(work->compiled.log);
    yk_buffer_free(&work->dialect);
    yk_buffer_free(&work->headers);
    yk_buffer_free(&work->folders);
    yk_buffer_free(&work->expressions);
}

/* A stored set is input like any other, and backends may make files of these names. */
static bool is_flat_name(const char *name)
{
    return strncmp(name, "yoke_", 5) == 0 && !name[5 + strspn(name + 5, "0123456789.h")];
}

static yoke_status gather_lists(job *work, const yk_buffer *set)
{
    /* Stored source has no copy of kernel.h, so that it gets the one made for this library. */
    yk_buffer_print(&work->dialect, "#line 1 \"yoke/kernel.h\"\n%s", kernel_h);
    yoke_header header = {YK_DIALECT_HEADER, work->dialect.start};
    yk_buffer_add(&work->headers, &header, sizeof header);
    for (yk_record record = {0}; yk_records_next(set, &record);) {
        header = (yoke_header){record.name, record.data};
        if (record.kind == YK_RECORD_HEADER && !is_flat_name(record.name))
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                           "the image set is damaged: it has a header named \"%.64s\"",
                           record.name);
        if (record.kind == YK_RECORD_HEADER)
            yk_buffer_add(&work->headers, &header, sizeof header);
        else if (record.kind == YK_RECORD_FOLDER)
            yk_buffer_add(&work->folders, &record.name, sizeof record.name);
        else if (record.kind == YK_RECORD_EXPRESSION)
            yk_buffer_add(&work->expressions, &record.name, sizeof record.name);
    }
    bool failed = work->dialect.failed || work->headers.failed || work->folders.failed ||
                  work->expressions.failed;
    return failed ? YK_NO_HOST_MEMORY() : YOKE_OK;
}

static yoke_status job_start(job *work, const yk_buffer *set, const char *target)
{
    yk_record text;
    if (!yk_find_source(set, &text))
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED, "there is no source to compile for %s", target);
    YK_TRY(gather_lists(work, set));
    work->file_name = text.name;
    work->source = (yoke_backend_source){
        .target = target,
        .text = text.data,
        .headers = (const void *)work->headers.start,
        .header_count = work->headers.length / sizeof(yoke_header),
        .include_folders = (const void *)work->folders.start,
        .include_folder_count = work->folders.length / sizeof(char *),
        .expressions = (const void *)work->expressions.start,
        .expression_count = work->expressions.length / sizeof(char *),
        .language = text.kind == YK_RECORD_CPP ? YOKE_LANGUAGE_CPP : YOKE_LANGUAGE_DIALECT,
        .flags = text.flags & YK_COMPILE_FLAGS,
    };
    work->compiled.symbols = calloc(work->source.expression_count + 1, sizeof(char *));
    return work->compiled.symbols ? YOKE_OK : YK_NO_HOST_MEMORY();
}

static yoke_status job_run(job *work, const yoke_backend *backend)
{
    const char *target = work->source.target;
    if (!backend->compiler->compile)
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED, "the %s backend has no compiler", backend->name);
    YK_LOG(YOKE_LOG_COMPILE, "compiling %s for %s", work->file_name, target);
    yoke_failure failure = {0};
    yoke_status status = backend->compiler->compile(&work->source, &work->compiled, &failure);
    if (status != YOKE_OK) {
        const char *log = work->compiled.log ? work->compiled.log : "";
        yoke_error details = {.status = status, .argument = -1, .vendor_code = failure.vendor_code};
        yk_error_set(&details, "cannot compile %s for %s: %s%s%s", work->file_name, target,
                     failure.message, *log ? "\n" : "", log);
        return status;
    }
    if (work->compiled.bytes > YOKE_MAX_IMAGE_BYTES)
        return YK_FAIL_LIMIT(YOKE_ERROR_COMPILE, work->compiled.bytes, YOKE_MAX_IMAGE_BYTES,
                             "%s compiles to %zu bytes for %s, and the limit is %zu",
                             work->file_name, work->compiled.bytes, target, YOKE_MAX_IMAGE_BYTES);
    return YOKE_OK;
}

static void add_results(const job *work, yk_buffer *images)
{
    yk_records_add(images, (yk_record){YK_RECORD_IMAGE, 0, work->source.target,
                                       work->compiled.image, work->compiled.bytes});
    for (size_t i = 0; i < work->source.expression_count; i++) {
        const char *symbol = work->compiled.symbols[i];
        if (symbol)
            yk_records_add(images, (yk_record){YK_RECORD_SYMBOL, 0, work->source.expressions[i],
                                               symbol, strlen(symbol)});
    }
}

static void pass_on_warnings(const job *work, yk_buffer *warnings)
{
    for (const char *line = work->compiled.log; line && *line;) {
        int length = (int)strcspn(line, "\n");
        if (length)
            YK_LOG(YOKE_LOG_COMPILE, "%.*s", length, line);
        if (length && warnings)
            yk_buffer_print(warnings, "%.*s\n", length, line);
        line += length + (line[length] != 0);
    }
}

yoke_status yk_compile(const yoke_backend *backend, const yk_buffer *set, const char *target,
                       yk_buffer *images, yk_buffer *warnings, const char **compiler_path)
{
    job work = {0};
    yoke_status status = job_start(&work, set, target);
    if (status == YOKE_OK)
        status = job_run(&work, backend);
    if (status == YOKE_OK) {
        add_results(&work, images);
        pass_on_warnings(&work, warnings);
        status = yk_buffer_check(images);
    }
    if (compiler_path)
        *compiler_path = work.compiled.compiler_path;
    job_free(&work);
    return status;
}
