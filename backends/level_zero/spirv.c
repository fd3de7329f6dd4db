/* Checks a module, and indexes its ids. */
#include <stdlib.h>

#include "backends/level_zero/driver.h"
#include "backends/level_zero/spirv_words.h"

#define MAGIC 0x07230203
#define MAX_BOUND 4194303   /* the specification's own limit */
#define MAX_SIZE UINT32_MAX /* sizes stop growing here */

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return alignment ? (size + alignment - 1) / alignment * alignment : size;
}

static void set_layout(yk_spirv_id *type, uint64_t size, uint64_t alignment)
{
    type->size = size < MAX_SIZE ? (uint32_t)size : MAX_SIZE;
    type->alignment = alignment < 128 ? (uint16_t)alignment : 128;
}

/* C's layout. The compiler has spelt out any further padding as members. */
static void lay_out_struct(const yk_spirv *spirv, instruction from, yk_spirv_id *type)
{
    uint64_t size = 0, alignment = 1;
    for (uint32_t i = 2; i < from.words; i++) {
        const yk_spirv_id *member = id_of(spirv, word(from, i));
        if (!member->alignment)
            return;
        uint64_t step = type->packed ? 1 : member->alignment;
        size = round_up(size, step) + member->size;
        alignment = step > alignment ? step : alignment;
    }
    set_layout(type, round_up(size, alignment), alignment);
}

static void lay_out(const yk_spirv *spirv, instruction from, yk_spirv_id *type)
{
    const yk_spirv_id *element = id_of(spirv, word(from, 2));
    if (from.opcode == OP_TYPE_INT || from.opcode == OP_TYPE_FLOAT) {
        set_layout(type, word(from, 2) / 8, word(from, 2) / 8);
    } else if (from.opcode == OP_TYPE_VECTOR) {
        uint64_t size = (uint64_t)element->size * (word(from, 3) == 3 ? 4 : word(from, 3));
        set_layout(type, size, size);
    } else if (from.opcode == OP_TYPE_ARRAY) {
        instruction length = definition(spirv, word(from, 3));
        uint64_t count = word(length, 4) ? MAX_SIZE : word(length, 3);
        if (length.opcode == OP_CONSTANT)
            set_layout(type, count * element->size, element->alignment);
    } else if (from.opcode == OP_TYPE_STRUCT) {
        lay_out_struct(spirv, from, type);
    } else {
        set_layout(type, sizeof(uint64_t), sizeof(uint64_t));
    }
}

static bool define(yk_spirv *spirv, instruction from, uint32_t id)
{
    if (!id || id >= spirv->bound || spirv->ids[id].at)
        return false;
    spirv->ids[id].at = from.at;
    return true;
}

/* Built-in functions are overloaded, and so mangled, or have reserved names. */
static void note_import(yk_spirv *spirv, uint32_t function)
{
    const char *name = string(instruction_at(spirv, id_of(spirv, function)->import_at), 3);
    if (name && strncmp(name, "_Z", 2) != 0 && strncmp(name, "__", 2) != 0 &&
        strncmp(name, "llvm.", 5) != 0)
        spirv->undefined = name;
}

/* False if it is malformed. */
static bool index_instruction(yk_spirv *spirv, instruction from)
{
    yk_spirv_id *target = id_of(spirv, word(from, 1));
    switch (from.opcode) {
    case OP_DECORATE:
        target->packed |= word(from, 2) == DECORATION_PACKED;
        spirv->fast_maths |=
            word(from, 2) == DECORATION_FAST_MATH && word(from, 3) & (MATH_RECIPROCAL | MATH_FAST);
        if (word(from, 2) == DECORATION_LINKAGE && word(from, from.words - 1) == LINKAGE_IMPORT)
            target->import_at = from.at;
        return true;
    case OP_GROUP_DECORATE:
        for (uint32_t i = 2; i < from.words; i++)
            id_of(spirv, word(from, i))->packed |= target->packed;
        return true;
    case OP_TYPE_FORWARD_POINTER:
        lay_out(spirv, from, target);
        return target != spirv->ids;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
    case OP_TYPE_VECTOR:
    case OP_TYPE_ARRAY:
    case OP_TYPE_STRUCT:
    case OP_TYPE_POINTER:
        lay_out(spirv, from, target);
        return define(spirv, from, word(from, 1));
    case OP_FUNCTION:
        note_import(spirv, word(from, 2));
        return define(spirv, from, word(from, 2));
    case OP_CONSTANT:
    case OP_SPEC_CONSTANT_OP:
    case OP_VARIABLE:
        return define(spirv, from, word(from, 2));
    default:
        return true;
    }
}

#define DAMAGED(...)                                                                               \
    YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT, "the SPIR-V is damaged: " __VA_ARGS__)

static yoke_status index_module(yk_spirv *spirv, yoke_failure *failure)
{
    bool in_function = false;
    spirv->declarations_end = spirv->words;
    for (uint32_t at = HEADER_WORDS; at < spirv->words;) {
        instruction each = instruction_at(spirv, at);
        if (each.words > spirv->words - at)
            return DAMAGED("it is truncated within the instruction at word %u", at);
        bool misplaced = each.opcode == (in_function ? OP_FUNCTION : OP_FUNCTION_END);
        if (!each.words || misplaced || !index_instruction(spirv, each))
            return DAMAGED("the instruction at word %u is malformed", at);
        if (each.opcode == OP_FUNCTION && at < spirv->declarations_end)
            spirv->declarations_end = at;
        in_function ^= each.opcode == OP_FUNCTION || each.opcode == OP_FUNCTION_END;
        at += each.words;
    }
    return in_function ? DAMAGED("it is truncated within a function") : YOKE_OK;
}

/* The format has no length, so a cut between two instructions shows only in what is missing. */
static yoke_status check_module(const yk_spirv *spirv, yoke_failure *failure)
{
    instruction model = {0};
    EACH_INSTRUCTION(each, spirv, HEADER_WORDS, spirv->words)
    {
        if (each.opcode == OP_MEMORY_MODEL)
            model = each;
        if (each.opcode == OP_ENTRY_POINT && !string(each, 3))
            return DAMAGED("an entry point has no name");
        if ((each.opcode == OP_ENTRY_POINT || each.opcode == OP_FUNCTION_CALL) &&
            definition(spirv, word(each, each.opcode == OP_ENTRY_POINT ? 2 : 3)).opcode !=
                OP_FUNCTION)
            return DAMAGED("it is truncated, or lacks a function that it names");
    }
    if (!model.words || model.at + model.words == spirv->words)
        return DAMAGED("it is truncated before its first declaration");
    if (word(model, 1) != ADDRESSING_PHYSICAL_64)
        return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED,
                            "SPIR-V for %s, and Level Zero takes OpenCL kernels for spir64",
                            word(model, 1) == 1 ? "32-bit addresses" : "Vulkan or OpenGL");
    return YOKE_OK;
}

yoke_status yk_spirv_read(const void *image, size_t bytes, yk_spirv *spirv, yoke_failure *failure)
{
    const instruction header = {.start = image,
                                .words = bytes / 4 < HEADER_WORDS ? bytes / 4 : HEADER_WORDS};
    *spirv = (yk_spirv){.image = image, .words = (uint32_t)(bytes / 4), .bound = word(header, 3)};
    if (word(header, 0) != MAGIC)
        return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT, "the image is not SPIR-V");
    if (bytes % 4 || header.words < HEADER_WORDS)
        return DAMAGED("it is truncated at %zu bytes", bytes);
    if (bytes > UINT32_MAX || !spirv->bound || spirv->bound > MAX_BOUND)
        return DAMAGED("it has %zu bytes and %u ids, and the limits are 4 GiB and %d", bytes,
                       spirv->bound, MAX_BOUND);
    spirv->ids = calloc(spirv->bound, sizeof *spirv->ids);
    if (!spirv->ids)
        return YK_ZE_NO_HOST_MEMORY();
    yoke_status status = index_module(spirv, failure);
    if (!status)
        status = check_module(spirv, failure);
    if (status)
        yk_spirv_release(spirv);
    return status;
}

void yk_spirv_release(yk_spirv *spirv)
{
    free(spirv->ids);
    spirv->ids = NULL;
}
