/* Checking, packing and running launches. */
#include "drivers/cuda_like/runtime.h"

static uint32_t divide_up(size_t value, uint32_t unit)
{
    return (uint32_t)((value + unit - 1) / unit);
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* A unit has four schedulers, each with a quarter of the registers, given out eight at a time. */
uint32_t function_register_threads(const function *asked)
{
    const sim_model *model = asked->module->context->device->model;
    uint32_t registers = 8 * divide_up(asked->registers ? asked->registers : 1, 8);
    return model->unit_registers / 4 / (registers * model->max_sub_group) * 4 *
           model->max_sub_group;
}

uint32_t function_occupancy(const function *asked, uint32_t threads, size_t dynamic_bytes)
{
    const sim_model *model = asked->module->context->device->model;
    if (threads > asked->max_threads || dynamic_bytes > asked->max_dynamic_shared_bytes)
        return 0;
    uint32_t lanes = model->max_sub_group * divide_up(threads, model->max_sub_group);
    uint32_t reserved = model->unit_shared_bytes - model->max_shared_bytes;
    uint32_t shared = 128 * divide_up(asked->shared_bytes + dynamic_bytes + reserved, 128);
    uint32_t blocks = least(model->unit_threads, function_register_threads(asked)) / lanes;
    return least(least(blocks, model->unit_blocks),
                 model->unit_shared_bytes / (shared ? shared : 1));
}

result launch_check(const launch *checked)
{
    const function *called = function_of(checked->function);
    const sim_model *model = called->module->context->device->model;
    uint64_t threads = 1, blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        REFUSE_IF(!checked->grid[axis] || checked->grid[axis] > model->max_grid[axis] ||
                      !checked->block[axis] || checked->block[axis] > model->max_block[axis],
                  INVALID_VALUE);
        threads *= checked->block[axis];
        blocks *= checked->grid[axis];
    }
    REFUSE_IF(threads > model->max_block_threads ||
                  checked->shared_bytes > called->max_dynamic_shared_bytes,
              INVALID_VALUE);
    REFUSE_IF(threads > called->max_threads, ERROR(LAUNCH_OUT_OF_RESOURCES, LaunchFailure));
    TRY(face_check_launch(called, checked));
    uint64_t resident = (uint64_t)model->compute_units *
                        function_occupancy(called, (uint32_t)threads, checked->shared_bytes);
    REFUSE_IF(checked->cooperative && blocks > resident,
              ERROR(COOPERATIVE_LAUNCH_TOO_LARGE, CooperativeLaunchTooLarge));
    return SUCCESS;
}

result launch_pack(launch *packed, void **arguments, void **extra)
{
    const function *called = function_of(packed->function);
    const parameter *parameters = called->parameters;
    uint32_t count = called->parameter_count;
    SIM_REQUIRE(!extra, "arguments in one buffer are not simulated");
    TRY(launch_check(packed));
    if (count && !arguments)
        return fail(INVALID_VALUE);
    packed->argument_bytes = count ? parameters[count - 1].offset + parameters[count - 1].size : 0;
    packed->arguments = sim_new(packed->argument_bytes);
    for (uint32_t i = 0; i < count; i++)
        memcpy(packed->arguments + parameters[i].offset, arguments[i], parameters[i].size);
    return SUCCESS;
}

result launch_submit(stream_handle handle, launch given, void **arguments, void **extra)
{
    stream *on;
    TRY(stream_use(handle, &on));
    REFUSE_IF(function_of(given.function)->module->context != on->context ||
                  on->context != face_context(),
              ERROR(INVALID_HANDLE, InvalidDevice));
    SIM_REQUIRE(!given.cooperative || !on->capture || EITHER(true, HIP_VERSION_MAJOR >= 7),
                "ROCm 6 runs a cooperative kernel that it should capture");
    TRY(launch_pack(&given, arguments, extra));
    result code = stream_submit(on, &(work){LAUNCH, .launch = given});
    free(given.arguments);
    return code;
}

/* A mangled name is _Z, the length of the name in the source, that name, and the parameters. */
static const sim_kernel *find_kernel(const function *called)
{
    sim_module *code = called->module->code;
    char *name = called->symbol;
    size_t length = strncmp(name, "_Z", 2) == 0 ? strtoul(name + 2, &name, 10) : strlen(name);
    const char *log = sim_module_build(code);
    SIM_REQUIRE(!log, "the source of %s is not OpenCL C:\n%s", called->symbol, log);
    /* PoCL's own macros put this before the name of one of OpenCL's functions. */
    static const char prefix[] = "_cl_";
    char *renamed = sim_new(sizeof prefix + length);
    memcpy(stpcpy(renamed, prefix), name, length);
    const sim_kernel *kernel = sim_module_kernel(code, renamed + strlen(prefix));
    if (!kernel)
        kernel = sim_module_kernel(code, renamed);
    free(renamed);
    SIM_REQUIRE(kernel && kernel->parameter_count == called->parameter_count,
                "%s has no twin in OpenCL C", called->symbol);
    return kernel;
}

void launch_enqueue(sim_queue *queue, const launch *given)
{
    function *called = function_of(given->function);
    if (!called->kernel && called->module->runnable)
        called->kernel = find_kernel(called);
    sim_argument *arguments = sim_new(called->parameter_count * sizeof *arguments);
    for (uint32_t i = 0; called->kernel && i < called->parameter_count; i++) {
        const parameter *place = &called->parameters[i];
        arguments[i] = called->kernel->parameters[i] == SIM_LOCAL
                           ? (sim_argument){NULL, given->shared_bytes}
                           : (sim_argument){given->arguments + place->offset, place->size};
    }
    sim_launch queued = {called->module->code, called->kernel, .arguments = arguments};
    memcpy(queued.grid, given->grid, sizeof queued.grid);
    memcpy(queued.block, given->block, sizeof queued.block);
    sim_queue_launch(queue, &queued);
    free(arguments);
}

#define SHAPE                                                                                      \
    function_handle called, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,   \
        unsigned block_y, unsigned block_z, unsigned shared_bytes
#define LAUNCH_OF_SHAPE(together)                                                                  \
    (launch)                                                                                       \
    {                                                                                              \
        called, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes,               \
            .cooperative = (together)                                                              \
    }

CALL(cuLaunchKernel, hipModuleLaunchKernel)
(SHAPE, stream_handle handle, void **arguments, void **extra)
{
    ENTER(CONTEXT);
    return launch_submit(handle, LAUNCH_OF_SHAPE(false), arguments, extra);
}

CALL(cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel)
(SHAPE, stream_handle handle, void **arguments)
{
    ENTER(CONTEXT);
    return launch_submit(handle, LAUNCH_OF_SHAPE(true), arguments, NULL);
}
