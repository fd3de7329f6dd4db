/* Compiles only if the CUDA backend's declarations are those of the real headers. */
#include <cuda.h>
#include <cudaTypedefs.h>
#include <nvrtc.h>

#include "backends/cuda/symbols.h"
#include "compare.h"

/* cuda.h leaves these two unnamed. */
typedef __typeof__(MEMBER(CUlaunchAttributeValue, clusterDim)) clusterDim;
typedef __typeof__(MEMBER(CUlaunchAttributeValue, programmaticEvent)) programmaticEvent;

// NOLINTBEGIN(bugprone-macro-parentheses): a parameter list
#define SAME_VERSIONED_FUNCTION(field, symbol, version, parameters)                                \
    SAME_TYPE(gpu_result(*) parameters, PFN_##symbol##_v##version, #symbol)
// NOLINTEND(bugprone-macro-parentheses)
#define SAME_SHARED_CONSTANT(name, value, cuda, hip) SAME_VALUE(name, cuda, #cuda)

YK_CUDA_LOOK_UP(SAME_FUNCTION)
YK_CUDA_REQUIRED(SAME_VERSIONED_FUNCTION)
YK_CUDA_OPTIONAL(SAME_VERSIONED_FUNCTION)
YK_NVRTC_FUNCTIONS(SAME_FUNCTION)
YK_SHARED_CONSTANTS(SAME_SHARED_CONSTANT)
YK_CUDA_CONSTANTS(SAME_CONSTANT)
YK_CUDA_STRUCTS(SAME_STRUCT)
