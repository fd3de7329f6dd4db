/* Carrying out a checked copy, whatever memory is on either side. */
#ifndef YK_QUEUE_TRANSFER_H
#define YK_QUEUE_TRANSFER_H

#include "queue/work.h"

static inline bool yk_copy_has_ordinary_side(const yoke_backend_copy *copy)
{
    return copy->to_place.space == YOKE_SPACE_ORDINARY ||
           copy->from_place.space == YOKE_SPACE_ORDINARY;
}

/* Done with any ordinary memory when it returns. The stream holds nothing back. */
yoke_status yk_transfer(const yk_work *work, const yoke_backend_copy *copy);

#endif
