/* The work that queues carry. A command counts as a user of the memory and the module that it
 * names until it ends, and runs without the lock where it may take long. */
#include <stdlib.h>
#include <string.h>

#include "drivers/gpu/internal.h"

/* ---- Host functions ---- */

typedef struct call_command {
    sim_command command;
    void (*function)(void *);
    void *context;
} call_command;

static void run_call(sim_command *command, sim_device *device)
{
    (void)device;
    const call_command *call = (call_command *)command;
    sim_unlock();
    sim_in_callback = true;
    call->function(call->context);
    sim_in_callback = false;
    sim_lock();
}

static void end_step(sim_command *command)
{
    const call_command *call = (call_command *)command;
    call->function(call->context);
}

void sim_queue_call(sim_queue *queue, void (*function)(void *), void *context)
{
    call_command call = {{.run = run_call, .on_own_thread = true}, function, context};
    sim_queue_add(queue, sim_duplicate(&call, sizeof call));
}

void sim_queue_step(sim_queue *queue, void (*function)(void *), void *context)
{
    call_command call = {{.end = end_step}, function, context};
    sim_queue_add(queue, sim_duplicate(&call, sizeof call));
}

/* ---- Copies and fills ---- */

/* NULL for ordinary memory. */
static sim_allocation *use_rows(const void *start, size_t pitch, size_t row_bytes, size_t rows)
{
    bool released;
    sim_allocation *allocation = sim_find(start, &released);
    if (!allocation || !rows || !row_bytes)
        return NULL;
    size_t end = (size_t)((const char *)start - allocation->base) + (rows - 1) * pitch + row_bytes;
    SIM_REQUIRE(!released, "%p lies in released memory", start);
    SIM_REQUIRE(end <= allocation->bytes, "a range ends at byte %zu of an allocation of %zu", end,
                allocation->bytes);
    allocation->users++;
    return allocation;
}

static void stop_using(sim_allocation *allocation)
{
    if (allocation)
        allocation->users--;
}

static void copy_rows(const sim_copy *copy)
{
    for (size_t row = 0; row < copy->rows; row++)
        memmove((char *)copy->to + row * copy->to_pitch,
                (const char *)copy->from + row * copy->from_pitch, copy->row_bytes);
}

typedef struct copy_command {
    sim_command command;
    sim_copy copy;
    sim_allocation *to, *from;
    char staged[];
} copy_command;

static void run_copy(sim_command *command, sim_device *device)
{
    (void)device;
    copy_rows(&((copy_command *)command)->copy);
}

static void end_copy(sim_command *command)
{
    stop_using(((copy_command *)command)->to);
    stop_using(((copy_command *)command)->from);
}

void sim_queue_copy(sim_queue *queue, const sim_copy *copy)
{
    size_t width = copy->row_bytes, rows = copy->rows;
    copy_command *added = sim_grow(NULL, sizeof *added + (copy->staged ? width * rows : 0));
    *added = (copy_command){{.run = run_copy, .end = end_copy},
                            *copy,
                            use_rows(copy->to, copy->to_pitch, width, rows),
                            use_rows(copy->from, copy->from_pitch, width, rows)};
    if (copy->staged) {
        copy_rows(&(sim_copy){added->staged, copy->from, width, copy->from_pitch, width, rows, 0});
        added->copy.from = added->staged;
        added->copy.from_pitch = width;
    }
    sim_queue_add(queue, &added->command);
}

typedef struct fill_command {
    sim_command command;
    sim_fill fill;
    sim_allocation *to;
} fill_command;

static void run_fill(sim_command *command, sim_device *device)
{
    (void)device;
    const sim_fill *fill = &((fill_command *)command)->fill;
    for (size_t row = 0; row < fill->rows && fill->row_bytes; row++) {
        char *start = (char *)fill->to + row * fill->pitch;
        memcpy(start, fill->pattern, fill->pattern_bytes);
        for (size_t done = fill->pattern_bytes; done < fill->row_bytes; done *= 2)
            memcpy(start + done, start, done * 2 < fill->row_bytes ? done : fill->row_bytes - done);
    }
}

static void end_fill(sim_command *command)
{
    stop_using(((fill_command *)command)->to);
}

void sim_queue_fill(sim_queue *queue, const sim_fill *fill)
{
    SIM_REQUIRE(fill->pattern_bytes && fill->row_bytes % fill->pattern_bytes == 0,
                "a pattern of %zu bytes does not divide %zu", fill->pattern_bytes, fill->row_bytes);
    fill_command added = {{.run = run_fill, .end = end_fill},
                          *fill,
                          use_rows(fill->to, fill->pitch, fill->row_bytes, fill->rows)};
    sim_queue_add(queue, sim_duplicate(&added, sizeof added));
}

/* ---- Launches ---- */

typedef struct launch_command {
    sim_command command;
    sim_launch launch;
    uint32_t argument_count;
    bool names_released_memory;
    sim_allocation **used; /* for each argument, then the grid */
    sim_argument arguments[];
} launch_command;

static bool crashes(const launch_command *launch, sim_device *device)
{
    bool crash = device->crash_next || launch->names_released_memory;
    for (uint32_t i = 0; i <= launch->argument_count; i++)
        crash |= launch->used[i] && !sim_reaches(device, launch->used[i]);
    return crash;
}

static void run_launch(sim_command *command, sim_device *device)
{
    const sim_launch *launch = &((launch_command *)command)->launch;
    const uint32_t *grid = launch->device_grid ? launch->device_grid : launch->grid;
    if (crashes((launch_command *)command, device)) {
        device->faulted = true;
        return;
    }
    if (!grid[0] || !grid[1] || !grid[2])
        return;
    device->kernels_run++;
    if (launch->kernel) {
        sim_unlock();
        sim_kernel_run(launch->kernel, grid, launch->block, launch->arguments);
        sim_lock();
    }
}

static void end_launch(sim_command *command)
{
    launch_command *launch = (launch_command *)command;
    for (uint32_t i = 0; i <= launch->argument_count; i++)
        stop_using(launch->used[i]);
    sim_module_use(launch->launch.module, -1);
}

static sim_allocation *use_pointer(launch_command *launch, const void *value)
{
    void *pointer;
    bool released;
    memcpy(&pointer, value, sizeof pointer);
    sim_allocation *allocation = sim_find(pointer, &released);
    launch->names_released_memory |= released;
    if (!allocation || released)
        return NULL;
    allocation->users++;
    return allocation;
}

void sim_queue_launch(sim_queue *queue, const sim_launch *launch)
{
    uint32_t count = launch->kernel ? launch->kernel->parameter_count : 0;
    size_t bytes = sizeof(launch_command) + (count + 1) * (sizeof(sim_argument) + sizeof(void *));
    for (uint32_t i = 0; i < count; i++)
        bytes += launch->arguments[i].value ? launch->arguments[i].bytes : 0;

    launch_command *added = sim_new(bytes);
    added->command = (sim_command){.run = run_launch, .end = end_launch};
    added->launch = *launch;
    added->launch.arguments = added->arguments;
    added->argument_count = count;
    added->used = (sim_allocation **)&added->arguments[count];
    char *values = (char *)&added->used[count + 1];
    for (uint32_t i = 0; i < count; i++) {
        const sim_argument *given = &launch->arguments[i];
        added->arguments[i].bytes = given->bytes;
        if (!given->value)
            continue;
        added->arguments[i].value = memcpy(values, given->value, given->bytes);
        values += given->bytes;
        if (launch->kernel->parameters[i] == SIM_POINTER) {
            SIM_REQUIRE(given->bytes == sizeof(void *), "pointer argument %u of %s has %zu bytes",
                        i, launch->kernel->name, given->bytes);
            added->used[i] = use_pointer(added, given->value);
        }
    }
    added->used[count] = use_pointer(added, &launch->device_grid);
    sim_module_use(launch->module, 1);
    sim_queue_add(queue, &added->command);
}
