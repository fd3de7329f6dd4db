/* A plan's dynamic part as a launch. */
#include <string.h>

#include "base/sized.h"
#include "tile/planner.h"

yoke_status yoke_plan_launch_sized(yoke_kernel *kernel, const yoke_plan *plan, size_t plan_size,
                                   yoke_stream *stream, const yoke_arg *args, size_t count)
{
    YK_REQUIRE(plan);
    yoke_plan copy;
    if (YK_UNLIKELY(plan_size != sizeof copy)) {
        YK_TRY(yk_sized_read(&copy, sizeof copy, plan, plan_size));
        plan = &copy;
    }
    yoke_launch_config config = yk_plan_config(plan);
    config.stream = stream;
    /* The launch refuses these in its own words. */
    if (YK_UNLIKELY(count > YOKE_MAX_ARGUMENTS || (count && !args)))
        return yoke_launch(kernel, &config, args, count);

    yoke_arg all[YOKE_MAX_ARGUMENTS + YOKE_MAX_AXES];
    if (count)
        memcpy(all, args, count * sizeof *args);
    for (int axis = 0; axis < YOKE_MAX_AXES; axis++)
        if (plan->fixed.axes[axis].dynamic)
            all[count++] = (yoke_arg){&plan->extents[axis], sizeof(uint64_t), YOKE_KIND_INTEGER};
    return yoke_launch(kernel, &config, all, count);
}
