#include "saved_limits.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"

#define FORMAT "yoke-limits"
#define COUNT(array) (sizeof(array) / sizeof(array)[0])
enum { VERSION = 1, MAX_FILE_BYTES = 4 << 20 };

/* Readers that keep numbers as doubles, such as jq and JavaScript, round anything larger. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

#define FIELD(name) #name, offsetof(yoke_device_properties, name)
static const struct figure {
    const char *key;
    size_t offset;
    size_t count;
    bool is_rule; /* the launch rules read it */
} figures[] = {
    {FIELD(memory_bytes), 1, false},
    {FIELD(max_allocation_bytes), 1, false},
    {FIELD(compute_units), 1, true},
    {FIELD(max_unit_threads), 1, true},
    {FIELD(min_sub_group), 1, false},
    {FIELD(max_sub_group), 1, false},
    {FIELD(load_bytes), 1, false},
    {FIELD(max_grid), 3, true},
    {FIELD(max_block), 3, true},
    {FIELD(max_block_threads), 1, true},
    {FIELD(max_axis_threads), 1, true},
    {FIELD(max_shared_bytes), 1, true},
    {FIELD(reserved_shared_bytes), 1, false},
    {FIELD(max_argument_bytes), 1, true},
    {FIELD(max_cluster_blocks), 1, true},
};

static const struct feature {
    const char *name;
    yoke_feature bit;
} features[] = {
    {"integrated", YOKE_FEATURE_INTEGRATED},
    {"fp16", YOKE_FEATURE_FP16},
    {"fp64", YOKE_FEATURE_FP64},
    {"atomics_64", YOKE_FEATURE_ATOMICS_64},
    {"pageable_access", YOKE_FEATURE_PAGEABLE_ACCESS},
    {"cooperative", YOKE_FEATURE_COOPERATIVE},
    {"clusters", YOKE_FEATURE_CLUSTERS},
    {"dependent_launch", YOKE_FEATURE_DEPENDENT_LAUNCH},
    {"sync_domains", YOKE_FEATURE_SYNC_DOMAINS},
    {"device_grid", YOKE_FEATURE_DEVICE_GRID},
    {"hardware_barriers", YOKE_FEATURE_HARDWARE_BARRIERS},
};

static const char *const vendors[] = {
    [YOKE_VENDOR_OTHER] = "other", [YOKE_VENDOR_NVIDIA] = "nvidia", [YOKE_VENDOR_AMD] = "amd",
    [YOKE_VENDOR_INTEL] = "intel", [YOKE_VENDOR_CPU] = "cpu",
};

/* ---- Writing ---- */

json_t *limits_document(void)
{
    return json_pack("{s:s, s:i}", "format", FORMAT, "version", VERSION);
}

json_t *limits_text(const char *text)
{
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (!ascii)
        return string;
    for (char *at = ascii; *at; at++)
        if (!isascii(*at))
            *at = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

static json_t *write_number(uint64_t value)
{
    return value <= LARGEST_EXACT ? json_integer((json_int_t)value)
                                  : json_sprintf("%" PRIu64, value);
}

static json_t *write_figure(const yoke_device_properties *device, const struct figure *figure)
{
    uint64_t values[3] = {0};
    memcpy(values, (const char *)device + figure->offset, figure->count * sizeof *values);
    if (figure->count == 1)
        return write_number(values[0]);
    return json_pack("[o, o, o]", write_number(values[0]), write_number(values[1]),
                     write_number(values[2]));
}

json_t *limits_of_device(const yoke_device_properties *device)
{
    char uuid[2 * sizeof device->uuid + 1];
    for (size_t i = 0; i < sizeof device->uuid; i++)
        snprintf(uuid + 2 * i, 3, "%02x", device->uuid[i]);
    int generation = (int)device->capability;
    json_t *object = json_pack(
        "{s:o, s:s, s:o, s:o, s:o, s:o, s:s, s:[]}", "name", limits_text(device->name), "vendor",
        vendors[device->vendor < COUNT(vendors) ? device->vendor : YOKE_VENDOR_OTHER],
        "architecture", limits_text(device->architecture), "target", limits_text(device->target),
        "capability",
        json_sprintf("%d.%d.%d", generation / 1000000, generation / 1000 % 1000, generation % 1000),
        "pci_address", limits_text(device->pci_address), "uuid", uuid, "features");

    int failed = 0;
    for (size_t i = 0; i < COUNT(features); i++)
        if (device->features & features[i].bit)
            failed |= json_array_append_new(json_object_get(object, "features"),
                                            json_string(features[i].name));
    for (size_t i = 0; i < COUNT(figures); i++)
        failed |= json_object_set_new(object, figures[i].key, write_figure(device, &figures[i]));
    if (!failed)
        return object;
    json_decref(object);
    return NULL;
}

/* ---- Reading ---- */

const char *read_decimal(const char *text, uint64_t *value)
{
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

static bool read_number(const json_t *json, uint64_t *value)
{
    if (json_is_string(json)) {
        const char *end = read_decimal(json_string_value(json), value);
        return end && !*end;
    }
    if (json_is_integer(json)) {
        *value = (uint64_t)json_integer_value(json);
        return json_integer_value(json) >= 0;
    }
    double real = json_real_value(json);
    if (!json_is_real(json) || real < 0 || real > (double)LARGEST_EXACT)
        return false;
    *value = (uint64_t)real;
    return (double)*value == real;
}

static bool read_figure(const json_t *json, const struct figure *figure,
                        yoke_device_properties *device)
{
    uint64_t values[3];
    if (figure->count > 1 && json_array_size(json) != figure->count)
        return false;
    for (size_t i = 0; i < figure->count; i++)
        if (!read_number(figure->count > 1 ? json_array_get(json, i) : json, &values[i]))
            return false;
    memcpy((char *)device + figure->offset, values, figure->count * sizeof *values);
    return true;
}

/* A name that is not known may be a later release's, and bears on no rule of this one. */
static bool read_features(const json_t *names, uint64_t *bits)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            return false;
        for (size_t known = 0; known < COUNT(features); known++)
            if (strcasecmp(name, features[known].name) == 0)
                *bits |= features[known].bit;
    }
    return json_is_array(names);
}

static bool wrong_key(const char *origin, size_t index, const char *key, const json_t *found,
                      const char *wanted)
{
    char *text = json_dumps(found, JSON_ENCODE_ANY);
    complain("%s: \"%s\" of device %zu is %.60s, and must be %s", origin, key, index,
             text ? text : "missing", wanted);
    free(text);
    return false;
}

bool limits_read_device(const char *origin, const json_t *devices, size_t index,
                        yoke_device_properties *device)
{
    const json_t *object = json_array_get(devices, index);
    const json_t *name = json_object_get(object, "name");
    *device = (yoke_device_properties){0};
    if (!json_is_string(name))
        return wrong_key(origin, index, "name", name, "a string");
    snprintf(device->name, sizeof device->name, "%s", json_string_value(name));
    for (char *at = device->name; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';

    const json_t *names = json_object_get(object, "features");
    if (!read_features(names, &device->features))
        return wrong_key(origin, index, "features", names, "a list of strings");
    for (const struct figure *figure = figures; figure < figures + COUNT(figures); figure++) {
        const json_t *json = json_object_get(object, figure->key);
        if (figure->is_rule && !read_figure(json, figure, device))
            return wrong_key(origin, index, figure->key, json,
                             figure->count > 1 ? "a list of three whole numbers, none negative"
                                               : "a whole number from 0 to 2^64 - 1");
    }
    return true;
}

static json_t *devices_of(const char *origin, const json_t *document)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    json_t *devices = json_object_get(document, "devices");
    uint64_t version;
    if (!format || strcmp(format, FORMAT) != 0)
        complain("%s: \"format\" is not \"" FORMAT "\"; save limits with `yoke info --json`",
                 origin);
    else if (!read_number(json_object_get(document, "version"), &version))
        complain("%s: \"version\" is missing, or no whole number", origin);
    else if (version != VERSION)
        complain("%s: the limits have version %" PRIu64 ", and this yoke reads version %d", origin,
                 version, VERSION);
    else if (!json_array_size(devices))
        complain("%s: \"devices\" lists none; save limits on a machine that has the card", origin);
    else
        return json_incref(devices);
    return NULL;
}

json_t *limits_parse(const char *origin, const char *text, size_t length)
{
    if (memchr(text, '\0', length)) {
        complain("%s: this is UTF-16 or no text at all; save it as UTF-8", origin);
        return NULL;
    }
    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *document = json_loadb(text + mark, length - mark, JSON_REJECT_DUPLICATES, &error);
    if (!document) {
        complain("%s:%d:%d: %s; %s", origin, error.line, error.column, error.text,
                 json_error_code(&error) == json_error_numeric_overflow
                     ? "put a number this large in quotes"
                     : "limits are JSON in UTF-8, as from `yoke info --json`");
        return NULL;
    }
    json_t *devices = devices_of(origin, document);
    json_decref(document);
    return devices;
}

json_t *limits_load(const char *path)
{
    static char text[MAX_FILE_BYTES + 1];
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file) {
        complain("cannot open %s: %s; `yoke check --list` names the shipped cards", path,
                 strerror(errno));
        return NULL;
    }
    json_t *devices = NULL;
    size_t length = fread(text, 1, sizeof text, file);
    if (ferror(file))
        complain("cannot read %s: %s", path, strerror(errno));
    else if (length > MAX_FILE_BYTES)
        complain("%s: larger than the %d MiB that limits may take", path, MAX_FILE_BYTES >> 20);
    else
        devices = limits_parse(path, text, length);
    if (file != stdin)
        fclose(file);
    return devices;
}
