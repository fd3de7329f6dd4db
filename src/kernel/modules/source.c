#include "kernel/modules/source.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/modules/headers.h"
#include "kernel/modules/options.h"
#include "kernel/modules/scan.h"

#define FLAT_NAME "yoke_%zu.h"

static void write_line_mark(yk_buffer *text, const char *name)
{
    yk_buffer_print(text, "#line 1 \"");
    for (const char *at = name; *at; at++) {
        bool ends_trigraph = *at == '?' && at > name && at[-1] == '?';
        if (*at == '\\' || ends_trigraph)
            yk_buffer_add(text, "\\", 1);
        /* A quote is not escaped, since compilers copy the name into assembly as it is. */
        yk_buffer_add(text, *at == '"' ? "'" : (unsigned char)*at < ' ' ? " " : at, 1);
    }
    yk_buffer_print(text, "\"\n");
}

typedef struct rewriter {
    yk_units units;
    yk_source *source;
    yk_buffer text;
    const char *copied; /* how much of the unit is in `text` */
} rewriter;

/* Copies up to `start`, and leaves out `length` bytes for the caller to replace. */
static void cut(rewriter *state, const char *start, size_t length)
{
    yk_buffer_add(&state->text, state->copied, (size_t)(start - state->copied));
    state->copied = start + length;
}

/* For an #include that leads nowhere. The rest of its line becomes part of the message. */
static void make_error(rewriter *state, const yk_mention *mention, const char *message)
{
    cut(state, mention->keyword, (size_t)(yk_scan_identifier(mention->keyword) - mention->keyword));
    yk_buffer_print(&state->text, "error %s", message);
}

/* `name` is NULL if only the preprocessor can tell it. */
static void leave_to_compiler(rewriter *state, const yk_mention *mention, const char *name)
{
    bool is_dialect = state->units.options->language == YOKE_LANGUAGE_DIALECT;
    if (!mention->keyword)
        return;
    if (is_dialect && !name)
        make_error(state, mention, "the dialect needs a plain #include of a name, not of");
    else if (is_dialect && mention->quoted)
        make_error(state, mention, "none of the headers and include folders has");
    else if (!name)
        state->source->needs_folders = state->source->reads_more = true;
    else if (access(name, F_OK) == 0) /* some compilers look in the current folder unasked */
        state->source->reads_more = true;
}

static yoke_status rewrite_mention(rewriter *state, const yk_unit *unit, const yk_mention *mention)
{
    if (!mention->name.start) {
        leave_to_compiler(state, mention, NULL);
        return YOKE_OK;
    }
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.*s", (int)mention->name.length, mention->name.start);
    bool is_dialect = strcmp(name, "yoke/kernel.h") == 0;
    size_t index = 0;
    if (!is_dialect)
        YK_TRY(yk_units_find(&state->units, unit, name, mention->quoted, &index));
    if (!is_dialect && !index) {
        leave_to_compiler(state, mention, name);
        return YOKE_OK;
    }
    cut(state, mention->name.start - 1, mention->name.length + 2);
    if (is_dialect)
        yk_buffer_print(&state->text, "\"" YK_DIALECT_HEADER "\"");
    else
        yk_buffer_print(&state->text, "\"" FLAT_NAME "\"", index);
    return YOKE_OK;
}

/* Points each #include at a flat name. No line moves, so one mark keeps the user's numbers. */
static yoke_status rewrite_unit(rewriter *state, const yk_unit *unit)
{
    write_line_mark(&state->text, unit->name.start);
    state->copied = unit->text.start;
    yk_scanner scanner = {.at = unit->text.start};
    for (yk_mention mention; yk_scan_mention(&scanner, &mention);)
        YK_TRY(rewrite_mention(state, unit, &mention));
    cut(state, unit->text.start + unit->text.length, 0);
    return yk_buffer_check(&state->text);
}

static yoke_status add_main_text(rewriter *state)
{
    const yoke_compile_options *options = state->units.options;
    YK_TRY(yk_options_write_prelude(options, &state->text));
    YK_TRY(rewrite_unit(state, state->units.all[0]));
    uint32_t kind = options->language == YOKE_LANGUAGE_CPP ? YK_RECORD_CPP : YK_RECORD_DIALECT;
    yk_records_add(&state->source->records, (yk_record){kind, options->flags, options->file_name,
                                                        state->text.start, state->text.length});
    return YOKE_OK;
}

static yoke_status add_header(rewriter *state, size_t index)
{
    const yk_unit *unit = state->units.all[index];
    YK_TRY(rewrite_unit(state, unit));
    char name[32];
    snprintf(name, sizeof name, FLAT_NAME, index);
    yk_records_add(&state->source->records,
                   (yk_record){YK_RECORD_HEADER, 0, name, state->text.start, state->text.length});
    if (unit->is_file)
        yk_buffer_add(&state->source->files, unit->name.start, unit->name.length + 1);
    return YOKE_OK;
}

static void add_names(yk_buffer *records, uint32_t kind, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        yk_records_add(records, (yk_record){.kind = kind, .name = names[i]});
}

static yoke_status add_texts(const char *text, const yoke_compile_options *options,
                             yk_source *source)
{
    rewriter state = {.source = source};
    yoke_status status = yk_units_start(&state.units, text, options);
    for (size_t i = 0; status == YOKE_OK && i < state.units.count; i++) {
        status = i ? add_header(&state, i) : add_main_text(&state);
        yk_buffer_free(&state.text);
    }
    yk_units_free(&state.units);
    return status;
}

/* A header that the compiler met both under our flat name and in its folder would defeat
 * `#pragma once`. So if it has to find any file by itself, it finds them all. */
static yoke_status leave_folders_to_compiler(const char *text, yoke_compile_options options,
                                             yk_source *source)
{
    options.include_folder_count = 0;
    YK_LOCAL_SOURCE(again);
    YK_TRY(add_texts(text, &options, &again));
    yk_buffer_free(&source->records);
    source->records = yk_buffer_take(&again.records);
    return YOKE_OK;
}

yoke_status yk_source_prepare(const char *text, const yoke_compile_options *options,
                              size_t options_size, yk_source *source)
{
    yoke_compile_options ours;
    YK_TRY(yk_options_read(options, options_size, &ours));
    YK_TRY(add_texts(text, &ours, source));
    if (source->needs_folders)
        YK_TRY(leave_folders_to_compiler(text, ours, source));

    add_names(&source->records, YK_RECORD_EXPRESSION, ours.expressions, ours.expression_count);
    if (ours.language == YOKE_LANGUAGE_CPP)
        add_names(&source->records, YK_RECORD_FOLDER, ours.include_folders,
                  ours.include_folder_count);
    YK_TRY(yk_buffer_check(&source->files));
    return yk_buffer_check(&source->records);
}

void yk_source_free(yk_source *source)
{
    yk_buffer_free(&source->records);
    yk_buffer_free(&source->files);
}
