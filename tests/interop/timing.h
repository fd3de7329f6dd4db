#ifndef TESTS_INTEROP_TIMING_H
#define TESTS_INTEROP_TIMING_H

#include <yoke/yoke.h>

YOKE_BEGIN_DECLARATIONS

void launch_from_cpp(yoke_kernel *kernel, const yoke_launch_config *config, float *x, size_t count);

YOKE_END_DECLARATIONS

#endif
