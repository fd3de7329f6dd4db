/* A chain: a straight native graph that one stream patches and submits in place of single launches.
 */
#ifndef YK_QUEUE_CHAIN_H
#define YK_QUEUE_CHAIN_H

#include "queue/command.h"

enum { YK_LONGEST_CHAIN = 128 };

/* A bit for each node: here, those that start early. */
typedef struct yk_node_set {
    uint64_t bits[YK_LONGEST_CHAIN / 64];
} yk_node_set;

/* Some commands, and what a chain must be to carry them. */
typedef struct yk_run {
    const yk_command *const *commands;
    size_t length;
    yk_node_set early;
    bool is_shared; /* by all sequences of its length */
} yk_run;

typedef struct yk_chain {
    yk_reference reference;
    int device;
    void *graph;
    size_t length;
    yk_node_set early;
    bool is_shared;
    /* What each node was last given. NULL in a shared chain, where hardly any is given it again. */
    struct yk_remembered *given;
    /* Each node keeps its function loaded, since the driver may look at it when it is replaced. */
    yk_reference *modules[];
} yk_chain;

/* Both need the device bound, and fail quietly: the commands can always be launched one by one. A
 * chain ends with yk_release. */
yk_chain *yk_chain_create(int device, const yk_run *run);
bool yk_chain_patch(yk_chain *chain, const yk_command *const *commands);

#endif
