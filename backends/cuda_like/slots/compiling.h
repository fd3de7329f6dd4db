/* Running NVRTC or hipRTC. The vendor defines `rtc`, its struct of function pointers, first. */
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda_like/notes.h"

/* The vendor defines this. */
static yoke_status open_compiler(yk_library *library, yoke_failure *failure);

/* Learns more from a program that has compiled. */
typedef yoke_status inspector(rtc_program program, yoke_backend_compiled *compiled,
                              yoke_failure *failure);

static struct {
    yk_library library;
    yoke_status status;
    yoke_failure failure;
} compiler;

static void load_compiler_once(void)
{
    compiler.status = open_compiler(&compiler.library, &compiler.failure);
}

static yoke_status load_compiler(const char *remedy, yoke_failure *failure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_compiler_once);
    if (compiler.status == YOKE_OK)
        return YOKE_OK;
    yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0, "%s (%s)", remedy,
                     compiler.failure.message);
    return YOKE_ERROR_UNSUPPORTED;
}

typedef struct option_list {
    char **items;
    size_t count;
    bool out_of_memory;
} option_list;

__attribute__((format(printf, 2, 3))) static void add_option(option_list *options,
                                                             const char *format, ...)
{
    char **items = realloc(options->items, (options->count + 1) * sizeof *items);
    if (items)
        options->items = items;
    va_list arguments;
    va_start(arguments, format);
    if (items && vasprintf(&items[options->count], format, arguments) >= 0)
        options->count++;
    else
        options->out_of_memory = true;
    va_end(arguments);
}

static yoke_status check_rtc(gpu_enum result, yoke_failure *failure)
{
    if (result == 0)
        return YOKE_OK;
    yoke_status status = result == RTC_OUT_OF_MEMORY    ? YOKE_ERROR_OUT_OF_MEMORY
                         : result == RTC_INVALID_OPTION ? YOKE_ERROR_INVALID_ARGUMENT
                                                        : YOKE_ERROR_COMPILE;
    yoke_failure_set(failure, status, result, "%s: %s", compiler.library.path,
                     rtc.error_string(result));
    return status;
}

/* One of a program's results, with a zero after it. The caller frees it, after a failure too. */
static yoke_status fetch(rtc_program program, gpu_enum (*measure)(rtc_program, size_t *),
                         gpu_enum (*read)(rtc_program, char *), char **contents, size_t *bytes,
                         yoke_failure *failure)
{
    YK_TRY(check_rtc(measure(program, bytes), failure));
    *contents = calloc(1, *bytes + 1);
    if (!*contents)
        return GPU_NO_HOST_MEMORY();
    return *bytes ? check_rtc(read(program, *contents), failure) : YOKE_OK;
}

static yoke_status create_program(const yoke_backend_source *source, rtc_program *program,
                                  yoke_failure *failure)
{
    size_t count = source->header_count;
    const char **texts = calloc(2 * count + 1, sizeof *texts);
    if (!texts)
        return GPU_NO_HOST_MEMORY();
    const char **names = texts + count;
    for (size_t i = 0; i < count; i++) {
        texts[i] = source->headers[i].text;
        names[i] = source->headers[i].name;
    }
    gpu_enum result = rtc.create(program, source->text, "source.cu", (int)count,
                                 count ? texts : NULL, count ? names : NULL);
    free(texts);
    return check_rtc(result, failure);
}

static bool may_define_enums(const yoke_backend_source *source)
{
    bool found = source->language != YOKE_LANGUAGE_DIALECT || strstr(source->text, "enum");
    for (size_t i = 0; i < source->header_count && !found; i++)
        found = strstr(source->headers[i].text, "enum");
    return found;
}

static yoke_status run_program(rtc_program program, const yoke_backend_source *source,
                               const option_list *options, yoke_backend_compiled *compiled,
                               yoke_failure *failure)
{
    for (size_t i = 0; i < source->expression_count; i++)
        YK_TRY(check_rtc(rtc.add_expression(program, source->expressions[i]), failure));
    gpu_enum result = rtc.compile(program, (int)options->count, (rtc_strings)options->items);
    size_t log_bytes;
    YK_TRY(fetch(program, rtc.log_size, rtc.log, &compiled->log, &log_bytes, failure));
    if (result == RTC_INVALID_OPTION)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, result,
                                "cannot compile for \"%s\": %s", source->target, compiled->log);
    YK_TRY(check_rtc(result, failure));

    for (size_t i = 0; i < source->expression_count; i++) {
        const char *symbol = NULL;
        YK_TRY(check_rtc(rtc.lowered_name(program, source->expressions[i], &symbol), failure));
        compiled->symbols[i] = strdup(symbol);
        if (!compiled->symbols[i])
            return GPU_NO_HOST_MEMORY();
    }
    char *image = NULL;
    yoke_status status =
        fetch(program, rtc.binary_size, rtc.binary_bytes, &image, &compiled->bytes, failure);
    compiled->image = image;
    YK_TRY(status);
    if (!may_define_enums(source) && !yk_notes_add(compiled, yk_text_of(YK_NOTE_NO_ENUMS)))
        return GPU_NO_HOST_MEMORY();
    return YOKE_OK;
}

/* Adds the options that both compilers spell alike to the vendor's own, and frees them all. */
static yoke_status compile_with(const yoke_backend_source *source, option_list *options,
                                inspector *inspect, yoke_backend_compiled *compiled,
                                yoke_failure *failure)
{
    const char *path = compiler.library.path;
    compiled->compiler_path = path;
    add_option(options, "-std=c++17");
    for (size_t i = 0; i < source->include_folder_count; i++)
        add_option(options, "-I%s", source->include_folders[i]);
    if (source->language == YOKE_LANGUAGE_CPP) /* the toolkit's own headers */
        add_option(options, "-I%.*s../include", yk_folder_length(path), path);

    rtc_program program = NULL;
    yoke_status status =
        options->out_of_memory ? GPU_NO_HOST_MEMORY() : create_program(source, &program, failure);
    if (status == YOKE_OK) {
        status = run_program(program, source, options, compiled, failure);
        if (status == YOKE_OK && inspect)
            status = inspect(program, compiled, failure);
        rtc.destroy(&program);
    }
    for (size_t i = 0; i < options->count; i++)
        free(options->items[i]);
    free(options->items);
    return status;
}
