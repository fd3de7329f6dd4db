/* What a checked module says of its kernels. */
#include <stdlib.h>

#include "backends/level_zero/driver.h"
#include "backends/level_zero/spirv_words.h"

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
