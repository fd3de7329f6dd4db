#include "image.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "signature.h"

#define MAGIC "yoke cpu"
enum { FORMAT_VERSION = 1 };

/* Little-endian. */
typedef struct image_start {
    char magic[8];
    uint32_t version, flags;
    uint32_t header_count, kernel_count;
    uint64_t size;
} image_start;

static const char *string_after(const char *string)
{
    return string + strlen(string) + 1;
}

bool yk_cpu_pairs_next(yk_cpu_pairs *pairs, yoke_header *pair)
{
    if (pairs->count == 0)
        return false;
    *pair = (yoke_header){pairs->next, string_after(pairs->next)};
    *pairs = (yk_cpu_pairs){string_after(pair->text), pairs->count - 1};
    return true;
}

static size_t size_of_pairs(const yoke_header *pairs, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += strlen(pairs[i].name) + strlen(pairs[i].text) + 2;
    return size;
}

static char *write_pairs(char *to, const yoke_header *pairs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to = stpcpy(stpcpy(to, pairs[i].name) + 1, pairs[i].text) + 1;
    return to;
}

bool yk_cpu_image_write(const yoke_backend_source *source, const yoke_header *kernels,
                        size_t kernel_count, void **bytes, size_t *size)
{
    size_t total = sizeof(image_start) + strlen(source->text) + 1 +
                   size_of_pairs(source->headers, source->header_count) +
                   size_of_pairs(kernels, kernel_count);
    image_start *start = malloc(total);
    if (!start)
        return false;
    *start = (image_start){.magic = MAGIC,
                           .version = htole32(FORMAT_VERSION),
                           .flags = htole32(source->flags),
                           .header_count = htole32((uint32_t)source->header_count),
                           .kernel_count = htole32((uint32_t)kernel_count),
                           .size = htole64(total)};
    char *to = stpcpy((char *)(start + 1), source->text) + 1;
    write_pairs(write_pairs(to, source->headers, source->header_count), kernels, kernel_count);
    *bytes = start;
    *size = total;
    return true;
}

/* PoCL writes each header to a file of that name. */
static bool is_header_name(const char *name)
{
    return *name && !strchr(name, '/');
}

static bool read_strings(const image_start *start, const char *strings, size_t size,
                         yk_cpu_image *image)
{
    size_t header_count = le32toh(start->header_count), kernel_count = le32toh(start->kernel_count);
    size_t string_count = 0;
    for (size_t i = 0; i < size; i++)
        string_count += strings[i] == '\0';
    if (string_count != 1 + 2 * (header_count + kernel_count) || strings[size - 1] != '\0')
        return false;

    *image = (yk_cpu_image){.flags = le32toh(start->flags),
                            .text = strings,
                            .headers = {string_after(strings), header_count}};
    yoke_header pair;
    yk_cpu_pairs pairs = image->headers;
    while (yk_cpu_pairs_next(&pairs, &pair))
        if (!is_header_name(pair.name))
            return false;

    yk_cpu_signature signature;
    pairs.count = kernel_count;
    image->kernels = pairs;
    while (yk_cpu_pairs_next(&pairs, &pair))
        if (!yk_cpu_signature_parse(pair.text, &signature))
            return false;
    return true;
}

yoke_status yk_cpu_image_read(const void *bytes, size_t size, yk_cpu_image *image,
                              yoke_failure *failure)
{
    image_start start;
    if (size < sizeof start.magic || memcmp(bytes, MAGIC, sizeof start.magic) != 0)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the image is not one that yoke compiled for the cpu");
    if (size < sizeof start)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the cpu image is truncated: it has %zu bytes", size);
    memcpy(&start, bytes, sizeof start);
    if (le32toh(start.version) != FORMAT_VERSION)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "the cpu image has format %u, and this yoke reads format %d",
                                le32toh(start.version), FORMAT_VERSION);
    size_t whole = le64toh(start.size);
    if (size < whole)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the cpu image is truncated: it has %zu bytes of %zu", size, whole);
    if (whole < sizeof start ||
        !read_strings(&start, (const char *)bytes + sizeof start, whole - sizeof start, image))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the cpu image is damaged");
    return YOKE_OK;
}
