/* How a list of a vendor's functions, constants and structs becomes declarations, and the constants
 * on which CUDA and HIP agree. tests/abi/ expands the same lists against the real headers. */
#ifndef YK_CUDA_LIKE_ABI_H
#define YK_CUDA_LIKE_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The vendors' enums have no negative values, which makes them compatible with this type. */
typedef unsigned gpu_enum;
typedef gpu_enum gpu_result;
typedef void (*gpu_callback)(void *);

/* In a prototype: our copy of a vendor's struct. */
#define VENDOR(type) yk_##type

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators
#define GPU_DECLARE_FUNCTION(result, field, symbol, parameters) result(*field) parameters;
#define GPU_DECLARE_FIELD(owner, type, declarator) type declarator;
#define GPU_DECLARE_GAP(name, bytes) char name[bytes];
#define GPU_DECLARE_STRUCT(keyword, name)                                                          \
    typedef keyword yk_##name{YK_FIELDS_##name(GPU_DECLARE_FIELD, GPU_DECLARE_GAP, name)} yk_##name;
// NOLINTEND(bugprone-macro-parentheses)
#define GPU_DECLARE_CONSTANT(name, value) yk_##name = (value),
#define GPU_DECLARE_SHARED_CONSTANT(name, value, cuda, hip) name = (value),

// clang-format off
#define YK_SHARED_CONSTANTS(X) \
    X(GPU_SUCCESS, 0, CUDA_SUCCESS, hipSuccess) \
    X(GPU_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue) \
    X(GPU_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory) \
    X(GPU_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice) \
    X(GPU_INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice) \
    X(GPU_INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage) \
    X(GPU_NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU, hipErrorNoBinaryForGpu) \
    X(GPU_UNCORRECTABLE, 214, CUDA_ERROR_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable) \
    X(GPU_NO_PEER_ACCESS, 217, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, hipErrorPeerAccessUnsupported) \
    X(GPU_INVALID_CODE, 218, CUDA_ERROR_INVALID_PTX, hipErrorInvalidKernelFile) \
    X(GPU_NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND, hipErrorNotFound) \
    X(GPU_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady) \
    X(GPU_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress) \
    X(GPU_OUT_OF_RESOURCES, 701, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, hipErrorLaunchOutOfResources) \
    X(GPU_LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut) \
    X(GPU_PEER_ENABLED, 704, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, hipErrorPeerAccessAlreadyEnabled) \
    X(GPU_ASSERT, 710, CUDA_ERROR_ASSERT, hipErrorAssert) \
    X(GPU_REGISTERED, 712, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, hipErrorHostMemoryAlreadyRegistered) \
    X(GPU_NOT_REGISTERED, 713, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, hipErrorHostMemoryNotRegistered) \
    X(GPU_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure) \
    X(GPU_NOT_RESIDENT, 720, CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, hipErrorCooperativeLaunchTooLarge) \
    X(GPU_NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported) \
    X(GPU_FIRST_CAPTURE_ERROR, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, hipErrorStreamCaptureUnsupported) \
    X(GPU_CAPTURE_IMPLICIT, 906, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, hipErrorStreamCaptureImplicit) \
    X(GPU_LAST_CAPTURE_ERROR, 908, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, hipErrorStreamCaptureWrongThread) \
    X(GPU_STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking) \
    X(GPU_STREAM_LEGACY, 1, CU_STREAM_LEGACY, hipStreamLegacy) \
    X(GPU_STREAM_PER_THREAD, 2, CU_STREAM_PER_THREAD, hipStreamPerThread) \
    X(GPU_CAPTURE_NONE, 0, CU_STREAM_CAPTURE_STATUS_NONE, hipStreamCaptureStatusNone) \
    X(GPU_CAPTURE_ACTIVE, 1, CU_STREAM_CAPTURE_STATUS_ACTIVE, hipStreamCaptureStatusActive) \
    X(GPU_CAPTURE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed) \
    X(GPU_OBJECT_NO_SYNC, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, hipUserObjectNoDestructorSync) \
    X(GPU_OBJECT_MOVE, 1, CU_GRAPH_USER_OBJECT_MOVE, hipGraphUserObjectMove) \
    X(GPU_EVENT_NO_TIMING, 2, CU_EVENT_DISABLE_TIMING, hipEventDisableTiming) \
    X(GPU_HOST_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable) \
    X(GPU_HOST_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped) \
    X(GPU_REGISTER_PORTABLE, 1, CU_MEMHOSTREGISTER_PORTABLE, hipHostRegisterPortable) \
    X(GPU_REGISTER_MAPPED, 2, CU_MEMHOSTREGISTER_DEVICEMAP, hipHostRegisterMapped) \
    X(GPU_MEMORY_HOST, 1, CU_MEMORYTYPE_HOST, hipMemoryTypeHost) \
    X(GPU_MEMORY_DEVICE, 2, CU_MEMORYTYPE_DEVICE, hipMemoryTypeDevice) \
    X(GPU_FUNCTION_THREADS, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) \
    X(GPU_FUNCTION_SHARED, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) \
    X(GPU_FUNCTION_STACK, 3, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES) \
    X(GPU_FUNCTION_REGISTERS, 4, CU_FUNC_ATTRIBUTE_NUM_REGS, HIP_FUNC_ATTRIBUTE_NUM_REGS) \
    X(RTC_OUT_OF_MEMORY, 1, NVRTC_ERROR_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY) \
    X(RTC_INVALID_OPTION, 5, NVRTC_ERROR_INVALID_OPTION, HIPRTC_ERROR_INVALID_OPTION)

/* NVRTC and hipRTC differ only in their prefix, and in what they call the binary. */
#define YK_RTC_FUNCTIONS(X, prefix, binary) \
    X(gpu_enum, create, prefix##CreateProgram, (rtc_program *, const char *, const char *, int, rtc_strings, rtc_strings)) \
    X(gpu_enum, destroy, prefix##DestroyProgram, (rtc_program *)) \
    X(gpu_enum, add_expression, prefix##AddNameExpression, (rtc_program, const char *)) \
    X(gpu_enum, compile, prefix##CompileProgram, (rtc_program, int, rtc_strings)) \
    X(gpu_enum, lowered_name, prefix##GetLoweredName, (rtc_program, const char *, const char **)) \
    X(gpu_enum, log_size, prefix##GetProgramLogSize, (rtc_program, size_t *)) \
    X(gpu_enum, log, prefix##GetProgramLog, (rtc_program, char *)) \
    X(gpu_enum, binary_size, prefix##Get##binary##Size, (rtc_program, size_t *)) \
    X(gpu_enum, binary_bytes, prefix##Get##binary, (rtc_program, char *)) \
    X(const char *, error_string, prefix##GetErrorString, (gpu_enum))
// clang-format on

enum { YK_SHARED_CONSTANTS(GPU_DECLARE_SHARED_CONSTANT) };

#endif
