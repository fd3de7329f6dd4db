/* The example backend without its optional slots. It is linked with the example's own entry
 * renamed. */
#include <yoke/backend.h>

const yoke_backend *full_backend_entry(void);

const yoke_backend *yoke_backend_entry(void)
{
    static yoke_backend bare;
    static yoke_guard_table guard;
    static yoke_event_table event;
    static yoke_memory_table memory;
    bare = *full_backend_entry();
    guard = *bare.guard;
    event = *bare.event;
    memory = *bare.memory;
    guard.stream_call = NULL;
    event.elapsed = NULL;
    event.adopt = NULL;
    event.native = NULL;
    memory.fill = NULL;
    bare.name = "bare";
    bare.guard = &guard;
    bare.event = &event;
    bare.memory = &memory;
    return &bare;
}
