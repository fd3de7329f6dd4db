#include "backends/cuda/image.h"

#include <stdio.h>

#include "base/error.h"

#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    SYMBOL_IS_ENTRY = 0x10,
    FIRST_ABI_WITH_NEW_FLAGS = 8,
    OLD_FLAG_SPECIFIC = 0x800,
    NEW_FLAG_SPECIFIC = 0x8,
    ENTRY_PTX = 1,
    ENTRY_CUBIN = 2,
    ENTRY_COMPRESSED = 0x2000 | 0x8000, /* LZ4 or Zstandard */
    ENTRY_SPECIFIC = 0x100000,
    ENTRY_FAMILY = 0x200000,
};

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t entry_bytes;
} fatbin_header;

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t code_bytes;
    uint32_t compressed_bytes, options_offset, code_version, architecture, name_offset, name_bytes;
    uint64_t flags;
} fatbin_entry;

/* A cubin or PTX: the whole image, or one entry of a fatbin. */
typedef struct piece {
    yk_text code;
    yk_cuda_architecture architecture;
    bool is_ptx, compressed;
} piece;

typedef void piece_visitor(void *context, const piece *found);

static yoke_status damaged(const char *why, yoke_failure *failure)
{
    yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0, "%s", why);
    return YOKE_ERROR_INVALID_ARGUMENT;
}

bool yk_cuda_architecture_parse(yk_text name, yk_cuda_architecture *architecture)
{
    *architecture = (yk_cuda_architecture){0};
    if (!yk_text_starts(name, "sm_"))
        return false;
    size_t at = 3;
    for (; at < name.length && at < 7 && name.start[at] >= '0' && name.start[at] <= '9'; at++)
        architecture->number = architecture->number * 10 + (unsigned)(name.start[at] - '0');
    if (at < name.length && (name.start[at] == 'a' || name.start[at] == 'f'))
        architecture->suffix = name.start[at++];
    return architecture->number >= 10 && at == name.length;
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '.' || c == '%' || c == ':';
}

/* From `offset` to just past `closer`, or to the end. */
static size_t length_through(yk_text text, size_t offset, const char *closer)
{
    const char *end = yk_text_find(yk_text_from(text, text.start + offset), closer);
    return end ? (size_t)(end - text.start) + strlen(closer) : text.length;
}

yk_text yk_ptx_next(yk_text *rest)
{
    while (rest->length && *rest->start) {
        char first = *rest->start;
        bool skipped = (unsigned char)first <= ' ';
        yk_text token = {rest->start, 1};
        if (first == '/' && (yk_text_starts(*rest, "//") || yk_text_starts(*rest, "/*"))) {
            token.length = length_through(*rest, 2, rest->start[1] == '/' ? "\n" : "*/");
            skipped = true;
        } else if (first == '"') {
            token.length = length_through(*rest, 1, "\"");
        } else if (is_word_character(first)) {
            while (token.length < rest->length && is_word_character(rest->start[token.length]))
                token.length++;
        }
        *rest = yk_text_from(*rest, rest->start + token.length);
        if (!skipped)
            return token;
    }
    return (yk_text){rest->start, 0};
}

static bool token_is(yk_text token, const char *word)
{
    return yk_text_same(token, yk_text_of(word));
}

const char *yk_cuda_image_start(yk_text image)
{
    return image.start + (yk_text_starts(image, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
}

static yoke_status read_ptx(piece *ptx, yoke_failure *failure)
{
    yk_text rest = ptx->code, token = yk_ptx_next(&rest), last = token;
    if (!token_is(token, ".version"))
        return damaged("the image is no cubin, fatbin or PTX", failure);
    long depth = 0;
    bool has_target = false;
    for (; token.length && depth >= 0; last = token, token = yk_ptx_next(&rest)) {
        depth += !!strchr("{(", *token.start) - !!strchr("})", *token.start);
        if (!has_target && token_is(last, ".target"))
            has_target = yk_cuda_architecture_parse(token, &ptx->architecture);
    }
    /* Code ends with a body or a declaration, and a directive with a name or a number. */
    if (!has_target || depth != 0 || !strchr("};\"0123456789", *last.start))
        return damaged("the PTX is truncated or damaged", failure);
    return YOKE_OK;
}

static yoke_status read_cubin(piece *cubin, yoke_failure *failure)
{
    yk_elf elf;
    YK_TRY(yk_elf_open(cubin->code, EM_CUDA, &elf, failure));
    uint32_t flags = elf.header.e_flags;
    bool is_new = elf.header.e_ident[EI_ABIVERSION] >= FIRST_ABI_WITH_NEW_FLAGS;
    cubin->architecture.number = (is_new ? flags >> 8 : flags) & 0xff;
    if (flags & (is_new ? NEW_FLAG_SPECIFIC : OLD_FLAG_SPECIFIC))
        cubin->architecture.suffix = 'a';
    return YOKE_OK;
}

static yoke_status each_fatbin_piece(yk_text image, piece_visitor *visit, void *context,
                                     yoke_failure *failure)
{
    static const char why[] = "the fatbin is truncated or damaged";
    fatbin_header header;
    yk_text rest;
    if (!yk_text_read(image, 0, &header, sizeof header) || header.header_bytes < sizeof header ||
        !yk_text_part(image, header.header_bytes, header.entry_bytes, &rest) || !rest.length)
        return damaged(why, failure);
    while (rest.length) {
        fatbin_entry entry;
        piece found = {0};
        if (!yk_text_read(rest, 0, &entry, sizeof entry) || entry.header_bytes < sizeof entry ||
            !yk_text_part(rest, entry.header_bytes, entry.code_bytes, &found.code) ||
            entry.compressed_bytes > entry.code_bytes)
            return damaged(why, failure);
        rest = yk_text_from(rest, found.code.start + found.code.length);
        if (entry.kind != ENTRY_PTX && entry.kind != ENTRY_CUBIN)
            continue;
        found.is_ptx = entry.kind == ENTRY_PTX;
        found.compressed = entry.flags & ENTRY_COMPRESSED;
        if (!found.is_ptx && !found.compressed)
            YK_TRY(read_cubin(&found, failure));
        found.architecture = (yk_cuda_architecture){.number = entry.architecture};
        if (entry.flags & (ENTRY_SPECIFIC | ENTRY_FAMILY))
            found.architecture.suffix = (char)(entry.flags & ENTRY_SPECIFIC ? 'a' : 'f');
        visit(context, &found);
    }
    return YOKE_OK;
}

static yoke_status each_piece(yk_text image, piece_visitor *visit, void *context,
                              yoke_failure *failure)
{
    if (!image.length)
        return damaged("the image is empty", failure);
    if (yk_text_starts(image, FATBIN_MAGIC))
        return each_fatbin_piece(image, visit, context, failure);
    piece whole = {.code = yk_text_from(image, yk_cuda_image_start(image)),
                   .is_ptx = !yk_text_starts(image, ELFMAG)};
    YK_TRY(whole.is_ptx ? read_ptx(&whole, failure) : read_cubin(&whole, failure));
    visit(context, &whole);
    return YOKE_OK;
}

typedef struct fitting {
    unsigned device;
    int rank; /* 0 until something fits */
    char offered[256];
} fitting;

/* A cubin runs on later devices of its generation, and PTX on all later ones, at the cost of
 * compiling it. */
static void try_piece(void *context, const piece *found)
{
    fitting *fit = context;
    yk_cuda_architecture built = found->architecture;
    bool runs = built.suffix == 'a' ? built.number == fit->device : built.number <= fit->device;
    if (!found->is_ptx || built.suffix == 'f')
        runs = runs && built.number / 10 == fit->device / 10;
    int rank = runs ? (int)built.number * 2 + !!built.suffix + (found->is_ptx ? 1 : 100000) : 0;
    if (rank > fit->rank)
        fit->rank = rank;
    size_t used = strlen(fit->offered);
    snprintf(fit->offered + used, sizeof fit->offered - used, "%s%s for sm_%u%.1s",
             used ? ", " : "", found->is_ptx ? "PTX" : "a cubin", built.number, &built.suffix);
}

yoke_status yk_cuda_image_fit(const void *image, size_t bytes, const char *target, int *rank,
                              yoke_failure *failure)
{
    yk_cuda_architecture device;
    bool is_known = yk_cuda_architecture_parse(yk_text_of(target), &device);
    fitting fit = {.device = device.number};
    YK_TRY(each_piece((yk_text){image, bytes}, try_piece, &fit, failure));
    if (!is_known || !fit.rank)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "the image has %s, and the device needs %s",
                                fit.offered[0] ? fit.offered : "no cubin or PTX", target);
    *rank = fit.rank;
    return YOKE_OK;
}

static bool is_entry(const Elf64_Sym *symbol, yk_text *name)
{
    (void)name;
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && (symbol->st_other & SYMBOL_IS_ENTRY);
}

static void list_piece(void *context, const piece *found)
{
    const yk_symbol_listing *list = context;
    yk_elf elf;
    yoke_failure ignored;
    if (!found->is_ptx) {
        if (yk_elf_open(found->code, EM_CUDA, &elf, &ignored) == YOKE_OK)
            yk_elf_kernels(&elf, is_entry, list->visit, list->context);
        return;
    }
    yk_text rest = found->code, last = yk_ptx_next(&rest), token;
    for (; (token = yk_ptx_next(&rest)).length; last = token)
        if (token_is(last, ".entry"))
            list->visit(list->context, token);
}

static void note_compression(void *compressed, const piece *found)
{
    *(bool *)compressed |= found->compressed;
}

bool yk_cuda_image_symbols(yk_text image, yk_symbol_visitor *visit, void *context)
{
    bool compressed = false;
    yoke_failure ignored;
    return each_piece(image, note_compression, &compressed, &ignored) == YOKE_OK && !compressed &&
           each_piece(image, list_piece, &(yk_symbol_listing){visit, context}, &ignored) == YOKE_OK;
}
