/* Large copies of ordinary host memory. One thread's memcpy is what limits a driver, so several
 * threads each move chunks through pinned buffers of their own. */
#ifndef YK_QUEUE_STAGING_H
#define YK_QUEUE_STAGING_H

#include "queue/work.h"

/* Copies one row between ordinary and device memory, and is done with the ordinary side when it
 * returns. Leaves `done` false, having copied nothing, where the driver's own way is better. */
yoke_status yk_staging_copy(const yk_work *work, const yoke_backend_copy *copy, bool *done);

#endif
