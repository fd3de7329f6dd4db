#include "queue/command.h"

#include <string.h>

#include "device/accelerator.h"

const uint64_t yk_hidden_argument = 0;

static size_t words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static uint64_t *values_of(const yk_command *command)
{
    return (uint64_t *)(command + 1) + words_for(command->argument_count * sizeof(uint32_t));
}

static yk_overlap overlap_of(const yk_command *command)
{
    enum { LEAST_BLOCK_SHARE = 64 }; /* a compute unit takes only so many blocks, however small */
    const yoke_backend_function *function = &command->function->loaded;
    const yoke_device_properties *device = &yk.devices[command->function->device];
    if (!function->early_threads)
        return (yk_overlap){0};
    /* What a block takes of a compute unit, counted in threads. */
    uint64_t share = (uint64_t)command->block[0] * command->block[1] * command->block[2];
    uint64_t shared = command->shared_bytes + function->properties.shared_bytes;
    if (shared * device->max_unit_threads > share * device->max_shared_bytes)
        share = shared * device->max_unit_threads / device->max_shared_bytes;
    if (share < LEAST_BLOCK_SHARE)
        share = LEAST_BLOCK_SHARE;
    double blocks = (double)command->grid[0] * command->grid[1] * command->grid[2];
    return (yk_overlap){.waits = true,
                        .releases = blocks <= (double)function->releasing_blocks,
                        .crowds = blocks * (double)share > (double)function->early_threads};
}

void yk_command_pack(yk_command *command, const yk_call *call)
{
    const yoke_backend_launch *launch = &call->launch;
    uint32_t count = launch->argument_count;
    command->function = call->function;
    memcpy(command->grid, launch->grid, sizeof command->grid);
    memcpy(command->block, launch->block, sizeof command->block);
    command->shared_bytes = launch->shared_bytes;
    command->argument_count = count;
    if (count % 2)
        command->sizes[count] = 0;

    uint64_t *value = values_of(command);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = command->sizes[i] = launch->argument_sizes[i];
        /* A constant size makes the common copies single moves. */
        if (size == 8) {
            memcpy(value++, launch->arguments[i], 8);
        } else if (size == 4) {
            *value = 0;
            memcpy(value++, launch->arguments[i], 4);
        } else {
            value[words_for(size) - 1] = 0;
            memcpy(value, launch->arguments[i], size);
            value += words_for(size);
        }
    }
    command->overlap = overlap_of(command);
    command->bytes = (uint32_t)((char *)value - (char *)command);
}

void yk_command_unpack(const yk_command *command, yoke_backend_launch *launch, void **arguments)
{
    uint32_t count = command->argument_count;
    launch->function = command->function->loaded.handle;
    memcpy(launch->grid, command->grid, sizeof launch->grid);
    memcpy(launch->block, command->block, sizeof launch->block);
    launch->shared_bytes = command->shared_bytes;
    launch->argument_count = count;
    launch->arguments = arguments;
    launch->argument_sizes = command->sizes;
    launch->attributes = NULL;

    uint64_t *value = values_of(command);
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = value;
        value += words_for(command->sizes[i]);
    }
    arguments[count] = (void *)&yk_hidden_argument;
}
