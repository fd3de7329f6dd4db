/* Immediate command lists. One that is not in order still runs in order here, so two commands with
 * no barrier between them are a violation. */
#include <stdlib.h>
#include <string.h>

#include "drivers/level_zero/face.h"

typedef struct face_list {
    ze_context_handle_t context;
    sim_device *device;
    sim_queue *queue;
    bool computes, in_order;
    bool needs_barrier;
    unsigned host_waiters;
} face_list;

static ze_result_t face_zeCommandListCreateImmediate(ze_context_handle_t context,
                                                     ze_device_handle_t handle,
                                                     const ze_command_queue_desc_t *description,
                                                     ze_command_list_handle_t *made)
{
    ENTER();
    if (description->ordinal > COMPUTE_GROUP || description->index >= COMPUTE_QUEUES)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    sim_device *device = face_use_device(context, handle);
    device->gpu->hints[SIM_STREAM_PRIORITY] = (int)description->priority;
    face_list list = {.context = context,
                      .device = device,
                      .queue = sim_queue_create(device),
                      .computes = description->ordinal == COMPUTE_GROUP,
                      .in_order = description->flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER &&
                                  BUILD_NUMBER >= FIRST_ORDERED_BUILD};
    *made = sim_handle_open(GPU, SIM_STREAM, sim_duplicate(&list, sizeof list));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeCommandListDestroy(ze_command_list_handle_t handle)
{
    ENTER();
    face_list *list = sim_handle_close(GPU, SIM_STREAM, handle);
    SIM_REQUIRE(sim_queue_is_idle(list->queue) || list->device->faulted,
                "a list is destroyed before its commands end");
    sim_queue_destroy(list->queue);
    free(list);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeCommandListHostSynchronize(ze_command_list_handle_t handle,
                                                     uint64_t timeout)
{
    ENTER();
    face_list *list = OBJECT(SIM_STREAM, handle);
    list->host_waiters++;
    bool done = sim_queue_await(list->queue, timeout);
    list->host_waiters--;
    if (list->device->faulted)
        return timeout ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_NOT_READY;
    list->needs_barrier &= !done;
    return done ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t face_zeCommandListGetDeviceHandle(ze_command_list_handle_t list,
                                                     ze_device_handle_t *device)
{
    ENTER();
    *device = (ze_device_handle_t)((face_list *)OBJECT(SIM_STREAM, list))->device;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeCommandListGetContextHandle(ze_command_list_handle_t list,
                                                      ze_context_handle_t *context)
{
    ENTER();
    *context = ((face_list *)OBJECT(SIM_STREAM, list))->context;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeCommandListIsImmediate(ze_command_list_handle_t list,
                                                 ze_bool_t *immediate)
{
    ENTER();
    *immediate = OBJECT(SIM_STREAM, list) != NULL;
    return ZE_RESULT_SUCCESS;
}

/* The last three parameters of every command. */
#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits

#define ENTER_LIST(list, handle)                                                                   \
    ENTER();                                                                                       \
    face_list *const list = OBJECT(SIM_STREAM, handle); /* NOLINT(bugprone-macro-parentheses) */   \
    SIM_REQUIRE(!(list)->host_waiters, "a list is appended to while another thread waits for it"); \
    if ((list)->device->faulted)                                                                   \
    return ZE_RESULT_ERROR_DEVICE_LOST

static void append_waits(face_list *list, uint32_t wait_count, ze_event_handle_t *waits)
{
    for (uint32_t i = 0; i < wait_count; i++)
        sim_queue_wait(list->queue, ((face_event *)OBJECT(SIM_EVENT, waits[i]))->signal);
}

static void begin_command(face_list *list, uint32_t wait_count, ze_event_handle_t *waits)
{
    SIM_REQUIRE(!list->needs_barrier, "nothing orders two commands of a list that is out of order");
    list->needs_barrier = !list->in_order;
    append_waits(list, wait_count, waits);
}

static ze_result_t end_command(face_list *list, ze_event_handle_t signal)
{
    if (!signal)
        return ZE_RESULT_SUCCESS;
    face_event *event = OBJECT(SIM_EVENT, signal);
    SIM_REQUIRE(!event->signal->set && !event->signal->setters,
                "an event is signalled again without a reset");
    event->signaller = list->device;
    event->is_counter |= list->in_order;
    sim_queue_signal(list->queue, event->signal);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeCommandListAppendBarrier(ze_command_list_handle_t handle, EVENTS)
{
    ENTER_LIST(list, handle);
    list->needs_barrier &= wait_count > 0; /* one with events need wait for nothing else */
    append_waits(list, wait_count, waits);
    return end_command(list, signal);
}

/* The counter wraps just after its first reading, and the bits above it hold rubbish. */
static void write_timestamp(void *to)
{
    static uint64_t first;
    first = first ? first : sim_now();
    uint64_t ticks = (uint64_t)((double)(sim_now() - first) * 1e-9 * TIMER_HERTZ) - 16;
    ticks ^= sim_now() << TIMER_BITS;
    memcpy(to, &ticks, sizeof ticks);
}

static ze_result_t face_zeCommandListAppendWriteGlobalTimestamp(ze_command_list_handle_t handle,
                                                                uint64_t *to, EVENTS)
{
    ENTER_LIST(list, handle);
    SIM_REQUIRE(sim_locate(GPU, to), "a timestamp is written to ordinary memory");
    begin_command(list, wait_count, waits);
    sim_queue_step(list->queue, write_timestamp, to);
    return end_command(list, signal);
}

static ze_result_t append_copy(face_list *list, sim_copy copy, EVENTS)
{
    SIM_REQUIRE(face_reaches(list->device, copy.to) && face_reaches(list->device, copy.from),
                "a copy names memory that device %d has no link to", list->device->index);
    begin_command(list, wait_count, waits);
    sim_queue_copy(list->queue, &copy);
    return end_command(list, signal);
}

static ze_result_t face_zeCommandListAppendMemoryCopy(ze_command_list_handle_t handle, void *to,
                                                      const void *from, size_t bytes, EVENTS)
{
    ENTER_LIST(list, handle);
    return append_copy(list, (sim_copy){to, from, bytes, bytes, bytes, 1, false}, signal,
                       wait_count, waits);
}

static ze_result_t face_zeCommandListAppendMemoryCopyRegion(
    ze_command_list_handle_t handle, void *to, const ze_copy_region_t *to_region, uint32_t to_pitch,
    uint32_t to_slice, const void *from, const ze_copy_region_t *region, uint32_t from_pitch,
    uint32_t from_slice, EVENTS)
{
    ENTER_LIST(list, handle);
    const ze_copy_region_t flat = {.width = region->width, .height = region->height};
    SIM_REQUIRE(!memcmp(region, &flat, sizeof flat) && !memcmp(to_region, &flat, sizeof flat) &&
                    !to_slice && !from_slice,
                "only two equal flat regions at the origin are simulated");
    SIM_REQUIRE((uint64_t)(to_pitch > from_pitch ? to_pitch : from_pitch) * flat.height <=
                    UINT32_MAX,
                "a region's offsets pass 32 bits");
    return append_copy(list,
                       (sim_copy){to, from, to_pitch, from_pitch, flat.width, flat.height, false},
                       signal, wait_count, waits);
}

static ze_result_t face_zeCommandListAppendMemoryFill(ze_command_list_handle_t handle, void *to,
                                                      const void *pattern, size_t pattern_bytes,
                                                      size_t bytes, EVENTS)
{
    ENTER_LIST(list, handle);
    sim_fill fill = {to, bytes, bytes, 1, pattern_bytes, {0}};
    if (!sim_locate(GPU, to) || !face_reaches(list->device, to))
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    if (pattern_bytes > sizeof fill.pattern || pattern_bytes & (pattern_bytes - 1))
        return ZE_RESULT_ERROR_INVALID_SIZE;
    memcpy(fill.pattern, pattern, pattern_bytes);
    begin_command(list, wait_count, waits);
    sim_queue_fill(list->queue, &fill);
    return end_command(list, signal);
}

static ze_result_t append_launch(face_list *list, const face_kernel *kernel,
                                 const ze_group_count_t *grid, bool indirect, EVENTS)
{
    SIM_REQUIRE(list->computes, "a kernel is launched on a list that only copies");
    SIM_REQUIRE(kernel->device == list->device, "a kernel is launched on another device");
    SIM_REQUIRE(kernel->block[0], "%s has no group size", kernel->kernel->name);
    for (uint32_t i = 0; i < kernel->kernel->parameter_count; i++)
        SIM_REQUIRE(kernel->is_set[i], "argument %u of %s is not set", i, kernel->kernel->name);
    if (face_shared_bytes(kernel) > list->device->model->max_shared_bytes)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;

    sim_launch launch = {.module = kernel->code,
                         .kernel = kernel->kernel,
                         .arguments = kernel->arguments,
                         .device_grid = indirect ? &grid->groupCountX : NULL};
    memcpy(launch.block, kernel->block, sizeof launch.block);
    const sim_allocation *home = sim_locate(GPU, grid);
    if (indirect)
        SIM_REQUIRE(home && home->space != SIM_REGISTERED, "a grid lies in the host's own memory");
    else
        memcpy(launch.grid, grid, sizeof launch.grid);
    for (int axis = 0; axis < 3; axis++)
        SIM_REQUIRE((uint64_t)launch.grid[axis] * launch.block[axis] <= UINT32_MAX,
                    "the global size passes 32 bits");
    begin_command(list, wait_count, waits);
    sim_queue_launch(list->queue, &launch);
    return end_command(list, signal);
}

static ze_result_t face_zeCommandListAppendLaunchKernel(ze_command_list_handle_t handle,
                                                        ze_kernel_handle_t kernel,
                                                        const ze_group_count_t *grid, EVENTS)
{
    ENTER_LIST(list, handle);
    return append_launch(list, OBJECT(SIM_FUNCTION, kernel), grid, false, signal, wait_count,
                         waits);
}

static ze_result_t face_zeCommandListAppendLaunchKernelIndirect(ze_command_list_handle_t handle,
                                                                ze_kernel_handle_t kernel,
                                                                const ze_group_count_t *grid,
                                                                EVENTS)
{
    ENTER_LIST(list, handle);
    return append_launch(list, OBJECT(SIM_FUNCTION, kernel), grid, true, signal, wait_count, waits);
}

static ze_result_t face_zeCommandListAppendLaunchCooperativeKernel(ze_command_list_handle_t handle,
                                                                   ze_kernel_handle_t kernel_handle,
                                                                   const ze_group_count_t *grid,
                                                                   EVENTS)
{
    ENTER_LIST(list, handle);
    const face_kernel *kernel = OBJECT(SIM_FUNCTION, kernel_handle);
    SIM_REQUIRE(!list->device->model->integrated, "this device has no cooperative launch");
    if ((uint64_t)grid->groupCountX * grid->groupCountY * grid->groupCountZ >
        face_resident_groups(kernel))
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    return append_launch(list, kernel, grid, false, signal, wait_count, waits);
}

TABLE(CommandList, command_list)
{
    SLOT(CommandList, CreateImmediate);
    SLOT(CommandList, Destroy);
    SLOT(CommandList, HostSynchronize);
    SLOT(CommandList, GetDeviceHandle);
    SLOT(CommandList, GetContextHandle);
    SLOT(CommandList, IsImmediate);
    SLOT(CommandList, AppendBarrier);
    SLOT(CommandList, AppendWriteGlobalTimestamp);
    SLOT(CommandList, AppendMemoryCopy);
    SLOT(CommandList, AppendMemoryCopyRegion);
    SLOT(CommandList, AppendMemoryFill);
    SLOT(CommandList, AppendLaunchKernel);
    SLOT(CommandList, AppendLaunchKernelIndirect);
    SLOT(CommandList, AppendLaunchCooperativeKernel);
}
