#include "drivers/cuda_like/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "drivers/gpu/gpu.h"

bool elf_is(const void *image, unsigned machine)
{
    return strncmp(image, ELFMAG, SELFMAG) == 0 &&
           ((const Elf64_Ehdr *)image)->e_machine == machine;
}

static const Elf64_Shdr *sections(const Elf64_Ehdr *elf)
{
    return (const Elf64_Shdr *)((const char *)elf + elf->e_shoff);
}

const char *elf_contents(const void *elf, const Elf64_Shdr *section)
{
    return (const char *)elf + section->sh_offset;
}

const Elf64_Shdr *elf_section(const void *elf, const char *prefix, const char *name)
{
    const Elf64_Ehdr *header = elf;
    const char *names = elf_contents(elf, &sections(elf)[header->e_shstrndx]);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const char *own = names + sections(elf)[i].sh_name;
        if (strncmp(own, prefix, strlen(prefix)) == 0 && strcmp(own + strlen(prefix), name) == 0)
            return &sections(elf)[i];
    }
    return NULL;
}

const Elf64_Sym *elf_symbols(const void *elf, size_t *count)
{
    const Elf64_Shdr *table = elf_section(elf, ".symtab", "");
    *count = table ? table->sh_size / sizeof(Elf64_Sym) : 0;
    return table ? (const Elf64_Sym *)elf_contents(elf, table) : NULL;
}

const char *elf_symbol_name(const void *elf, const Elf64_Sym *symbol)
{
    return elf_contents(elf, elf_section(elf, ".strtab", "")) + symbol->st_name;
}

const Elf64_Shdr *elf_symbol_section(const void *elf, const Elf64_Sym *symbol)
{
    bool defined = symbol->st_shndx && symbol->st_shndx < ((const Elf64_Ehdr *)elf)->e_shnum;
    return defined ? &sections(elf)[symbol->st_shndx] : NULL;
}

char *elf_source_folder(const void *elf)
{
    /* FNV-1a over all before the section headers, which both compilers put after the contents. */
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < ((const Elf64_Ehdr *)elf)->e_shoff; i++)
        hash = (hash ^ ((const unsigned char *)elf)[i]) * 0x100000001b3;
    char *folder;
    SIM_REQUIRE(asprintf(&folder, "%s/%016" PRIx64, SOURCES_FOLDER, hash) > 0, "no memory");
    return folder;
}
