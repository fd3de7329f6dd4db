/* HIP's names for what cuda_like/ is written in. */
#ifndef SIM_HIP_FACE_H
#define SIM_HIP_FACE_H

#include <hip/hip_runtime_api.h>

#define EITHER(cuda, hip) hip
#define CALL(cuda, hip) DEFINE_CALL(hip, call_##hip)

#endif
