#include "backends/hip/image.h"

#include <stdio.h>

#include "base/error.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_MAGIC "CCOB"
#define TRIPLE "amdgcn-amd-amdhsa--"
#define GENERIC "-generic"

/* Bundles of real libraries have a few dozen. The bound keeps overlapping entries from taking long.
 */
#define MOST_ENTRIES 256

typedef void object_visitor(void *context, const yk_elf *object, yk_text target);

static int hexadecimal(char digit)
{
    return digit >= 'a' ? digit - 'a' + 10 : digit - '0';
}

uint32_t yk_hip_capability(const char *target)
{
    if (strncmp(target, "gfx", 3) != 0)
        return 0;
    const char *digits = target + 3;
    size_t count = strspn(digits, "0123456789abcdef");
    if (count != 3 && count != 4)
        return 0;
    int major =
        count == 3 ? hexadecimal(digits[0]) : hexadecimal(digits[0]) * 10 + hexadecimal(digits[1]);
    return YOKE_CAPABILITY(major, hexadecimal(digits[count - 2]), hexadecimal(digits[count - 1]));
}

/* The metadata note holds the target as a MessagePack string, whose length stands just before it:
 * in five bits, or in a byte of its own. */
static bool read_target(const yk_elf *object, yk_text *target)
{
    yk_text note;
    size_t searched = 0;
    for (uint64_t next = 0;
         searched < object->file.length && yk_elf_next_section(object, SHT_NOTE, &next, &note);) {
        const char *triple = yk_text_find(note, TRIPLE);
        searched += note.length;
        if (!triple || triple == note.start)
            continue;
        size_t length = (unsigned char)triple[-1];
        length = (length & 0xe0) == 0xa0 ? length & 0x1f : length;
        return length > strlen(TRIPLE) && yk_text_part(yk_text_from(note, triple), strlen(TRIPLE),
                                                       length - strlen(TRIPLE), target);
    }
    return false;
}

static yoke_status visit_object(yk_text code, object_visitor *visit, void *context,
                                yoke_failure *failure)
{
    yk_elf object;
    yk_text target;
    YK_TRY(yk_elf_open(code, EM_AMDGPU, &object, failure));
    if (object.header.e_type != ET_DYN || !read_target(&object, &target))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the AMD code object is damaged, not linked, or older than its "
                                "format's version 4");
    visit(context, &object, target);
    return YOKE_OK;
}

static yoke_status refuse_bundle(yoke_failure *failure)
{
    return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                            "the offload bundle is truncated or damaged");
}

static yoke_status each_object(yk_text image, object_visitor *visit, void *context,
                               yoke_failure *failure)
{
    if (yk_text_starts(image, ELFMAG))
        return visit_object(image, visit, context, failure);
    if (!yk_text_starts(image, BUNDLE_MAGIC))
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "the image is %s",
                                image.length ? "no AMD code object or offload bundle" : "empty");
    uint64_t count, at = strlen(BUNDLE_MAGIC);
    if (!yk_text_read(image, at, &count, sizeof count) || count > MOST_ENTRIES)
        return refuse_bundle(failure);
    for (at += sizeof count; count > 0; count--) {
        struct {
            uint64_t offset, bytes, name_bytes;
        } entry;
        yk_text name, code;
        if (!yk_text_read(image, at, &entry, sizeof entry) ||
            !yk_text_part(image, at + sizeof entry, entry.name_bytes, &name) ||
            !yk_text_part(image, entry.offset, entry.bytes, &code))
            return refuse_bundle(failure);
        at += sizeof entry + name.length;
        if (yk_text_find(name, "amdgcn-amd-amdhsa"))
            YK_TRY(visit_object(code, visit, context, failure));
    }
    return YOKE_OK;
}

/* The first version of the header has no length, and so cannot be checked. */
static yoke_status check_compressed(yk_text image, yoke_failure *failure)
{
    uint16_t version = 0;
    uint64_t bytes = 0;
    if (!yk_text_read(image, 4, &version, sizeof version) || version < 2 ||
        !yk_text_read(image, 8, &bytes, version == 2 ? 4 : 8) || bytes > image.length ||
        bytes <= 32)
        return refuse_bundle(failure);
    return YOKE_OK;
}

/* Takes the processor, then each feature, off a target. */
static yk_text next_field(yk_text *target)
{
    const char *colon = memchr(target->start, ':', target->length);
    yk_text field = {target->start, colon ? (size_t)(colon - target->start) : target->length};
    *target = yk_text_from(*target, field.start + field.length + (colon != NULL));
    return field;
}

/* 0 if the code does not run there. "gfx11-generic" runs on all of gfx11xx, and "gfx10-3-generic"
 * on gfx103x; "gfx9-generic" leaves out the compute cards, gfx908, gfx90a and from gfx940 on. */
static int processor_rank(yk_text built, yk_text device, uint32_t capability)
{
    if (yk_text_same(built, device))
        return 100;
    unsigned major = capability / 1000000, minor = capability / 1000 % 1000,
             step = capability % 1000;
    char family[32];
    snprintf(family, sizeof family, "gfx%u-%u" GENERIC, major,
             major == 9 && minor == 5 ? 4 : minor);
    if (yk_text_same(built, yk_text_of(family)))
        return 50;
    snprintf(family, sizeof family, "gfx%u" GENERIC, major);
    bool is_compute = major == 9 && (minor > 0 || step == 8 || step == 10);
    return !is_compute && yk_text_same(built, yk_text_of(family)) ? 10 : 0;
}

typedef struct choice {
    const char *target;
    yk_text best;
    int rank;
    char offered[256];
} choice;

/* Code that leaves a feature out runs with it on or off. */
static void try_object(void *context, const yk_elf *object, yk_text built)
{
    choice *so_far = context;
    size_t used = strlen(so_far->offered);
    snprintf(so_far->offered + used, sizeof so_far->offered - used, "%s%.*s", used ? ", " : "",
             (int)built.length, built.start);

    yk_text features = yk_text_of(so_far->target), processor = next_field(&features);
    int rank = processor_rank(next_field(&built), processor, yk_hip_capability(so_far->target));
    while (rank && built.length) {
        yk_text needed = next_field(&built);
        rank = memmem(features.start, features.length, needed.start, needed.length) ? rank + 1 : 0;
    }
    if (rank > so_far->rank) {
        so_far->rank = rank;
        so_far->best = object->file;
    }
}

yoke_status yk_hip_image_choose(yk_text image, const char *target, yk_text *chosen, int *rank,
                                yoke_failure *failure)
{
    choice made = {.target = target};
    if (yk_text_starts(image, COMPRESSED_MAGIC)) {
        YK_TRY(check_compressed(image, failure));
        made =
            (choice){.best = image, .rank = yk_hip_capability(target) != 0, .offered = "AMD GPUs"};
    } else {
        YK_TRY(each_object(image, try_object, &made, failure));
    }
    if (!made.rank)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "the image has code for %s, and the device needs %s",
                                made.offered[0] ? made.offered : "no AMD GPU", target);
    *chosen = made.best;
    *rank = made.rank;
    return YOKE_OK;
}

/* Each kernel has a descriptor, named after it. */
static bool is_descriptor(const Elf64_Sym *symbol, yk_text *name)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || name->length <= 3)
        return false;
    name->length -= 3;
    return memcmp(name->start + name->length, ".kd", 3) == 0;
}

static void list_object(void *context, const yk_elf *object, yk_text target)
{
    (void)target;
    const yk_symbol_listing *list = context;
    yk_elf_kernels(object, is_descriptor, list->visit, list->context);
}

bool yk_hip_image_symbols(yk_text image, yk_symbol_visitor *visit, void *context)
{
    yoke_failure ignored;
    return each_object(image, list_object, &(yk_symbol_listing){visit, context}, &ignored) ==
           YOKE_OK;
}
