// The dialect in a program that nvcc or hipcc compiles, beside the host's interface.
#include <yoke/kernel.h>
#include <yoke/yoke.h>

#include "dialect_basics.kernel"
#include "dialect_numbers.kernel"
#include "dialect_sub_groups.kernel"
#include "dialect_values.kernel"

// Dynamic shared memory is not among the arguments.
yoke_status launch_both_ways(yoke_kernel *kernel, int32_t *values)
{
    permute<<<1, 64, 512>>>(values, 128);

    yoke_launch_config config = {};
    config.grid = YOKE_DIM(1);
    config.block = YOKE_DIM(64);
    config.shared_bytes = 512;
    return yoke_launch(kernel, &config, YOKE_ARGS(values, 128U));
}
