#include "queue/chain.h"

#include <stdlib.h>
#include <string.h>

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

typedef struct remembered {
    _Alignas(yk_command) char bytes[REMEMBERED_BYTES];
} remembered;

typedef struct chain {
    yk_reference reference;
    int device;
    void *graph;
    size_t length;
    bool starts_early;
    uint64_t last_used;
    /* What each node was last given. NULL in a shared chain, where hardly any is given it again. */
    remembered *given;
    /* Each node keeps its function loaded, since the driver may look at it when it is replaced. */
    yk_reference *modules[];
} chain;

typedef struct sighting {
    uint32_t key, count;
} sighting;

struct yk_chains {
    int device;
    uint64_t submissions;
    size_t credit, slots_used;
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
        yk_release(doomed->modules[i]);
    free(doomed->given);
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

static bool is_remembered(const chain *carrier, const yk_command *command)
{
    return carrier->given && command->bytes <= sizeof *carrier->given;
}

static void remember(chain *carrier, size_t node, const yk_command *command)
{
    yk_reference *previous = carrier->modules[node], *module = command->function->module;
    if (previous != module) {
        yk_retain(carrier->modules[node] = module);
        if (previous)
            yk_release(previous);
    }
    /* The start of a command that is too long is enough to tell it from any that fits. */
    if (carrier->given)
        memcpy(&carrier->given[node], command,
               is_remembered(carrier, command) ? command->bytes : sizeof *command);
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
    chain *made = calloc(1, sizeof *made + wanted->length * sizeof *made->modules);
    if (!made)
        return MAX_CHAINS;
    made->device = chains->device;
    made->length = wanted->length;
    made->starts_early = wanted->starts_early;
    made->given = wanted->is_shared ? NULL : calloc(made->length, sizeof *made->given);
    if (!create_graph(made, wanted)) {
        free(made->given);
        free(made);
        return MAX_CHAINS;
    }
    yk_reference_init(&made->reference, destroy_chain);
    for (size_t i = 0; i < made->length; i++)
        remember(made, i, wanted->commands[i]);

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

static run describe(const yk_command *const *commands, size_t length, bool is_shared)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15;
    run described = {commands, length, true, is_shared, length};
    for (size_t i = 0; i < length; i++) {
        described.starts_early &= commands[i]->function->loaded.starts_early;
        if (!is_shared)
            described.key =
                (described.key ^ described.key >> 29 ^ commands[i]->function->id << 8) * multiplier;
    }
    described.key = (described.key * 2 + described.starts_early) * multiplier | 1;
    return described;
}

static bool patch_and_launch(chain *carrier, void *stream, const yk_command *const *commands)
{
    yoke_failure failure;
    yoke_backend_launch launch;
    void *arguments[YOKE_MAX_ARGUMENTS + 1];
    for (size_t i = 0; i < carrier->length; i++) {
        const yk_command *command = commands[i];
        if (is_remembered(carrier, command) && !memcmp(&carrier->given[i], command, command->bytes))
            continue;
        yk_command_unpack(command, &launch, arguments);
        if (yk.graph.patch(carrier->graph, i, &launch, &failure) != YOKE_OK)
            return false;
        remember(carrier, i, command);
    }
    return yk.graph.launch(carrier->graph, stream, &failure) == YOKE_OK;
}

size_t yk_chains_submit(yk_chains *chains, void *stream, const yk_command *const *commands,
                        size_t count)
{
    if (count < SHORTEST_OWN)
        return 0;
    chains->submissions++;
    chains->credit = chains->credit + count < MOST_CREDIT ? chains->credit + count : MOST_CREDIT;
    run wanted = describe(commands, count, false);
    size_t slot = find_or_build(chains, &wanted);
    if (slot == MAX_CHAINS && count >= SHORTEST_SHARED) {
        wanted = describe(commands, (size_t)1 << (63 - __builtin_clzll(count)), true);
        slot = find_or_build(chains, &wanted);
    }
    if (slot == MAX_CHAINS)
        return 0;

    chains->chains[slot]->last_used = chains->submissions;
    if (patch_and_launch(chains->chains[slot], stream, commands))
        return wanted.length;
    evict(chains, slot);
    return 0;
}
