#include "kernel/modules/headers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static yoke_status check_size(const yk_units *units, const char *name, size_t bytes)
{
    if (bytes > YOKE_MAX_SOURCE_BYTES - units->bytes)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, units->bytes + bytes,
                             YOKE_MAX_SOURCE_BYTES,
                             "%s takes the source and its headers past the limit of %zu bytes",
                             name, YOKE_MAX_SOURCE_BYTES);
    if (units->count > YOKE_MAX_SOURCE_ITEMS)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, units->count, YOKE_MAX_SOURCE_ITEMS,
                             "%s takes the source past the limit of %d headers", name,
                             YOKE_MAX_SOURCE_ITEMS);
    return YOKE_OK;
}

static void add_lines(yk_buffer *lines, const char *text)
{
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    do {
        size_t length = strcspn(text, "\r\n");
        yk_buffer_add(lines, text, length);
        yk_buffer_add(lines, "\n", 1);
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    } while (*text);
}

static yoke_status add_unit(yk_units *units, yk_unit origin, const char *name, const char *text,
                            size_t bytes)
{
    YK_TRY(check_size(units, name, bytes));
    if (strlen(text) != bytes || strncmp(text, "\xff\xfe", 2) == 0 ||
        strncmp(text, "\xfe\xff", 2) == 0)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "%s is UTF-16, or no text at all; save it as UTF-8", name);
    yk_unit *unit = malloc(sizeof *unit);
    if (!unit)
        return YK_NO_HOST_MEMORY();
    *unit = origin;
    units->all[units->count++] = unit;
    units->bytes += bytes;
    yk_buffer_print(&unit->name, "%s", name);
    add_lines(&unit->text, text);
    YK_TRY(yk_buffer_check(&unit->name));
    return yk_buffer_check(&unit->text);
}

static yoke_status add_string(yk_units *units, const yoke_header *given, const char *name,
                              const char *text)
{
    return add_unit(units, (yk_unit){.given = given}, name, text,
                    strnlen(text, YOKE_MAX_SOURCE_BYTES + 1));
}

yoke_status yk_units_start(yk_units *units, const char *source, const yoke_compile_options *options)
{
    *units = (yk_units){.options = options};
    units->all = malloc((1 + YOKE_MAX_SOURCE_ITEMS) * sizeof(yk_unit *));
    if (!units->all)
        return YK_NO_HOST_MEMORY();
    return add_string(units, NULL, options->file_name, source);
}

void yk_units_free(yk_units *units)
{
    for (size_t i = 0; i < units->count; i++) {
        yk_buffer_free(&units->all[i]->name);
        yk_buffer_free(&units->all[i]->text);
        free(units->all[i]);
    }
    free(units->all);
}

/* Drops each "./" and "folder/../". Right only for names in memory, which have no links. */
static void simplify(char *path)
{
    char *to = path, *floor = path;
    for (const char *from = path; *from;) {
        size_t length = strcspn(from, "/");
        length += from[length] == '/';
        bool is_parent = strncmp(from, "../", 3) == 0;
        if (is_parent && to > floor) {
            for (to--; to > floor && to[-1] != '/';)
                to--;
        } else if (strncmp(from, "./", 2) != 0) {
            memmove(to, from, length);
            to += length;
            floor = is_parent ? to : floor;
        }
        from += length;
    }
    *to = 0;
}

static yoke_status find_given(yk_units *units, const char *name, size_t *index)
{
    const yoke_header *header = units->options->headers;
    size_t left = units->options->header_count;
    while (left && strcmp(header->name, name) != 0)
        header++, left--;
    if (!left)
        return YOKE_OK;
    for (*index = 1; *index < units->count; ++*index)
        if (units->all[*index]->given == header)
            return YOKE_OK;
    return add_string(units, header, header->name, header->text);
}

static yoke_status add_file(yk_units *units, const char *path, const struct stat *status)
{
    YK_TRY(check_size(units, path, (size_t)status->st_size));
    YK_LOCAL_BUFFER(text);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool was_read = file >= 0 && yk_buffer_read(&text, file, (size_t)status->st_size);
    int reason = errno;
    if (file >= 0)
        close(file);
    YK_TRY(yk_buffer_check(&text));
    if (!was_read)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "cannot read the header %s: %s", path,
                       strerror(reason));
    yk_unit origin = {.is_file = true, .device = status->st_dev, .inode = status->st_ino};
    return add_unit(units, origin, path, text.start, text.length);
}

static yoke_status find_file(yk_units *units, const char *path, size_t *index)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return YOKE_OK;
    for (*index = 1; *index < units->count; ++*index) {
        const yk_unit *unit = units->all[*index];
        if (unit->is_file && unit->device == status.st_dev && unit->inode == status.st_ino)
            return YOKE_OK;
    }
    return add_file(units, path, &status);
}

/* A path that is too long comes out empty, which names nothing. */
static char *join(char path[PATH_MAX], const char *folder, size_t length, const char *name)
{
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    if (snprintf(path, PATH_MAX, "%.*s%s%s", (int)length, folder, slash, name) >= PATH_MAX)
        *path = 0;
    return path;
}

static yoke_status find_beside(yk_units *units, const yk_unit *from, const char *name,
                               size_t *index)
{
    char path[PATH_MAX];
    const char *slash = strrchr(from->name.start, '/');
    join(path, from->name.start, slash ? (size_t)(slash + 1 - from->name.start) : 0, name);
    if (from->is_file)
        return find_file(units, path, index);
    simplify(path);
    return find_given(units, path, index);
}

yoke_status yk_units_find(yk_units *units, const yk_unit *from, const char *name, bool quoted,
                          size_t *index)
{
    *index = 0;
    if (quoted && *name != '/')
        YK_TRY(find_beside(units, from, name, index));
    if (!*index)
        YK_TRY(find_given(units, name, index));
    if (!*index && *name == '/')
        return find_file(units, name, index);
    for (size_t i = 0; !*index && i < units->options->include_folder_count; i++) {
        char path[PATH_MAX];
        const char *folder = units->options->include_folders[i];
        YK_TRY(find_file(units, join(path, folder, strlen(folder), name), index));
    }
    return YOKE_OK;
}
