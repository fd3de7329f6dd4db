/* Reading the ELF images of both vendors, and finding the source that one was compiled from. Like
 * a real driver, this trusts the image. */
#ifndef SIM_CUDA_LIKE_IMAGE_H
#define SIM_CUDA_LIKE_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

#define SOURCE_FILE "@source.cl" /* no header has this name */

bool elf_is(const void *image, unsigned machine);
/* NULL if there is none named `prefix` and then `name`. */
const Elf64_Shdr *elf_section(const void *elf, const char *prefix, const char *name);
const char *elf_contents(const void *elf, const Elf64_Shdr *section);
const Elf64_Sym *elf_symbols(const void *elf, size_t *count);
const char *elf_symbol_name(const void *elf, const Elf64_Sym *symbol);
const Elf64_Shdr *elf_symbol_section(const void *elf, const Elf64_Sym *symbol); /* or NULL */

/* Where the compiler's front puts the source and the headers of an image. The caller frees it. */
char *elf_source_folder(const void *elf);

#endif
