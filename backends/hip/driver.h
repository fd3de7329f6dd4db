/* libamdhip64 as it was loaded, in the terms that cuda_like/slots/ is written in. */
#ifndef YK_HIP_DRIVER_H
#define YK_HIP_DRIVER_H

#include <yoke/backend.h>

#include "backends/cuda_like/loading.h"
#include "backends/hip/symbols.h"
#include "base/thread_local.h"

/* Written only by `open`. */
typedef struct yk_hip_driver {
    YK_HIP_VERSION(GPU_DECLARE_FUNCTION)
    YK_HIP_REQUIRED(GPU_DECLARE_FUNCTION)
    YK_HIP_GRAPHS(GPU_DECLARE_FUNCTION)
    YK_HIP_OPTIONAL(GPU_DECLARE_FUNCTION)
    bool captures_cooperative_launches;
} yk_hip_driver;

extern YK_HIDDEN yk_hip_driver yk_hip;
/* NULL until the runtime is open. The compiler reads it from any thread. */
extern YK_HIDDEN _Atomic(const char *) yk_hip_path;

extern YK_HIDDEN yoke_guard_table yk_hip_guard;
extern YK_HIDDEN const yoke_event_table yk_hip_event;
extern YK_HIDDEN const yoke_memory_table yk_hip_memory;
extern YK_HIDDEN const yoke_launch_table yk_hip_launch;
extern YK_HIDDEN const yoke_compiler_table yk_hip_compiler;
extern YK_HIDDEN yoke_graph_table yk_hip_graph;

__attribute__((cold)) yoke_status yk_hip_fail(gpu_result result, const void *field,
                                              yoke_failure *failure);

/* Takes our failure out of the thread's last error, where PyTorch would take it for its own. */
void yk_hip_forget(gpu_result result);

static const yk_toolkit gpu_toolkit = {{"ROCM_PATH", "HIP_PATH"}, "/opt/rocm"};

#define driver yk_hip
#define gpu_fail yk_hip_fail
#define gpu_forget yk_hip_forget
#define gpu_device_of(device) (device)

#include "backends/cuda_like/slots/calls.h"

#endif
