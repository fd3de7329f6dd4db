/* Chains: straight native graphs that one stream patches and submits in place of single launches.
 *
 * New arguments cost a chain a sixth of what launches would, and new kernels about half. So a
 * sequence of kernels that comes again gets a chain of its own, and all others share one for each
 * length. */
#ifndef YK_QUEUE_CHAIN_H
#define YK_QUEUE_CHAIN_H

#include "queue/command.h"

enum { YK_LONGEST_CHAIN = 128 };

typedef struct yk_chains yk_chains;

/* NULL without memory. */
yk_chains *yk_chains_create(int device);
void yk_chains_destroy(yk_chains *chains);

/* Submits the first of `count` commands as one chain, on a stream of the bound device, and returns
 * how many: 0 if no chain pays or the driver refused. */
size_t yk_chains_submit(yk_chains *chains, void *stream, const yk_command *const *commands,
                        size_t count);

#endif
