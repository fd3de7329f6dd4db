/* Submitting held commands as chains, one after another. */
#ifndef YK_QUEUE_CONVOY_H
#define YK_QUEUE_CONVOY_H

#include "queue/chain_cache.h"

enum { YK_LONGEST_CONVOY = 8 * YK_LONGEST_CHAIN };

/* Returns how many of the commands went out, on a stream of the bound device. Sets `wants_more`
 * after a full chain or more: whether the longest convoy would go faster than one chain at a time.
 */
size_t yk_convoy_submit(yk_chain_cache *cache, void *stream, const yk_command *const *commands,
                        size_t count, bool *wants_more);

#endif
