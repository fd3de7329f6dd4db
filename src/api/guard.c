#include <yoke/guard.h>

#include "queue/current_stream.h"

/* What a yoke_guard holds. */
typedef struct __attribute__((may_alias)) guard_state {
    enum { LEFT, ON_DEVICE, ON_STREAM } kind;
    int device;
    yoke_binding binding;
    yoke_stream *earlier_stream; /* held; NULL if the thread had chosen none */
} guard_state;

_Static_assert(sizeof(guard_state) <= sizeof(yoke_guard), "yoke_guard's size is fixed");

yoke_status yoke_guard_device(yoke_guard *guard, int device)
{
    YK_REQUIRE(guard);
    guard_state *state = (guard_state *)guard;
    state->kind = LEFT;
    YK_TRY(yk_start_on(&device));
    YK_TRY(yk_bind(device, &state->binding));
    state->kind = ON_DEVICE;
    yk_open_guards++;
    return YOKE_OK;
}

yoke_status yoke_guard_stream(yoke_guard *guard, yoke_stream *stream)
{
    YK_REQUIRE(guard);
    guard_state *state = (guard_state *)guard;
    state->kind = LEFT;
    YK_TRY(yk_stream_resolve(&stream));
    YK_TRY(yk_my_streams_ready());
    int device = state->device = yk_stream_device(stream);
    YK_TRY(yk_bind(device, &state->binding));
    yk_stream_hold(stream);
    state->earlier_stream = yk_my_streams->current[device];
    yk_my_streams->current[device] = stream;
    state->kind = ON_STREAM;
    yk_open_guards++;
    return YOKE_OK;
}

__attribute__((noinline)) static void restore_stream(const guard_state *state)
{
    yoke_stream *unwanted = state->earlier_stream;
    /* A thread's own exit handlers may run after its streams have gone. */
    if (YK_LIKELY(yk_my_streams)) {
        unwanted = yk_my_streams->current[state->device];
        yk_my_streams->current[state->device] = state->earlier_stream;
    }
    yk_stream_let_go(unwanted);
    yk_restore(state->binding.found);
}

void yoke_guard_leave(yoke_guard *guard)
{
    guard_state *state = (guard_state *)guard;
    if (!state || state->kind == LEFT || !yk_is_running())
        return;
    bool on_stream = state->kind == ON_STREAM;
    state->kind = LEFT;
    yk_open_guards--;
    if (on_stream)
        restore_stream(state);
    else
        yk_restore(state->binding.found);
}
