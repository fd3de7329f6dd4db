/* How a test sets up, steers and inspects the simulated GPUs. There is one for each vendor, set up
 * at the first use of any from YOKE_SIM_NVIDIA, YOKE_SIM_AMD or YOKE_SIM_INTEL: words between
 * spaces.
 *
 *     h100 a100 orin          a device of that model; the last of each line is integrated
 *     mi250 rx7900 phoenix
 *     pvc arc npu iris
 *     none                    no device; with neither this nor a model, two of the first model
 *     stub                    the library is a link stub
 *     version=N               of the driver, as its vendor counts
 *     memory=N                MiB on each device
 *     peers=0                 devices cannot reach one another
 *     aliases                 CUDA and HIP report another device address for registered memory
 *     lack=PATTERN            these symbols are missing
 *     fail=PATTERN            these calls always fail
 *
 * A pattern is the shell's, with extensions: "cuLaunchKernel*", "!(*Destroy*|*Free*)".
 * Whatever would be undefined on a real driver prints "simulated GPU: ..." and aborts. */
#ifndef SIM_CONTROL_H
#define SIM_CONTROL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum sim_vendor { SIM_NVIDIA, SIM_AMD, SIM_INTEL, SIM_VENDOR_COUNT } sim_vendor;
typedef struct sim_gpu sim_gpu;

sim_gpu *sim_gpu_of(sim_vendor vendor);

typedef enum sim_kind {
    SIM_CONTEXT,
    SIM_STREAM,
    SIM_EVENT,
    SIM_EVENT_POOL,
    SIM_ALLOCATION,
    SIM_MODULE,
    SIM_FUNCTION,
    SIM_GRAPH,
    SIM_GRAPH_NODE,
    SIM_EXECUTABLE,
    SIM_OTHER,
    SIM_KIND_COUNT
} sim_kind;

const char *sim_kind_name(sim_kind kind);
uint64_t sim_count_live(sim_gpu *gpu, sim_kind kind);
uint64_t sim_count_calls(sim_gpu *gpu, const char *pattern); /* so far, failed ones included */
uint64_t sim_count_contexts(sim_gpu *gpu, int device);       /* ever created there */
uint64_t sim_count_kernels(sim_gpu *gpu, int device);        /* that have run there */

/* What changes no result, and so would not be missed. */
typedef enum sim_hint {
    SIM_STREAM_PRIORITY,
    SIM_LAUNCH_PRIORITY,
    SIM_CLUSTER_POLICY,
    SIM_SYNC_DOMAIN,
    SIM_HINT_COUNT
} sim_hint;

/* The latest value that the driver was given, in its own terms, since this was last asked; or 0. */
int sim_take_hint(sim_gpu *gpu, sim_hint hint);

/* Fails this thread's `nth` matching call from now, counting from 1, in place of any earlier
 * request. The call changes nothing, and reports that memory ran out or else an unknown error. */
void sim_fail(sim_gpu *gpu, const char *pattern, uint64_t nth, bool out_of_memory);
/* Withdraws the request. Returns the call that it failed, or NULL. */
const char *sim_fail_end(sim_gpu *gpu);

/* Runs `hook` once, on the calling thread and under no lock, before the next matching call. */
void sim_intercept(sim_gpu *gpu, const char *pattern, void (*hook)(void));

/* The next kernel to run on the device crashes. */
void sim_crash_next_kernel(sim_gpu *gpu, int device);

#endif
