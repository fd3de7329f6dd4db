#include "backends/level_zero/spirv.h"

#include <stdlib.h>
#include <string.h>

#include "backends/level_zero/driver.h"

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define MAX_BOUND 4194303   /* the specification's own limit */
#define MAX_SIZE UINT32_MAX /* sizes stop growing here */

enum {
    OP_MEMORY_MODEL = 14,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_TYPE_VECTOR = 23,
    OP_TYPE_ARRAY = 28,
    OP_TYPE_STRUCT = 30,
    OP_TYPE_POINTER = 32,
    OP_TYPE_FORWARD_POINTER = 39,
    OP_CONSTANT = 43,
    OP_SPEC_CONSTANT_OP = 52,
    OP_FUNCTION = 54,
    OP_FUNCTION_PARAMETER = 55,
    OP_FUNCTION_END = 56,
    OP_FUNCTION_CALL = 57,
    OP_VARIABLE = 59,
    OP_LOAD = 61,
    OP_STORE = 62,
    OP_COPY_MEMORY_SIZED = 64,
    OP_ACCESS_CHAIN = 65,
    OP_IN_BOUNDS_PTR_ACCESS_CHAIN = 70,
    OP_DECORATE = 71,
    OP_GROUP_DECORATE = 74,
    OP_CONVERT_PTR_TO_U = 117,
    OP_BITCAST = 124,
    OP_SELECT = 169,
    OP_ATOMIC_LOAD = 227,
    OP_ATOMIC_STORE = 228,
    OP_ATOMIC_XOR = 242,
    OP_PHI = 245,
};
enum { ADDRESSING_PHYSICAL_64 = 2, MODEL_KERNEL = 6 };
enum { MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_HINT = 18, MODE_SUB_GROUP_SIZE = 35 };
enum { DECORATION_PACKED = 10, DECORATION_LINKAGE = 41, LINKAGE_IMPORT = 1 };
enum { STORAGE_WORKGROUP = 4, STORAGE_FUNCTION = 7 };

typedef struct yk_spirv_id {
    uint32_t at;        /* the word at which it is defined, if it is of a kind that matters */
    uint32_t import_at; /* of its linkage decoration */
    uint32_t size;      /* of a type; 0 if not known */
    uint16_t alignment;
    bool packed;
} yk_spirv_id;

typedef struct instruction {
    const char *start;
    uint32_t at, opcode, words;
} instruction;

/* Zero past the end, which is no id: a short instruction needs no check of its own. */
static uint32_t word(instruction from, uint32_t index)
{
    uint32_t value = 0;
    if (index < from.words)
        memcpy(&value, from.start + 4 * (size_t)index, sizeof value);
    return value;
}

/* NULL unless it ends within the instruction. */
static const char *string(instruction from, uint32_t index)
{
    if (index >= from.words)
        return NULL;
    const char *text = from.start + 4 * (size_t)index;
    return memchr(text, 0, 4 * (size_t)(from.words - index)) ? text : NULL;
}

/* Of no words at the end, and at 0, which stands for none. */
static instruction instruction_at(const yk_spirv *spirv, uint32_t at)
{
    instruction found = {spirv->image + 4 * (size_t)at, at, 0, at && at < spirv->words};
    uint32_t first = word(found, 0);
    return (instruction){found.start, at, first & 0xffff, first >> 16};
}

#define EACH_INSTRUCTION(each, spirv, from, end)                                                   \
    for (instruction each = instruction_at(spirv, from); (each).words && (each).at < (end);        \
         (each) = instruction_at(spirv, (each).at + (each).words))

/* Id 0 takes all that is out of range, and is never defined. */
static yk_spirv_id *id_of(const yk_spirv *spirv, uint32_t id)
{
    return &spirv->ids[id < spirv->bound ? id : 0];
}

static instruction definition(const yk_spirv *spirv, uint32_t id)
{
    return instruction_at(spirv, id_of(spirv, id)->at);
}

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

static const char *kernel_name(instruction from)
{
    return from.opcode == OP_ENTRY_POINT && word(from, 1) == MODEL_KERNEL ? string(from, 3) : NULL;
}

void yk_spirv_each_kernel(const yk_spirv *spirv, void (*found)(void *context, const char *name),
                          void *context)
{
    EACH_INSTRUCTION(each, spirv, HEADER_WORDS, spirv->declarations_end)
    if (kernel_name(each))
        found(context, kernel_name(each));
}

/* The words of an instruction that may name a variable or a function, and are never literals. */
typedef struct word_range {
    uint32_t first, last;
} word_range;

static word_range pointer_operands(instruction from)
{
    uint32_t op = from.opcode;
    if ((op >= OP_STORE && op <= OP_COPY_MEMORY_SIZED) || op == OP_ATOMIC_STORE)
        return (word_range){1, 2};
    if (op == OP_LOAD || (op >= OP_ACCESS_CHAIN && op <= OP_IN_BOUNDS_PTR_ACCESS_CHAIN) ||
        (op >= OP_CONVERT_PTR_TO_U && op <= OP_BITCAST) ||
        (op >= OP_ATOMIC_LOAD && op <= OP_ATOMIC_XOR))
        return (word_range){3, 3};
    if (op == OP_FUNCTION_CALL || op == OP_SELECT || op == OP_PHI)
        return (word_range){3, from.words};
    if (op == OP_SPEC_CONSTANT_OP)
        return (word_range){4, 4};
    return (word_range){1, 0};
}

/* The ids that a kernel leads to: `pending` has room for each once. */
typedef struct id_walk {
    const yk_spirv *spirv;
    bool *seen;
    uint32_t *pending, pending_count;
} id_walk;

static void visit(id_walk *walk, uint32_t id)
{
    if (!id_of(walk->spirv, id)->at || walk->seen[id])
        return;
    walk->seen[id] = true;
    walk->pending[walk->pending_count++] = id;
}

static void visit_operands(id_walk *walk, instruction from)
{
    word_range range = pointer_operands(from);
    for (uint32_t i = range.first; i <= range.last; i++)
        visit(walk, word(from, i));
}

static yoke_status add_up_shared(const yk_spirv *spirv, uint32_t function, uint64_t *bytes,
                                 yoke_failure *failure)
{
    id_walk walk = {spirv, calloc(spirv->bound, sizeof(bool)),
                    calloc(spirv->bound, sizeof(uint32_t)), 0};
    yoke_status status = walk.seen && walk.pending ? YOKE_OK : YK_ZE_NO_HOST_MEMORY();
    if (!status)
        visit(&walk, function);
    while (walk.pending_count) {
        instruction found = definition(spirv, walk.pending[--walk.pending_count]);
        visit_operands(&walk, found);
        if (found.opcode == OP_VARIABLE && word(found, 3) == STORAGE_WORKGROUP)
            *bytes += id_of(spirv, word(definition(spirv, word(found, 1)), 3))->size;
        if (found.opcode != OP_FUNCTION)
            continue;
        for (; found.opcode != OP_FUNCTION_END;
             found = instruction_at(spirv, found.at + found.words))
            visit_operands(&walk, found);
    }
    free(walk.seen);
    free(walk.pending);
    return status;
}

static yoke_parameter parameter_of(const yk_spirv *spirv, instruction type)
{
    uint32_t size = id_of(spirv, word(type, 1))->size;
    switch (type.opcode) {
    case OP_TYPE_INT:
        return (yoke_parameter){size, YOKE_KIND_INTEGER};
    case OP_TYPE_FLOAT: /* hosts spell a half in many ways */
        return (yoke_parameter){size, size < sizeof(float) ? YOKE_KIND_UNKNOWN : YOKE_KIND_FLOAT};
    case OP_TYPE_VECTOR:
    case OP_TYPE_STRUCT:
        return (yoke_parameter){size, YOKE_KIND_STRUCT};
    case OP_TYPE_POINTER: /* one to a kernel's private memory stands for a struct by value */
        if (word(type, 2) == STORAGE_FUNCTION)
            return (yoke_parameter){id_of(spirv, word(type, 3))->size, YOKE_KIND_STRUCT};
        return (yoke_parameter){size, YOKE_KIND_POINTER};
    default:
        return (yoke_parameter){0, YOKE_KIND_UNKNOWN};
    }
}

static yoke_status read_parameters(const yk_spirv *spirv, instruction function, const char *name,
                                   yk_spirv_kernel *kernel, yoke_failure *failure)
{
    yoke_parameter parameters[YOKE_MAX_ARGUMENTS];
    EACH_INSTRUCTION(each, spirv, function.at, spirv->words)
    {
        if (each.opcode == OP_FUNCTION_END)
            break;
        if (each.opcode != OP_FUNCTION_PARAMETER)
            continue;
        if (kernel->takes_dynamic_shared)
            return YK_ZE_REFUSE(
                YOKE_ERROR_UNSUPPORTED,
                "parameter %u of \"%s\" is in local memory, and only the last may be",
                kernel->parameter_count, name);
        instruction type = definition(spirv, word(each, 1));
        if (type.opcode == OP_TYPE_POINTER && word(type, 2) == STORAGE_WORKGROUP) {
            kernel->takes_dynamic_shared = true;
            continue;
        }
        if (kernel->parameter_count == YOKE_MAX_ARGUMENTS)
            return YK_ZE_REFUSE(YOKE_ERROR_UNSUPPORTED, "\"%s\" has more than %d parameters", name,
                                YOKE_MAX_ARGUMENTS);
        parameters[kernel->parameter_count] = parameter_of(spirv, type);
        kernel->argument_bytes += parameters[kernel->parameter_count++].size;
    }
    kernel->parameters = malloc((kernel->parameter_count + 1) * sizeof *parameters);
    if (!kernel->parameters)
        return YK_ZE_NO_HOST_MEMORY();
    memcpy(kernel->parameters, parameters, kernel->parameter_count * sizeof *parameters);
    return YOKE_OK;
}

static void read_modes(const yk_spirv *spirv, uint32_t function, yk_spirv_kernel *kernel)
{
    EACH_INSTRUCTION(each, spirv, HEADER_WORDS, spirv->declarations_end)
    {
        if (each.opcode != OP_EXECUTION_MODE || word(each, 1) != function)
            continue;
        for (uint32_t axis = 0; axis < 3 && word(each, 2) == MODE_LOCAL_SIZE; axis++)
            kernel->required_block[axis] = word(each, 3 + axis);
        if (word(each, 2) == MODE_LOCAL_SIZE_HINT)
            kernel->hinted_threads = (uint64_t)word(each, 3) * word(each, 4) * word(each, 5);
        if (word(each, 2) == MODE_SUB_GROUP_SIZE)
            kernel->required_sub_group = word(each, 3);
    }
}

yoke_status yk_spirv_find_kernel(const yk_spirv *spirv, const char *name, yk_spirv_kernel *kernel,
                                 yoke_failure *failure)
{
    *kernel = (yk_spirv_kernel){0};
    EACH_INSTRUCTION(each, spirv, HEADER_WORDS, spirv->declarations_end)
    {
        if (!kernel_name(each) || strcmp(kernel_name(each), name) != 0)
            continue;
        uint32_t function = word(each, 2);
        read_modes(spirv, function, kernel);
        YK_TRY(add_up_shared(spirv, function, &kernel->shared_bytes, failure));
        return read_parameters(spirv, definition(spirv, function), name, kernel, failure);
    }
    return YK_ZE_REFUSE(YOKE_ERROR_INVALID_ARGUMENT, "the module has no kernel \"%s\"", name);
}
