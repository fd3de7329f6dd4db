/* What the planner's files share. */
#ifndef YK_TILE_PLANNER_H
#define YK_TILE_PLANNER_H

#include <yoke/tile.h>

#include "base/error.h"

#define YK_MALFORMED(...) YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "malformed tiling: " __VA_ARGS__)

/* Labels become parts of macro names. */
static inline bool yk_is_label(char label)
{
    return (label >= 'A' && label <= 'Z') || (label >= 'a' && label <= 'z');
}

static inline char yk_printable_label(char label)
{
    return (char)(label >= ' ' && label <= '~' ? label : '?');
}

/* -1 if there is none. `label` is not zero. */
static inline int yk_find_axis(const yoke_specialisation *fixed, char label)
{
    for (int axis = 0; axis < YOKE_MAX_AXES; axis++)
        if (fixed->axes[axis].label == label)
            return axis;
    return -1;
}

static inline yoke_launch_config yk_plan_config(const yoke_plan *plan)
{
    return (yoke_launch_config){.grid = plan->grid,
                                .block = plan->block,
                                .shared_bytes = plan->shared_bytes,
                                .flags = plan->flags};
}

/* Checks the operands, and sets the vector width of a plan whose axes are finished. */
yoke_status yk_plan_vectors(const yoke_tiling *tiling, uint64_t load_bytes, yoke_plan *plan);

#endif
