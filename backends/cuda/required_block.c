#include <stdio.h>
#include <stdlib.h>

#include "backends/cuda/image.h"

/* A kernel's section of attributes is a list of these. In one format, that many bytes follow. */
typedef struct record {
    uint8_t format, attribute;
    uint16_t bytes;
} record;

enum { FORMAT_SIZED = 4, ATTRIBUTE_REQUIRED_BLOCK = 0x10 };

static yoke_dim from_cubin(const yk_elf *elf, const char *symbol)
{
    yk_text records;
    record next;
    uint32_t axes[3];
    if (!yk_elf_named_section(elf, ".nv.info.", symbol, &records))
        return (yoke_dim){0};
    for (size_t at = 0; yk_text_read(records, at, &next, sizeof next);) {
        at += sizeof next;
        if (next.format != FORMAT_SIZED)
            continue;
        if (next.attribute == ATTRIBUTE_REQUIRED_BLOCK && next.bytes == sizeof axes &&
            yk_text_read(records, at, axes, sizeof axes))
            return (yoke_dim){axes[0], axes[1], axes[2]};
        at += next.bytes;
    }
    return (yoke_dim){0};
}

static uint64_t next_number(yk_text *ptx)
{
    yk_text token = yk_ptx_next(ptx);
    char digits[24];
    snprintf(digits, sizeof digits, "%.*s", (int)token.length, token.start);
    return strtoull(digits, NULL, 0);
}

static yoke_dim from_ptx(yk_text ptx, const char *symbol)
{
    bool in_heading = false;
    for (yk_text token; (token = yk_ptx_next(&ptx)).length;) {
        if (yk_text_same(token, yk_text_of(".entry")))
            in_heading = yk_text_same(yk_ptx_next(&ptx), yk_text_of(symbol));
        if (!in_heading || !yk_text_same(token, yk_text_of(".reqntid")))
            continue;
        uint64_t axes[3] = {next_number(&ptx), 1, 1};
        for (int i = 1; i < 3 && yk_text_starts(yk_ptx_next(&ptx), ","); i++)
            axes[i] = next_number(&ptx);
        return (yoke_dim){axes[0], axes[1], axes[2]};
    }
    return (yoke_dim){0};
}

yoke_dim yk_cuda_required_block(yk_text image, const char *symbol)
{
    yk_elf elf;
    yoke_failure ignored;
    if (yk_elf_open(image, EM_CUDA, &elf, &ignored) == YOKE_OK)
        return from_cubin(&elf, symbol);
    /* PTX ends at its first zero byte, which a fatbin has in its header. */
    return from_ptx(image, symbol);
}
