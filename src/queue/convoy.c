#include "queue/convoy.h"

#include "base/crew.h"
#include "base/spinlock.h"
#include "device/current.h"

/* Longer than the host takes to hold the next convoy, and about as long as waking a thread. */
enum { LINGER_MICROSECONDS = 250 };

typedef enum load_state { UNCLAIMED, PATCHING, PATCHED, REFUSED } load_state;

typedef struct load {
    yk_chain *chain;
    const yk_command *const *commands;
    _Atomic load_state state;
} load;

typedef struct convoy {
    void *stream;
    size_t count, launched;
    load loads[YK_LONGEST_CONVOY / YK_LONGEST_CHAIN + 3]; /* a tail may take several short chains */
} convoy;

/* Done by whichever thread comes first, and waited for by the other. */
static bool patch(load *next)
{
    if (atomic_compare_exchange_strong(&next->state, &(load_state){UNCLAIMED}, PATCHING))
        next->state = yk_chain_patch(next->chain, next->commands) ? PATCHED : REFUSED;
    for (unsigned rounds = 0; next->state == PATCHING;)
        yk_back_off(&rounds);
    return next->state == PATCHED;
}

static void launch_in_turn(convoy *all)
{
    yoke_failure failure;
    for (load *next = all->loads; all->launched < all->count; next++, all->launched++)
        if (!patch(next) || yk.graph.launch(next->chain->graph, all->stream, &failure) != YOKE_OK)
            return;
}

static void patch_ahead(convoy *all)
{
    yoke_binding binding;
    yoke_failure failure;
    if (yk_bind_quietly(all->loads[0].chain->device, &binding, &failure) != YOKE_OK)
        return;
    for (size_t i = 0; i < all->count && patch(&all->loads[i]);)
        i++;
    yk_unbind(&binding);
}

static void take_part(void *context, unsigned hand)
{
    (hand == 0 ? launch_in_turn : patch_ahead)(context);
}

size_t yk_convoy_submit(yk_chain_cache *cache, void *stream, const yk_command *const *commands,
                        size_t count, bool *wants_more)
{
    convoy all;
    all.stream = stream;
    all.count = all.launched = 0;
    size_t taken = 0;
    bool all_shared = true;
    for (yk_chain *chain;
         all.count < YK_COUNT(all.loads) &&
         (chain = yk_chain_cache_choose(cache, commands + taken, count - taken, all.count));) {
        all.loads[all.count++] = (load){chain, commands + taken, UNCLAIMED};
        all_shared = all_shared && chain->is_shared;
        taken += chain->length;
    }
    if (count >= YK_LONGEST_CHAIN)
        *wants_more = taken && all_shared && yk_crew_size() > 1;

    /* With new kernels the host is slower than the device, and submitting a chain takes as long as
     * patching it, so another thread patches the next meanwhile. No shared chain comes twice. */
    if (taken >= 2 * YK_LONGEST_CHAIN && *wants_more)
        yk_crew_run(2, LINGER_MICROSECONDS, take_part, &all);
    else
        launch_in_turn(&all);
    if (all.launched == all.count)
        return taken;
    yk_chain_cache_evict(cache, all.loads[all.launched].chain);
    return (size_t)(all.loads[all.launched].commands - commands);
}
