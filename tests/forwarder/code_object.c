#include "code_object.h"

#include "forwarder.h"

/* Such as ".param .u64 .ptr .align 1 name" or ".param .align 4 .b8 name[12]". */
static void describe_parameter(const char *declaration, size_t *offset, FILE *description)
{
    char *line = checked(strndup(declaration, strcspn(declaration, ",)"))), *rest = NULL;
    size_t bytes = 0, alignment = 0;
    for (char *word = strtok_r(line, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest)) {
        if (!bytes && strcmp(word, ".align") == 0)
            alignment = strtoul(rest, NULL, 10);
        else if (!bytes && word[0] == '.' && strchr("bfsu", word[1]))
            bytes = strtoul(word + 2, NULL, 10) / 8;
        else if (strchr(word, '['))
            bytes *= strtoul(strchr(word, '[') + 1, NULL, 10);
    }
    alignment = alignment ? alignment : bytes ? bytes : 1;
    *offset = (*offset + alignment - 1) / alignment * alignment;
    fprintf(description, " %zu %zu", *offset, bytes);
    *offset += bytes;
    free(line);
}

static void describe_kernels(const char *ptx, FILE *sections[SECTIONS])
{
    Elf64_Sym symbol = {0};
    fwrite(&symbol, sizeof symbol, 1, sections[SYMBOL_SECTION]);
    fputc(0, sections[NAME_SECTION]);
    while ((ptx = strstr(ptx, ".entry "))) {
        ptx += strlen(".entry ");
        int length = (int)strcspn(ptx, "(");
        symbol = (Elf64_Sym){.st_name = (Elf64_Word)ftell(sections[NAME_SECTION]),
                             .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                             .st_shndx = CUBIN_SECTION};
        fwrite(&symbol, sizeof symbol, 1, sections[SYMBOL_SECTION]);
        fprintf(sections[NAME_SECTION], "%.*s.kd%c", length, ptx, 0);
        fprintf(sections[DESCRIPTION_SECTION], "%.*s", length, ptx);
        size_t offset = 0;
        const char *end = strchr(ptx, ')');
        for (const char *at = ptx; (at = strstr(at + 1, ".param ")) && at < end;)
            describe_parameter(at, &offset, sections[DESCRIPTION_SECTION]);
        fputc('\n', sections[DESCRIPTION_SECTION]);
    }
    fputc(0, sections[DESCRIPTION_SECTION]);
}

buffer wrap_cubin(buffer cubin, const char *ptx)
{
    static const Elf64_Word types[SECTIONS] = {SHT_NULL,     SHT_NOTE,   SHT_PROGBITS,
                                               SHT_PROGBITS, SHT_STRTAB, SHT_SYMTAB};
    buffer parts[SECTIONS];
    FILE *sections[SECTIONS];
    for (int i = 0; i < SECTIONS; i++)
        sections[i] = checked(open_memstream(&parts[i].bytes, &parts[i].size));
    fprintf(sections[NOTE_SECTION], "%c%s", 0xa0 | (int)strlen(TARGET_NAME), TARGET_NAME);
    fwrite(cubin.bytes, 1, cubin.size, sections[CUBIN_SECTION]);
    describe_kernels(ptx, sections);

    code_object object = {.header = {
                              .e_ident = ELFMAG "\2\1\1",
                              .e_type = ET_DYN,
                              .e_machine = EM_AMDGPU,
                              .e_shoff = offsetof(code_object, sections),
                              .e_shentsize = sizeof(Elf64_Shdr),
                              .e_shnum = SECTIONS,
                          }};
    buffer whole = {NULL, sizeof object};
    for (int i = 0; i < SECTIONS; i++) {
        fclose(sections[i]);
        whole.size = (whole.size + 15) / 16 * 16;
        object.sections[i] = (Elf64_Shdr){.sh_type = types[i],
                                          .sh_offset = whole.size,
                                          .sh_size = parts[i].size,
                                          .sh_link = i == SYMBOL_SECTION ? NAME_SECTION : 0};
        whole.size += parts[i].size;
    }
    whole.bytes = memcpy(checked(calloc(1, whole.size)), &object, sizeof object);
    for (int i = 0; i < SECTIONS; i++) {
        memcpy(whole.bytes + object.sections[i].sh_offset, parts[i].bytes, parts[i].size);
        free(parts[i].bytes);
    }
    return whole;
}
