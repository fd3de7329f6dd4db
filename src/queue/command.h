/* A checked launch with its arguments copied: what batches hold and graphs record. Equal launches
 * have equal bytes, so they can be compared whole. */
#ifndef YK_QUEUE_COMMAND_H
#define YK_QUEUE_COMMAND_H

#include "kernel/function.h"

enum { YK_COMMAND_ALIGNMENT = 16 };

typedef struct yk_command {
    _Alignas(YK_COMMAND_ALIGNMENT) const yk_function *function;
    uint32_t bytes; /* with the sizes, and the values after them */
    uint32_t grid[3], block[3];
    uint32_t shared_bytes;
    uint32_t argument_count;
    uint32_t sizes[];
} yk_command;

/* A launch as a backend takes it, with room for what it points to. */
typedef struct yk_call {
    yoke_backend_launch launch;
    void *arguments[YOKE_MAX_ARGUMENTS + 1];
    uint32_t sizes[YOKE_MAX_ARGUMENTS];
} yk_call;

extern const uint64_t yk_hidden_argument;

size_t yk_command_size(const yoke_backend_launch *launch);

/* `command` has room for `bytes`, which came from yk_command_size. */
void yk_command_pack(yk_command *command, size_t bytes, const yk_function *function,
                     const yoke_backend_launch *launch);

/* `arguments` has room for one more than the command's count, and will point into it. */
void yk_command_unpack(const yk_command *command, yoke_backend_launch *launch, void **arguments);

#endif
