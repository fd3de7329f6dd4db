#include <yoke/image_set.h>

#include <stdlib.h>
#include <string.h>

#include "device/registry.h"
#include "kernel/modules/compile.h"
#include "kernel/modules/options.h"
#include "kernel/modules/source.h"

struct yoke_image_set {
    yk_buffer records, files, warnings;
};

static const yoke_backend *owner_of(const char *target)
{
    const yoke_backend *backend;
    for (int i = 0; (backend = yk_registry_at(i)); i++)
        if (backend->compiler->owns_target(target))
            break;
    return backend;
}

static yoke_status refuse_target(const char *target)
{
    YK_LOCAL_BUFFER(names);
    yk_buffer_add(&names, "", 0);
    for (int i = 0; yk_registry_at(i); i++)
        yk_buffer_print(&names, "%s%s", i ? ", " : "", yk_registry_at(i)->name);
    YK_TRY(yk_buffer_check(&names));
    return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                   "\"%.64s\" is a target of none of this library's backends (%s); `yoke info` "
                   "shows a device's target, and `yoke compile --help` the usual ones",
                   target, names.start);
}

static yoke_status check_targets(const char *const *targets, size_t count, unsigned flags)
{
    if (flags & ~YOKE_IMAGE_SET_WITH_SOURCE)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the image set's `flags` has unknown bits: %#x",
                       flags & ~YOKE_IMAGE_SET_WITH_SOURCE);
    if (!count && !flags)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "an image set needs a target, or its source");
    YK_TRY(yk_options_check_list("targets", targets, count));
    for (size_t i = 0; i < count; i++)
        if (!owner_of(targets[i]))
            return refuse_target(targets[i]);
    return YOKE_OK;
}

static yoke_status fill(yoke_image_set *set, yk_source *source, const char *const *targets,
                        size_t count, unsigned flags)
{
    if ((flags & YOKE_IMAGE_SET_WITH_SOURCE) && source->needs_folders)
        return YK_FAIL(
            YOKE_ERROR_UNSUPPORTED,
            "this source cannot be kept in the set: it or one of its headers has an "
            "#include of a macro, or an #include_next, which only a compiler can follow");
    for (size_t i = 0; i < count; i++)
        YK_TRY(yk_compile(owner_of(targets[i]), &source->records, targets[i], &set->records,
                          &set->warnings, NULL));
    for (yk_record record = {0}; yk_records_next(&source->records, &record);)
        if ((flags & YOKE_IMAGE_SET_WITH_SOURCE) && record.kind != YK_RECORD_FOLDER)
            yk_records_add(&set->records, record);
    set->files = yk_buffer_take(&source->files);
    YK_TRY(yk_buffer_check(&set->warnings));
    return yk_records_seal(&set->records);
}

yoke_status yoke_image_set_build_sized(const char *source, const yoke_compile_options *options,
                                       size_t options_size, const char *const *targets,
                                       size_t target_count, unsigned flags, yoke_image_set **set)
{
    YK_OUTPUT(set);
    YK_REQUIRE(source);
    YK_TRY(check_targets(targets, target_count, flags));
    YK_LOCAL_SOURCE(prepared);
    YK_TRY(yk_source_prepare(source, options, options_size, &prepared));
    yoke_image_set *made = calloc(1, sizeof *made);
    if (!made)
        return YK_NO_HOST_MEMORY();
    yoke_status status = fill(made, &prepared, targets, target_count, flags);
    if (status == YOKE_OK)
        *set = made;
    else
        yoke_image_set_destroy(made);
    return status;
}

yoke_status yoke_image_set_bytes(const yoke_image_set *set, const void **start, size_t *bytes)
{
    YK_OUTPUT(start);
    YK_OUTPUT(bytes);
    YK_REQUIRE(set);
    *start = set->records.start;
    *bytes = set->records.length;
    return YOKE_OK;
}

yoke_status yoke_image_set_image(const yoke_image_set *set, size_t index, const void **start,
                                 size_t *bytes)
{
    YK_OUTPUT(start);
    YK_OUTPUT(bytes);
    YK_REQUIRE(set);
    size_t count = 0;
    for (yk_record record = {0}; yk_records_next(&set->records, &record);) {
        if (record.kind == YK_RECORD_IMAGE && count++ == index) {
            *start = record.data;
            *bytes = record.bytes;
            return YOKE_OK;
        }
    }
    return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, index, count,
                         "the set has no image %zu: it has %zu, numbered from 0", index, count);
}

const char *yoke_image_set_file(const yoke_image_set *set, size_t index)
{
    for (size_t at = 0; set && at < set->files.length; at += strlen(set->files.start + at) + 1)
        if (index-- == 0)
            return set->files.start + at;
    return NULL;
}

const char *yoke_image_set_warnings(const yoke_image_set *set)
{
    return set && set->warnings.length ? set->warnings.start : "";
}

void yoke_image_set_destroy(yoke_image_set *set)
{
    if (!set)
        return;
    yk_buffer_free(&set->records);
    yk_buffer_free(&set->files);
    yk_buffer_free(&set->warnings);
    free(set);
}
