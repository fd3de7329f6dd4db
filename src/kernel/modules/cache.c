#include "kernel/modules/cache.h"

#include <string.h>

#include "base/log.h"
#include "kernel/modules/compile.h"
#include "kernel/modules/stamp.h"
#include "kernel/modules/store.h"

static yk_hash key_of(const yoke_backend *backend, const yk_source *source,
                      const yoke_device_properties *device)
{
    yk_hash key = yk_hash_bytes(source->records.start, source->records.length);
    yk_hash_add_text(&key, yk_dialect_text());
    yk_hash_add_text(&key, device->target);
    /* Machines that share a home folder can have unlike CPUs under one target's name. */
    yk_hash_add_text(&key, device->name);
    uint64_t traits[] = {device->min_sub_group, device->max_sub_group, device->features};
    yk_hash_add(&key, traits, sizeof traits);
    yk_stamp_backend(&key, backend);
    return key;
}

/* The data of an entry's compiler record. The key shows up a file under another's name. */
typedef struct origin {
    yk_hash key;
    yk_stamp stamp;
} origin;

static bool is_usable(const yk_buffer *entry, yk_hash key)
{
    yk_error_mute();
    yoke_status status = yk_records_verify(entry);
    yk_error_unmute();
    if (status != YOKE_OK)
        return false;
    for (yk_record record = {0}; yk_records_next(entry, &record);) {
        origin stored;
        if (record.kind != YK_RECORD_COMPILER || record.bytes != sizeof stored)
            continue;
        memcpy(&stored, record.data, sizeof stored);
        return memcmp(&stored.key, &key, sizeof key) == 0 &&
               yk_stamp_holds(record.name, &stored.stamp);
    }
    return false;
}

static void keep(const yk_store *store, yk_hash key, const char *compiler_path, yk_buffer *images)
{
    origin made = {.key = key};
    if (!compiler_path || !yk_stamp_take(compiler_path, &made.stamp))
        return;
    yk_records_add(images, (yk_record){YK_RECORD_COMPILER, 0, compiler_path, (const char *)&made,
                                       sizeof made});
    yk_error_mute();
    if (yk_records_seal(images) == YOKE_OK)
        yk_store_write(store, images);
    yk_error_unmute();
}

yoke_status yk_cache_compile(const yoke_backend *backend, const yk_source *source,
                             const yoke_device_properties *device, yk_buffer *images)
{
    yk_hash key = key_of(backend, source, device);
    __attribute__((cleanup(yk_store_close))) yk_store store = {.folder = -1};
    if (source->reads_more)
        YK_LOG(YOKE_LOG_COMPILE, "not cached: the source has an #include that yoke cannot follow");
    else
        YK_TRY(yk_store_open(key, &store));

    if (yk_store_read(&store, images) && is_usable(images, key)) {
        YK_LOG(YOKE_LOG_COMPILE, "found %s for %s in the kernel cache", store.name, device->target);
        return YOKE_OK;
    }
    yk_buffer_free(images);
    const char *compiler_path;
    yk_stamp_expect_compiler();
    YK_TRY(yk_compile(backend, &source->records, device->target, images, NULL, &compiler_path));
    keep(&store, key, compiler_path, images);
    return yk_buffer_check(images);
}
