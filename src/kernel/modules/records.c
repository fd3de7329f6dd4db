#include "kernel/modules/records.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include <yoke/module.h>

#include "kernel/modules/hash.h"

enum { VERSION = 1, ALIGNMENT = 16 };

/* The line ends show up a copy that was made in text mode. */
static const char magic[12] = {'\x89', 'Y', 'O', 'K', 'E', 'S', 'E', 'T', '\r', '\n', '\x1a', '\n'};
enum { RECOGNISED_BYTES = 8 };

typedef struct set_header {
    char magic[12];
    uint32_t version;
    uint64_t bytes, checksum;
} set_header;

typedef struct record_header {
    uint32_t kind, flags, name_bytes, data_bytes;
} record_header;

/* With at least one zero byte. */
static uint64_t padded(uint64_t bytes)
{
    return bytes - bytes % ALIGNMENT + ALIGNMENT;
}

static void add_padded(yk_buffer *set, const void *data, size_t bytes)
{
    static const char zeros[ALIGNMENT];
    yk_buffer_add(set, data, bytes);
    yk_buffer_add(set, zeros, padded(bytes) - bytes);
}

void yk_records_add(yk_buffer *set, yk_record record)
{
    if (!set->length)
        yk_buffer_add(set, &(set_header){0}, sizeof(set_header));
    size_t name_bytes = strlen(record.name);
    record_header header = {htole32(record.kind), htole32(record.flags),
                            htole32((uint32_t)name_bytes), htole32((uint32_t)record.bytes)};
    yk_buffer_add(set, &header, sizeof header);
    add_padded(set, record.name, name_bytes);
    add_padded(set, record.data, record.bytes);
}

static uint64_t checksum(const yk_buffer *set)
{
    return yk_hash_bytes(set->start + sizeof(set_header), set->length - sizeof(set_header)).low;
}

yoke_status yk_records_seal(yk_buffer *set)
{
    YK_TRY(yk_buffer_check(set));
    if (set->length > YOKE_MAX_IMAGE_BYTES)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, set->length, YOKE_MAX_IMAGE_BYTES,
                             "the image set would have %zu bytes, and the limit is %zu",
                             set->length, YOKE_MAX_IMAGE_BYTES);
    set_header header = {.version = htole32(VERSION),
                         .bytes = htole64(set->length),
                         .checksum = htole64(checksum(set))};
    memcpy(header.magic, magic, sizeof magic);
    memcpy(set->start, &header, sizeof header);
    return YOKE_OK;
}

bool yk_records_recognise(const void *bytes, size_t length)
{
    return length >= RECOGNISED_BYTES && memcmp(bytes, magic, RECOGNISED_BYTES) == 0;
}

static size_t offset_after(const yk_buffer *set, const yk_record *record)
{
    return record->data ? (size_t)(record->data - set->start) + padded(record->bytes)
                        : sizeof(set_header);
}

bool yk_records_next(const yk_buffer *set, yk_record *record)
{
    size_t offset = offset_after(set, record);
    record_header header;
    if (offset + sizeof header > set->length)
        return false;
    memcpy(&header, set->start + offset, sizeof header);
    offset += sizeof header;

    uint32_t name_bytes = le32toh(header.name_bytes), data_bytes = le32toh(header.data_bytes);
    if (padded(name_bytes) + padded(data_bytes) > set->length - offset)
        return false;
    const char *name = set->start + offset, *data = name + padded(name_bytes);
    if (name[name_bytes] || data[data_bytes])
        return false;
    *record = (yk_record){le32toh(header.kind), le32toh(header.flags), name, data, data_bytes};
    return true;
}

static yoke_status verify_header(const yk_buffer *set)
{
    set_header header;
    if (set->length < sizeof header)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "the image set is truncated: it has %zu bytes",
                       set->length);
    memcpy(&header, set->start, sizeof header);
    if (memcmp(header.magic, magic, sizeof magic) != 0)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the image set is damaged at its start; was it copied as text?");
    if (le32toh(header.version) != VERSION)
        return YK_FAIL_LIMIT(YOKE_ERROR_UNSUPPORTED, le32toh(header.version), VERSION,
                             "the image set has version %" PRIu32
                             ", and this yoke library reads version %d",
                             le32toh(header.version), VERSION);
    uint64_t bytes = le64toh(header.bytes);
    if (bytes != set->length)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the image set is %s: it has %zu bytes, and should have %" PRIu64,
                       bytes > set->length ? "truncated" : "too long", set->length, bytes);
    if (le64toh(header.checksum) != checksum(set))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the image set is damaged: its checksum does not match");
    return YOKE_OK;
}

yoke_status yk_records_verify(const yk_buffer *set)
{
    YK_TRY(verify_header(set));
    yk_record record = {0};
    while (yk_records_next(set, &record))
        continue;
    size_t end = offset_after(set, &record);
    if (end != set->length)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "the image set is damaged: no whole record starts at byte %zu", end);
    return YOKE_OK;
}
