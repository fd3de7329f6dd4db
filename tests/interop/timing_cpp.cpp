#include "timing.h"

#include <yoke/yoke.hpp>

void launch_from_cpp(yoke_kernel *kernel, const yoke_launch_config *config, float *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        yoke::launch(kernel, *config, x, 1.0F, 1U);
}
