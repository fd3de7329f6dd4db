/* Loading code objects, whose kernels are described by a MessagePack note. */
#include "drivers/cuda_like/image.h"
#include "drivers/cuda_like/runtime.h"

/* ---- MessagePack, as far as LLVM writes it ---- */

typedef struct item {
    enum { NUMBER, TEXT, LIST, MAP } type;
    uint64_t value; /* or the length, or the count */
    const unsigned char *body;
} item;

static item sized_item(int type, const unsigned char *at, int bytes)
{
    item read = {type, 0, at + 1 + bytes};
    for (int i = 1; i <= bytes; i++)
        read.value = read.value << 8 | at[i];
    return read;
}

static item item_at(const unsigned char *at)
{
    unsigned tag = *at;
    if (tag < 0x80 || tag == 0xc2 || tag == 0xc3)
        return (item){NUMBER, tag < 0x80 ? tag : tag & 1, at + 1};
    if (tag < 0xa0)
        return (item){tag < 0x90 ? MAP : LIST, tag & 0xf, at + 1};
    if (tag < 0xc0)
        return (item){TEXT, tag & 0x1f, at + 1};
    if (tag >= 0xcc && tag <= 0xcf)
        return sized_item(NUMBER, at, 1 << (tag - 0xcc));
    if (tag >= 0xd9 && tag <= 0xdb)
        return sized_item(TEXT, at, 1 << (tag - 0xd9));
    SIM_REQUIRE(tag >= 0xdc && tag <= 0xdf, "MessagePack tag %#x is not simulated", tag);
    return sized_item(tag < 0xde ? LIST : MAP, at, 2 << (tag & 1));
}

static const unsigned char *end_of(item whole)
{
    const unsigned char *at = whole.body + (whole.type == TEXT ? whole.value : 0);
    uint64_t parts = whole.type == MAP ? 2 * whole.value : whole.type == LIST ? whole.value : 0;
    while (parts--)
        at = end_of(item_at(at));
    return at;
}

static bool starts_with(item text, const char *start)
{
    return text.value >= strlen(start) && memcmp(text.body, start, strlen(start)) == 0;
}

/* The number 0 if there is none. */
static item field(item map, const char *name)
{
    const unsigned char *at = map.body;
    for (uint64_t i = 0; i < map.value; i++) {
        item key = item_at(at), value = item_at(end_of(key));
        if (key.value == strlen(name) && starts_with(key, name))
            return value;
        at = end_of(value);
    }
    return (item){NUMBER, 0, at};
}

static uint32_t number(item map, const char *name)
{
    return (uint32_t)field(map, name).value;
}

/* ---- Code objects ---- */

static void read_function(module *owner, item kernel)
{
    item name = field(kernel, ".name"), arguments = field(kernel, ".args");
    function *read = module_add_function(owner, (const char *)name.body, name.value);
    read->max_threads = number(kernel, ".max_flat_workgroup_size");
    read->registers = number(kernel, ".vgpr_count");
    read->stack_bytes = number(kernel, ".private_segment_fixed_size");
    read->shared_bytes = number(kernel, ".group_segment_fixed_size");
    read->max_dynamic_shared_bytes =
        owner->context->device->model->max_shared_bytes - read->shared_bytes;
    const unsigned char *at = arguments.body;
    for (uint32_t i = 0; i < arguments.value; i++, at = end_of(item_at(at))) {
        item argument = item_at(at);
        if (!starts_with(field(argument, ".value_kind"), "hidden_"))
            function_set_parameter(
                read, i, (parameter){number(argument, ".offset"), number(argument, ".size")});
    }
}

/* A target ends in "--", the processor, and the features that the code insists on. */
static bool fits(const sim_model *model, const void *target, size_t length)
{
    char *copy = sim_duplicate(target, length), *rest = strstr(copy, "--gfx");
    const char *processor = rest ? strtok_r(rest + 2, ":", &rest) : NULL;
    bool fit = processor && strlen(processor) == strcspn(model->architecture, ":") &&
               strstr(model->architecture, processor);
    for (const char *feature; fit && (feature = strtok_r(NULL, ":", &rest));)
        fit = strstr(model->architecture, feature);
    free(copy);
    return fit;
}

static result read_code_object(module *owner, const void *elf)
{
    const Elf64_Shdr *section = elf_is(elf, EM_AMDGPU) ? elf_section(elf, ".note", "") : NULL;
    if (!section)
        return fail(hipErrorInvalidImage);
    const Elf64_Nhdr *note = (const Elf64_Nhdr *)elf_contents(elf, section);
    item root = item_at((const unsigned char *)(note + 1) + (note->n_namesz + 3) / 4 * 4);
    item target = field(root, "amdhsa.target"), kernels = field(root, "amdhsa.kernels");
    REFUSE_IF(!fits(owner->context->device->model, target.body, target.value),
              hipErrorNoBinaryForGpu);
    const unsigned char *at = kernels.body;
    for (uint64_t i = 0; i < kernels.value; i++, at = end_of(item_at(at)))
        read_function(owner, item_at(at));
    module_read_elf(owner, elf);
    return SUCCESS;
}

result face_read_image(module *owner, const void *image)
{
    static const char bundle[] = "__CLANG_OFFLOAD_BUNDLE__";
    if (strncmp(image, bundle, strlen(bundle)) != 0)
        return read_code_object(owner, image);

    struct {
        uint64_t offset, bytes, name_length;
    } entry;
    uint64_t count;
    const char *at = (const char *)image + strlen(bundle);
    memcpy(&count, at, sizeof count);
    for (at += sizeof count; count--; at += sizeof entry + entry.name_length) {
        memcpy(&entry, at, sizeof entry);
        if (fits(owner->context->device->model, at + sizeof entry, entry.name_length)) {
            void *aligned = sim_duplicate((const char *)image + entry.offset, entry.bytes);
            result code = read_code_object(owner, aligned);
            free(aligned);
            return code;
        }
    }
    return fail(hipErrorNoBinaryForGpu);
}
