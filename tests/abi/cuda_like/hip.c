/* Compiles only if the HIP backend's declarations are those of the real headers. */
#include <amd_comgr/amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include "backends/hip/symbols.h"
#include "compare.h"

/* ROCm 7 added a const to hipRTC's lists of strings, which changes nothing for a caller. */
#if HIP_VERSION_MAJOR >= 7
#define rtc_strings const char *const *
#endif

#define SAME_SHARED_CONSTANT(name, value, cuda, hip) SAME_VALUE(name, hip, #hip)

YK_HIP_VERSION(SAME_FUNCTION)
YK_HIP_REQUIRED(SAME_FUNCTION)
YK_HIP_GRAPHS(SAME_FUNCTION)
YK_HIP_OPTIONAL(SAME_FUNCTION)
YK_HIPRTC_FUNCTIONS(SAME_FUNCTION)
YK_COMGR_FUNCTIONS(SAME_FUNCTION)
YK_SHARED_CONSTANTS(SAME_SHARED_CONSTANT)
YK_HIP_CONSTANTS(SAME_CONSTANT)
YK_HIP_STRUCTS(SAME_STRUCT)
