#include "queue/chain.h"

#include <stdlib.h>
#include <string.h>

#include "base/crew.h"
#include "base/list.h"
#include "device/current.h"

enum {
    SHORTEST_OWN = 3,
    SHORTEST_SHARED = 16,
    MAX_CHAINS = 128,
    STALE_AFTER = 1024, /* submissions */
    SIGHTINGS = 1024,
    REMEMBERED_BYTES = 256,
    /* Each launch earns one credit. Building and destroying a chain costs about two launches a node
     * and 32 more, so once the first credit is spent, building chains in vain loses 2% at most. */
    CREDIT_PER_NODE = 100,
    CREDIT_PER_CHAIN = 16 * CREDIT_PER_NODE,
    MOST_CREDIT = 4096 * CREDIT_PER_NODE,
};

/* What a node was last given. A longer command is not remembered, and so always differs. */
typedef struct node {
    _Alignas(yk_command) char bytes[REMEMBERED_BYTES];
} node;

typedef struct chain {
    yk_reference reference;
    int device;
    void *graph;
    size_t length;
    bool starts_early;
    uint64_t last_used;
    node nodes[];
} chain;

typedef struct sighting {
    uint32_t key, count;
} sighting;

struct yk_chains {
    int device;
    uint64_t submissions;
    size_t credit, slots_used;
    bool wants_pairs;
    uint64_t keys[MAX_CHAINS];
    chain *chains[MAX_CHAINS];
    sighting sightings[SIGHTINGS];
};

/* Some commands, and what a chain must be to carry them. */
typedef struct run {
    const yk_command *const *commands;
    size_t length;
    bool starts_early, is_shared;
    uint64_t key;
} run;

static yk_command *command_of(node *place)
{
    return (yk_command *)place->bytes;
}

static yoke_status destroy_graph(const chain *doomed)
{
    YK_BIND_BLOCK(doomed->device);
    yk.graph.destroy(doomed->graph);
    return YOKE_OK;
}

static void destroy_chain(yk_reference *reference)
{
    chain *doomed = YK_CONTAINER(reference, chain, reference);
    if (destroy_graph(doomed) != YOKE_OK) {
        yk_reference_retire(reference);
        return;
    }
    for (size_t i = 0; i < doomed->length; i++)
        yk_release(command_of(&doomed->nodes[i])->function->module);
    free(doomed);
}

static void evict(yk_chains *chains, size_t slot)
{
    if (chains->chains[slot])
        yk_release(&chains->chains[slot]->reference);
    chains->chains[slot] = NULL;
    chains->keys[slot] = 0;
}

yk_chains *yk_chains_create(int device)
{
    yk_chains *chains = calloc(1, sizeof *chains);
    if (chains) {
        chains->device = device;
        chains->credit = MOST_CREDIT;
    }
    return chains;
}

void yk_chains_destroy(yk_chains *chains)
{
    for (size_t slot = 0; chains && slot < MAX_CHAINS; slot++)
        evict(chains, slot);
    free(chains);
}

/* A node keeps its function loaded, since the driver may look at it when it is replaced. */
static void remember(node *place, const yk_command *command)
{
    const yk_function *previous = command_of(place)->function;
    if (!previous || previous->module != command->function->module) {
        yk_retain(command->function->module);
        if (previous)
            yk_release(previous->module);
    }
    memcpy(place, command, command->bytes <= sizeof *place ? command->bytes : sizeof *command);
}

static bool create_graph(chain *made, const run *wanted)
{
    size_t argument_count = 0;
    for (size_t i = 0; i < wanted->length; i++)
        argument_count += wanted->commands[i]->argument_count + 1;
    struct draft {
        yoke_backend_node nodes[YK_LONGEST_CHAIN];
        yoke_backend_launch launches[YK_LONGEST_CHAIN];
        uint32_t previous[YK_LONGEST_CHAIN];
        void *arguments[];
    } *draft = malloc(sizeof *draft + argument_count * sizeof(void *));
    if (!draft)
        return false;

    void **arguments = draft->arguments;
    for (uint32_t i = 0; i < wanted->length; i++) {
        yk_command_unpack(wanted->commands[i], &draft->launches[i], arguments);
        arguments += wanted->commands[i]->argument_count + 1;
        draft->previous[i] = i - 1;
        draft->nodes[i] = (yoke_backend_node){.kind = YOKE_NODE_LAUNCH,
                                              .starts_early = i && wanted->starts_early,
                                              .dependencies = &draft->previous[i],
                                              .dependency_count = i > 0,
                                              .as.launch = &draft->launches[i]};
    }
    yoke_failure failure;
    yoke_status status =
        yk.graph.create(made->device, draft->nodes, wanted->length, &made->graph, &failure);
    free(draft);
    return status == YOKE_OK;
}

static size_t stalest_slot(const yk_chains *chains)
{
    size_t stalest = 0;
    for (size_t slot = 0; slot < MAX_CHAINS; slot++) {
        if (!chains->chains[slot])
            return slot;
        if (chains->chains[slot]->last_used < chains->chains[stalest]->last_used)
            stalest = slot;
    }
    return stalest;
}

/* This and find_or_build give a slot, or MAX_CHAINS for none. */
static size_t build(yk_chains *chains, const run *wanted, size_t slot)
{
    chain *made = calloc(1, sizeof *made + wanted->length * sizeof(node));
    if (!made)
        return MAX_CHAINS;
    made->device = chains->device;
    made->length = wanted->length;
    made->starts_early = wanted->starts_early;
    if (!create_graph(made, wanted)) {
        free(made);
        return MAX_CHAINS;
    }
    yk_reference_init(&made->reference, destroy_chain);
    for (size_t i = 0; i < made->length; i++)
        remember(&made->nodes[i], wanted->commands[i]);

    evict(chains, slot);
    chains->chains[slot] = made;
    chains->keys[slot] = wanted->key;
    chains->slots_used += slot == chains->slots_used;
    return slot;
}

/* A short sequence comes again by chance, so it must do so more often. */
static bool recurs(yk_chains *chains, const run *wanted)
{
    /* Either of two places, so that two keys seldom keep pushing each other out. */
    sighting *seen = &chains->sightings[(wanted->key >> 48) % (SIGHTINGS / 2) * 2];
    uint32_t key = (uint32_t)(wanted->key >> 16);
    if (seen[1].key == key) {
        seen++;
    } else if (seen[0].key != key) {
        seen[1] = seen[0];
        seen[0] = (sighting){key, 0};
    }
    return ++seen->count >= (wanted->length < SHORTEST_SHARED ? 4 : 2);
}

static size_t find_or_build(yk_chains *chains, const run *wanted)
{
    for (size_t slot = 0; slot < chains->slots_used; slot++)
        if (chains->keys[slot] == wanted->key && chains->chains[slot]->length == wanted->length &&
            chains->chains[slot]->starts_early == wanted->starts_early)
            return slot;
    size_t price = CREDIT_PER_CHAIN + wanted->length * CREDIT_PER_NODE;
    if (!recurs(chains, wanted) || chains->credit < price)
        return MAX_CHAINS;
    size_t slot = stalest_slot(chains);
    /* More sequences than chains would only keep pushing one another out. */
    if (chains->chains[slot] && !wanted->is_shared &&
        chains->submissions - chains->chains[slot]->last_used < STALE_AFTER)
        return MAX_CHAINS;
    chains->credit -= price;
    return build(chains, wanted, slot);
}

static run describe(const yk_command *const *commands, size_t length, bool own, uint64_t twin)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    run described = {commands, length, true, !own, length + (twin << 32)};
    for (size_t i = 0; i < length; i++) {
        described.starts_early &= commands[i]->function->loaded.starts_early;
        if (own)
            described.key =
                (described.key ^ described.key >> 29 ^ commands[i]->function->id << 8) * multiplier;
    }
    described.key = (described.key * 2 + described.starts_early) * multiplier | 1;
    return described;
}

/* A chain that is to carry some commands. */
typedef struct load {
    chain *carrier; /* NULL if there is none */
    size_t slot;
    const yk_command *const *commands;
    bool is_shared, is_patched;
    atomic_flag claimed;
} load;

static load choose(yk_chains *chains, const yk_command *const *commands, size_t count,
                   uint64_t twin)
{
    load chosen = {.commands = commands, .claimed = ATOMIC_FLAG_INIT};
    if (count < SHORTEST_OWN)
        return chosen;
    chains->submissions++;
    count = count < YK_LONGEST_CHAIN ? count : YK_LONGEST_CHAIN;
    chains->credit = chains->credit + count < MOST_CREDIT ? chains->credit + count : MOST_CREDIT;
    run wanted = describe(commands, count, true, 0);
    chosen.slot = find_or_build(chains, &wanted);
    if (chosen.slot == MAX_CHAINS && count >= SHORTEST_SHARED) {
        wanted = describe(commands, (size_t)1 << (63 - __builtin_clzll(count)), false, twin);
        chosen.slot = find_or_build(chains, &wanted);
        chosen.is_shared = true;
    }
    if (chosen.slot != MAX_CHAINS) {
        chosen.carrier = chains->chains[chosen.slot];
        chosen.carrier->last_used = chains->submissions;
    }
    return chosen;
}

/* Once, by whichever thread comes first. */
static void patch(load *next)
{
    if (!next->carrier || atomic_flag_test_and_set(&next->claimed))
        return;
    yoke_failure failure;
    yoke_backend_launch launch;
    void *arguments[YOKE_MAX_ARGUMENTS + 1];
    for (size_t i = 0; i < next->carrier->length; i++) {
        const yk_command *command = next->commands[i];
        node *place = &next->carrier->nodes[i];
        if (command->bytes <= sizeof *place && !memcmp(place, command, command->bytes))
            continue;
        yk_command_unpack(command, &launch, arguments);
        if (yk.graph.patch(next->carrier->graph, i, &launch, &failure) != YOKE_OK)
            return;
        remember(place, command);
    }
    next->is_patched = true;
}

static size_t launch(yk_chains *chains, void *stream, load *next)
{
    if (!next->carrier)
        return 0;
    yoke_failure failure;
    patch(next);
    if (next->is_patched && yk.graph.launch(next->carrier->graph, stream, &failure) == YOKE_OK)
        return next->carrier->length;
    evict(chains, next->slot);
    return 0;
}

typedef struct pair {
    yk_chains *chains;
    void *stream;
    load first, second;
    size_t launched;
} pair;

static void take_part(void *context, unsigned hand)
{
    pair *both = context;
    yoke_binding binding;
    yoke_failure failure;
    if (hand == 0) {
        both->launched = launch(both->chains, both->stream, &both->first);
    } else if (yk_bind_quietly(both->chains->device, &binding, &failure) == YOKE_OK) {
        patch(&both->second);
        yk_unbind(&binding);
    }
}

size_t yk_chains_submit(yk_chains *chains, void *stream, const yk_command *const *commands,
                        size_t count)
{
    pair both = {chains, stream, .first = choose(chains, commands, count, 0)};
    if (count >= YK_LONGEST_CHAIN)
        chains->wants_pairs = both.first.is_shared && yk_crew_size() > 1;
    if (count < 2 * YK_LONGEST_CHAIN || !both.first.carrier || !both.first.is_shared)
        return launch(chains, stream, &both.first);

    /* With new kernels the host is slower than the device, so another thread patches the second
     * chain while this one submits the first. */
    both.second = choose(chains, commands + YK_LONGEST_CHAIN, YK_LONGEST_CHAIN, 1);
    yk_crew_run(2, take_part, &both);
    return both.launched ? both.launched + launch(chains, stream, &both.second) : 0;
}

size_t yk_chains_appetite(const yk_chains *chains)
{
    return chains && chains->wants_pairs ? 2 * YK_LONGEST_CHAIN : YK_LONGEST_CHAIN;
}
