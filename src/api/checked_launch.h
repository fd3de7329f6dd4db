/* From what a caller gives to what a backend takes, through every check. Launches, prepared
 * launches and graph updates all come this way, with the device bound. */
#ifndef YK_API_CHECKED_LAUNCH_H
#define YK_API_CHECKED_LAUNCH_H

#include "base/sized.h"
#include "queue/command.h"

/* A config that has passed the rules for one function. */
typedef struct yk_shape {
    yk_function *function;
    uint32_t grid[3], block[3], shared_bytes;
    bool is_empty, has_attributes;
    yoke_backend_attributes attributes; /* set only with `has_attributes` */
} yk_shape;

/* Points `config` at `copy` if the caller's header is not ours. */
static inline yoke_status yk_config_read(const yoke_launch_config **config, size_t size,
                                         yoke_launch_config *copy)
{
    if (YK_LIKELY(size == sizeof *copy))
        return YOKE_OK;
    YK_TRY(yk_sized_read(copy, sizeof *copy, *config, size));
    *config = copy;
    return YOKE_OK;
}

/* For a config that is kept, which can have nothing that belongs to one launch. */
yoke_status yk_config_check_reusable(const yoke_launch_config *config);

yoke_status yk_check_shape(yoke_kernel *kernel, int device, const yoke_launch_config *config,
                           yk_shape *shape);

/* `call` then points into `shape` and `args`. */
yoke_status yk_check_arguments(const yk_shape *shape, const yoke_arg *args, size_t count,
                               yk_call *call);

/* Where it leads, as for an argument. */
yoke_status yk_check_device_grid(const yk_function *function, const void *grid);

#endif
