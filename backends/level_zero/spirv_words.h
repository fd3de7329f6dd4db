/* Instructions and ids, for the two halves of the SPIR-V reader. */
#ifndef YK_LEVEL_ZERO_SPIRV_WORDS_H
#define YK_LEVEL_ZERO_SPIRV_WORDS_H

#include <string.h>

#include "backends/level_zero/spirv.h"

#define HEADER_WORDS 5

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
enum { MODE_LOCAL_SIZE = 17, MODE_LOCAL_SIZE_HINT = 18 };
enum { DECORATION_PACKED = 10, DECORATION_FAST_MATH = 40, DECORATION_LINKAGE = 41 };
enum { LINKAGE_IMPORT = 1, MATH_RECIPROCAL = 8, MATH_FAST = 16 };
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
static inline uint32_t word(instruction from, uint32_t index)
{
    uint32_t value = 0;
    if (index < from.words)
        memcpy(&value, from.start + 4 * (size_t)index, sizeof value);
    return value;
}

/* NULL unless it ends within the instruction. */
static inline const char *string(instruction from, uint32_t index)
{
    if (index >= from.words)
        return NULL;
    const char *text = from.start + 4 * (size_t)index;
    return memchr(text, 0, 4 * (size_t)(from.words - index)) ? text : NULL;
}

/* Of no words at the end, and at 0, which stands for none. */
static inline instruction instruction_at(const yk_spirv *spirv, uint32_t at)
{
    instruction found = {spirv->image + 4 * (size_t)at, at, 0, at && at < spirv->words};
    uint32_t first = word(found, 0);
    return (instruction){found.start, at, first & 0xffff, first >> 16};
}

#define EACH_INSTRUCTION(each, spirv, from, end)                                                   \
    for (instruction each = instruction_at(spirv, from); (each).words && (each).at < (end);        \
         (each) = instruction_at(spirv, (each).at + (each).words))

/* Id 0 takes all that is out of range, and is never defined. */
static inline yk_spirv_id *id_of(const yk_spirv *spirv, uint32_t id)
{
    return &spirv->ids[id < spirv->bound ? id : 0];
}

static inline instruction definition(const yk_spirv *spirv, uint32_t id)
{
    return instruction_at(spirv, id_of(spirv, id)->at);
}

#endif
