/* Loading images. nvJitLink does the driver's work of making a cubin from PTX or a fatbin. */
#include <nvJitLink.h>
#include <stdio.h>

#include "drivers/cuda_like/image.h"
#include "drivers/cuda_like/runtime.h"

/* A .nv.info section is a list of records: a format, an attribute, and 16 bits that in one format
 * count the bytes that follow. */
enum { SIZED_RECORD = 4, ENTRY_POINT = 0x10 };
enum {
    MAX_THREADS = 0x05,
    FRAME_BYTES = 0x11,
    PARAMETER = 0x17,
    REGISTERS = 0x2f,
    CLUSTER = 0x3d,
    LARGE_PARAMETER = 0x45
};

static void read_record(function *read, size_t symbol, unsigned attribute, const uint32_t words[3])
{
    if (attribute == MAX_THREADS)
        read->max_threads = words[0] * words[1] * words[2];
    else if (attribute == CLUSTER)
        memcpy(read->required_cluster, words, sizeof read->required_cluster);
    else if (attribute == REGISTERS && words[0] == symbol)
        read->registers = words[1];
    else if (attribute == FRAME_BYTES && words[0] == symbol)
        read->stack_bytes = words[1];
    else if (attribute == PARAMETER || attribute == LARGE_PARAMETER)
        function_set_parameter(read, words[1] & 0xffff,
                               (parameter){words[1] >> 16, attribute == PARAMETER
                                                               ? words[2] >> 18
                                                               : words[2] & 0xffff});
}

static void read_records(function *read, size_t symbol, const void *elf, const Elf64_Shdr *section)
{
    for (size_t at = 0; section && at < section->sh_size;) {
        const unsigned char *record = (const unsigned char *)elf_contents(elf, section) + at;
        size_t bytes = record[0] == SIZED_RECORD ? record[2] | record[3] << 8 : 0;
        uint32_t words[3] = {0};
        memcpy(words, record + 4, bytes < sizeof words ? bytes : sizeof words);
        read_record(read, symbol, record[1], words);
        at += 4 + bytes;
    }
}

static void read_function(module *owner, const void *elf, const char *name, size_t symbol)
{
    const sim_model *model = owner->context->device->model;
    function *read = module_add_function(owner, name, strlen(name));
    read->max_threads = model->max_block_threads;
    read_records(read, symbol, elf, elf_section(elf, ".nv.info", ""));
    read_records(read, symbol, elf, elf_section(elf, ".nv.info.", name));
    if (read->max_threads > function_register_threads(read))
        read->max_threads = function_register_threads(read);

    /* From sm_90 on, the section includes what the device reserves for each block. */
    const Elf64_Shdr *shared = elf_section(elf, ".nv.shared.", name);
    uint32_t reserved = model->major >= 9 ? model->unit_shared_bytes - model->max_shared_bytes : 0;
    if (shared && shared->sh_size > reserved)
        read->shared_bytes = (uint32_t)shared->sh_size - reserved;
    read->max_dynamic_shared_bytes = SHARED_BYTES_WITHOUT_OPT_IN - read->shared_bytes;
}

static result read_cubin(module *owner, const Elf64_Ehdr *elf)
{
    const sim_model *model = owner->context->device->model;
    uint32_t target = (elf->e_ident[EI_ABIVERSION] >= 8 ? elf->e_flags >> 8 : elf->e_flags) & 0xff;
    REFUSE_IF(target / 10 != model->major || target % 10 > model->minor,
              CUDA_ERROR_NO_BINARY_FOR_GPU);
    size_t count;
    const Elf64_Sym *symbols = elf_symbols(elf, &count);
    for (size_t i = 0; i < count; i++)
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_other & ENTRY_POINT)
            read_function(owner, elf, elf_symbol_name(elf, &symbols[i]), i);
    module_read_elf(owner, elf);
    return SUCCESS;
}

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

static result link_and_read(module *owner, const void *image, nvJitLinkHandle linker)
{
    const fatbin_header *fatbin = image;
    bool is_fatbin = strncmp(image, "\x50\xed\x55\xba", 4) == 0;
    size_t bytes = is_fatbin ? fatbin->header_bytes + fatbin->body_bytes : strlen(image) + 1;
    nvJitLinkInputType type = is_fatbin ? NVJITLINK_INPUT_FATBIN : NVJITLINK_INPUT_PTX;
    if (nvJitLinkAddData(linker, type, image, bytes, "image") || nvJitLinkComplete(linker) ||
        nvJitLinkGetLinkedCubinSize(linker, &bytes))
        return is_fatbin ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_ERROR_INVALID_PTX;
    void *cubin = sim_new(bytes);
    nvJitLinkGetLinkedCubin(linker, cubin);
    result code = read_cubin(owner, cubin);
    free(cubin);
    return code;
}

result face_read_image(module *owner, const void *image)
{
    if (elf_is(image, EM_CUDA))
        return read_cubin(owner, image);
    char option[32];
    nvJitLinkHandle linker;
    snprintf(option, sizeof option, "-arch=%s", owner->context->device->model->architecture);
    SIM_REQUIRE(nvJitLinkCreate(&linker, 2, (const char *[]){option, "-no-cache"}) ==
                    NVJITLINK_SUCCESS,
                "nvJitLink refuses %s", option);
    result code = link_and_read(owner, image, linker);
    nvJitLinkDestroy(&linker);
    return code;
}

CALL(cuModuleLoadDataEx, )
(CUmodule *handle, const void *image, unsigned count, CUjit_option *options, void **values)
{
    ENTER(CONTEXT | UNSAFE);
    result code = module_load(handle, image);
    char *log = NULL;
    size_t log_bytes = 0;
    for (unsigned i = 0; i < count; i++) {
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            log = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            log_bytes = (size_t)values[i];
    }
    if (log && code == CUDA_ERROR_INVALID_PTX)
        snprintf(log, log_bytes, "ptxas fatal: the PTX does not assemble");
    return code;
}
