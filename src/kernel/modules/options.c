#include "kernel/modules/options.h"

#include <string.h>

#include "base/sized.h"
#include "kernel/modules/scan.h"

static yoke_status check_count(const char *name, const void *list, size_t count)
{
    if (count > YOKE_MAX_SOURCE_ITEMS)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, count, YOKE_MAX_SOURCE_ITEMS,
                             "`%s` has %zu items, and the limit is %d", name, count,
                             YOKE_MAX_SOURCE_ITEMS);
    if (count && !list)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "`%s` is NULL, but its count is %zu", name,
                       count);
    return YOKE_OK;
}

yoke_status yk_options_check_list(const char *name, const char *const *list, size_t count)
{
    YK_TRY(check_count(name, list, count));
    for (size_t i = 0; i < count; i++)
        if (!list[i] || !*list[i])
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "`%s[%zu]` is %s", name, i,
                           list[i] ? "empty" : "NULL");
    return YOKE_OK;
}

static yoke_status check_lists(const yoke_compile_options *options)
{
    YK_TRY(yk_options_check_list("defines", options->defines, options->define_count));
    YK_TRY(yk_options_check_list("include_folders", options->include_folders,
                                 options->include_folder_count));
    YK_TRY(yk_options_check_list("expressions", options->expressions, options->expression_count));
    YK_TRY(check_count("headers", options->headers, options->header_count));
    for (size_t i = 0; i < options->header_count; i++)
        if (!options->headers[i].name || !options->headers[i].text)
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                           "the name or text of `headers[%zu]` is NULL", i);
    return YOKE_OK;
}

yoke_status yk_options_read(const yoke_compile_options *theirs, size_t their_size,
                            yoke_compile_options *options)
{
    *options = (yoke_compile_options){0};
    if (theirs)
        YK_TRY(yk_sized_read(options, sizeof *options, theirs, their_size));
    if (!options->file_name || !*options->file_name)
        options->file_name = "source";
    if ((unsigned)options->language > YOKE_LANGUAGE_CPP)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "`language` is %u, which is no yoke_language",
                       (unsigned)options->language);
    if (options->flags & ~YK_COMPILE_FLAGS)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "`flags` has unknown bits: %#x",
                       options->flags & ~YK_COMPILE_FLAGS);
    if (options->expression_count && options->language != YOKE_LANGUAGE_CPP)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "expressions name C++ templates, so the language must be C++ "
                       "(YOKE_LANGUAGE_CPP); such source can still include <yoke/kernel.h>");
    return check_lists(options);
}

static const char *past_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

static yoke_status write_define(const char *define, yk_buffer *text)
{
    const char *name = past_spaces(define), *name_end = yk_scan_identifier(name);
    bool named = name_end != name;
    if (*name_end == '(' && strchr(name_end, ')'))
        name_end = strchr(name_end, ')') + 1;
    const char *rest = past_spaces(name_end);
    if (!named || (*rest && *rest != '='))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the define \"%.200s\" is not of the form NAME or NAME=value", define);

    /* Whatever runs on past the first newline is caught at the second. */
    size_t start = text->length;
    yk_buffer_print(text, "#define %.*s %s\n\n", (int)(name_end - name), name,
                    *rest ? rest + 1 : "1");
    YK_TRY(yk_buffer_check(text));
    if (strpbrk(define, "\r\n") || strstr(define, "?\?/") ||
        yk_scan_line(text->start + start) != text->start + text->length - 2)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the define \"%.200s\" does not stay on one line: it has a line break, an "
                       "open comment or a backslash at its end",
                       define);
    return YOKE_OK;
}

static yoke_status write_defines(const yoke_compile_options *options, bool dialects_own,
                                 yk_buffer *text)
{
    for (size_t i = 0; i < options->define_count; i++)
        if ((strncmp(past_spaces(options->defines[i]), "YOKE_", 5) == 0) == dialects_own)
            YK_TRY(write_define(options->defines[i], text));
    return YOKE_OK;
}

yoke_status yk_options_write_prelude(const yoke_compile_options *options, yk_buffer *text)
{
    /* The user's other names come after the header, so that they cannot clash with its locals. */
    yk_buffer_print(text, "#line 1 \"<defines>\"\n");
    YK_TRY(write_defines(options, true, text));
    if (options->language == YOKE_LANGUAGE_DIALECT)
        yk_buffer_print(text, "#include \"" YK_DIALECT_HEADER "\"\n");
    return write_defines(options, false, text);
}
