#include "queue/command.h"

#include <string.h>

const uint64_t yk_hidden_argument = 0;

/* Each value is aligned as any type of its size may need. */
static size_t align_for(size_t offset, size_t size)
{
    size_t mask = (~size & (size - 1)) % YK_COMMAND_ALIGNMENT;
    return (offset + mask) & ~mask;
}

static size_t values_offset(uint32_t count)
{
    return offsetof(yk_command, sizes) + count * sizeof(uint32_t);
}

size_t yk_command_size(const yoke_backend_launch *launch)
{
    size_t offset = values_offset(launch->argument_count);
    for (uint32_t i = 0; i < launch->argument_count; i++)
        offset = align_for(offset, launch->argument_sizes[i]) + launch->argument_sizes[i];
    return align_for(offset, YK_COMMAND_ALIGNMENT);
}

void yk_command_pack(yk_command *command, size_t bytes, const yk_function *function,
                     const yoke_backend_launch *launch)
{
    memset(command, 0, bytes);
    command->function = function;
    command->bytes = (uint32_t)bytes;
    memcpy(command->grid, launch->grid, sizeof command->grid);
    memcpy(command->block, launch->block, sizeof command->block);
    command->shared_bytes = launch->shared_bytes;
    command->argument_count = launch->argument_count;

    size_t offset = values_offset(launch->argument_count);
    for (uint32_t i = 0; i < launch->argument_count; i++) {
        size_t size = command->sizes[i] = launch->argument_sizes[i];
        char *value = (char *)command + (offset = align_for(offset, size));
        /* A constant size makes the common copies single moves. */
        if (size == 8)
            memcpy(value, launch->arguments[i], 8);
        else if (size == 4)
            memcpy(value, launch->arguments[i], 4);
        else
            memcpy(value, launch->arguments[i], size);
        offset += size;
    }
}

void yk_command_unpack(const yk_command *command, yoke_backend_launch *launch, void **arguments)
{
    *launch = (yoke_backend_launch){
        .function = command->function->loaded.handle,
        .shared_bytes = command->shared_bytes,
        .argument_count = command->argument_count,
        .arguments = arguments,
        .argument_sizes = command->sizes,
    };
    memcpy(launch->grid, command->grid, sizeof launch->grid);
    memcpy(launch->block, command->block, sizeof launch->block);

    size_t offset = values_offset(command->argument_count);
    for (uint32_t i = 0; i < command->argument_count; i++) {
        offset = align_for(offset, command->sizes[i]);
        arguments[i] = (char *)command + offset;
        offset += command->sizes[i];
    }
    arguments[command->argument_count] = (void *)&yk_hidden_argument;
}
