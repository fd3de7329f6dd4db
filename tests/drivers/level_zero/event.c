#include <stdlib.h>

#include "drivers/level_zero/face.h"

typedef struct face_pool {
    bool host_visible;
    uint32_t count;
    bool taken[];
} face_pool;

static ze_result_t face_zeEventPoolCreate(ze_context_handle_t context,
                                          const ze_event_pool_desc_t *description,
                                          uint32_t device_count, ze_device_handle_t *devices,
                                          ze_event_pool_handle_t *handle)
{
    ENTER();
    (void)device_count, (void)devices;
    OBJECT(SIM_CONTEXT, context);
    face_pool *pool = sim_new(sizeof *pool + description->count);
    pool->host_visible = description->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE;
    pool->count = description->count;
    *handle = sim_handle_open(GPU, SIM_EVENT_POOL, pool);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeEventPoolDestroy(ze_event_pool_handle_t handle)
{
    ENTER();
    face_pool *pool = sim_handle_close(GPU, SIM_EVENT_POOL, handle);
    for (uint32_t i = 0; i < pool->count; i++)
        SIM_REQUIRE(!pool->taken[i], "a pool is destroyed before its event %u", i);
    free(pool);
    return ZE_RESULT_SUCCESS;
}

TABLE(EventPool, event_pool)
{
    SLOT(EventPool, Create);
    SLOT(EventPool, Destroy);
}

static ze_result_t face_zeEventCreate(ze_event_pool_handle_t pool_handle,
                                      const ze_event_desc_t *description, ze_event_handle_t *handle)
{
    ENTER();
    face_pool *pool = OBJECT(SIM_EVENT_POOL, pool_handle);
    uint32_t index = description->index;
    SIM_REQUIRE(index < pool->count && !pool->taken[index], "a pool has no free place %u", index);
    pool->taken[index] = true;
    face_event event = {.signal = sim_signal_create(), .pool = pool, .index = index};
    *handle = sim_handle_open(GPU, SIM_EVENT, sim_duplicate(&event, sizeof event));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t face_zeEventDestroy(ze_event_handle_t handle)
{
    ENTER();
    face_event *event = sim_handle_close(GPU, SIM_EVENT, handle);
    SIM_REQUIRE(!event->signal->waiters && !event->signal->setters,
                "an event is destroyed while a queued command names it");
    event->pool->taken[event->index] = false;
    sim_signal_release(event->signal);
    free(event);
    return ZE_RESULT_SUCCESS;
}

static face_event *on_host(ze_event_handle_t handle)
{
    face_event *event = OBJECT(SIM_EVENT, handle);
    SIM_REQUIRE(event->pool->host_visible, "the host uses an event that it cannot see");
    return event;
}

static ze_result_t face_zeEventHostSignal(ze_event_handle_t handle)
{
    ENTER();
    face_event *event = on_host(handle);
    SIM_REQUIRE(!event->is_counter, "the host signals an event that an in-order list has used");
    sim_signal_set(event->signal);
    return ZE_RESULT_SUCCESS;
}

/* A lost device signals nothing more, and only a wait that takes time finds out why. */
static ze_result_t await(ze_event_handle_t handle, uint64_t timeout)
{
    face_event *event = on_host(handle);
    const sim_device *signaller = event->signaller;
    bool set = sim_signal_await(event->signal, timeout);
    if (signaller && signaller->faulted)
        return timeout ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_NOT_READY;
    return set ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t face_zeEventHostSynchronize(ze_event_handle_t event, uint64_t timeout)
{
    ENTER();
    return await(event, timeout);
}

static ze_result_t face_zeEventQueryStatus(ze_event_handle_t event)
{
    ENTER();
    return await(event, 0);
}

static ze_result_t face_zeEventHostReset(ze_event_handle_t handle)
{
    ENTER();
    face_event *event = on_host(handle);
    sim_signal_reset(event->signal);
    event->signaller = NULL;
    return ZE_RESULT_SUCCESS;
}

TABLE(Event, event)
{
    SLOT(Event, Create);
    SLOT(Event, Destroy);
    SLOT(Event, HostSignal);
    SLOT(Event, HostSynchronize);
    SLOT(Event, QueryStatus);
    SLOT(Event, HostReset);
}
