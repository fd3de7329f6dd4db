/* What the CUDA and HIP faces have in common. This folder is compiled into each, against that
 * vendor's real header, which its face.h includes. */
#ifndef SIM_CUDA_LIKE_RUNTIME_H
#define SIM_CUDA_LIKE_RUNTIME_H

#include <stdlib.h>
#include <string.h>

#include "drivers/gpu/gpu.h"
#include "face.h"

typedef EITHER(CUresult, hipError_t) result;
typedef EITHER(CUstream, hipStream_t) stream_handle;
typedef EITHER(CUevent, hipEvent_t) event_handle;
typedef EITHER(CUmodule, hipModule_t) module_handle;
typedef EITHER(CUfunction, hipFunction_t) function_handle;
typedef EITHER(CUgraph, hipGraph_t) graph_handle;
typedef EITHER(CUgraphNode, hipGraphNode_t) node_handle;
typedef EITHER(CUgraphExec, hipGraphExec_t) executable_handle;
typedef EITHER(CUuserObject, hipUserObject_t) object_handle;
typedef EITHER(CUdeviceptr, hipDeviceptr_t) address;
typedef EITHER(CUDA_KERNEL_NODE_PARAMS, hipKernelNodeParams) launch_parameters;

#define GPU sim_gpu_of(EITHER(SIM_NVIDIA, SIM_AMD))
#define IS_CUDA EITHER(true, false)
#define ERROR(cuda, hip) EITHER(CUDA_ERROR_##cuda, hipError##hip)
#define SUCCESS EITHER(CUDA_SUCCESS, hipSuccess)
#define INVALID_VALUE ERROR(INVALID_VALUE, InvalidValue)
#define INVALID_HANDLE ERROR(INVALID_HANDLE, InvalidHandle)
#define INVALID_DEVICE ERROR(INVALID_DEVICE, InvalidDevice)
#define OUT_OF_MEMORY ERROR(OUT_OF_MEMORY, OutOfMemory)
#define NOT_READY ERROR(NOT_READY, NotReady)
#define CAPTURE_UNSUPPORTED ERROR(STREAM_CAPTURE_UNSUPPORTED, StreamCaptureUnsupported)

/* ---- Entry points ---- */

/* CALL(cuda, hip)(parameters) { ... } defines one, whose type must be the header's. It is exported
 * as an indirect function, so that dlsym can find it missing. */
// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are a type and names
#define DEFINE_TYPED_CALL(type, symbol, body)                                                      \
    static __typeof__(symbol) body;                                                                \
    __attribute__((used)) static __typeof__(symbol) *resolve_##body(void)                          \
    {                                                                                              \
        return sim_lacks(GPU, &#body[sizeof "call"]) ? NULL : (body);                              \
    }                                                                                              \
    __attribute__((visibility("default"), ifunc("resolve_" #body))) __typeof__(symbol)(symbol);    \
    static type body
// NOLINTEND(bugprone-macro-parentheses)
#define DEFINE_CALL(symbol, body) DEFINE_TYPED_CALL(result, symbol, body)

enum needs {
    NOTHING,
    STARTED = 1,
    CONTEXT = 2 | STARTED, /* a current one, on a device that has not crashed */
    UNSAFE = 4             /* "potentially unsafe" while a stream is being captured */
};

#define ENTER(needs)                                                                               \
    SIM_CALL(outcome, GPU, &__func__[sizeof "call"]);                                              \
    TRY(begin_call(outcome, needs))
#define TRY(call)                                                                                  \
    do {                                                                                           \
        result tried_ = (call);                                                                    \
        if (tried_ != SUCCESS)                                                                     \
            return tried_;                                                                         \
    } while (0)
#define REFUSE_IF(condition, code) TRY((condition) ? fail(code) : SUCCESS)

result begin_call(sim_outcome outcome, unsigned needs);
result check_device(int device);
result check_health(const sim_device *device);
const char *error_name(result code); /* NULL if unknown */

/* ---- Contexts: HIP has one for each device ---- */

typedef struct stream stream;

typedef struct context {
    sim_device *device;
    stream *legacy, *streams;
    void *handle;
} context;

context *context_create(sim_device *device);
void context_destroy(context *context);

/* ---- What each face defines ---- */

result face_begin_call(unsigned needs);
context *face_context(void); /* the current one, or NULL */
result fail(result code);    /* every failure starts here */

/* ---- Code ---- */

typedef struct parameter {
    uint32_t offset, size;
} parameter;

typedef struct module module;

typedef struct function {
    module *module;
    function_handle handle;
    char *symbol;
    parameter *parameters;
    uint32_t parameter_count;
    uint32_t max_threads, registers, stack_bytes, shared_bytes, required_cluster[3];
    uint32_t max_dynamic_shared_bytes;
    bool large_clusters;
    const sim_kernel *kernel; /* found at the first launch */
} function;

typedef struct variable {
    char *symbol, *initial;
    size_t bytes;
    sim_allocation *memory; /* once asked for; kernels do not see it */
} variable;

struct module {
    context *context;
    sim_module *code;
    bool runnable;
    function *functions;
    variable *variables;
    size_t function_count, variable_count;
};

/* The face's: fills in a module from any image that the driver takes. */
result face_read_image(module *module, const void *image);
/* The face's: those that the other vendor lacks. */
result face_function_attribute(const function *function, int attribute, int *value);
/* Finds the variables and the source of an ELF image. */
void module_read_elf(module *module, const void *elf);
function *module_add_function(module *module, const char *symbol, size_t length);
void function_set_parameter(function *function, uint32_t index, parameter parameter);
result module_load(module_handle *handle, const void *image);
module *module_of(module_handle handle);
function *function_of(function_handle handle);
/* The most threads of this function that a compute unit's registers hold. */
uint32_t function_register_threads(const function *function);
uint32_t function_occupancy(const function *function, uint32_t threads, size_t dynamic_bytes);

/* ---- Work, for a stream or a graph ---- */

typedef struct launch {
    function_handle function;
    uint32_t grid[3], block[3], shared_bytes;
    uint32_t cluster[3]; /* zero for none */
    bool cooperative;
    char *arguments; /* laid out as the kernel takes them */
    size_t argument_bytes;
} launch;

typedef struct work {
    enum { LAUNCH, COPY, FILL, HOST_CALL } kind;
    launch launch;
    sim_copy copy;
    sim_fill fill;
    void (*callback)(void *);
    void *callback_context;
} work;

/* The face's: its limits on a launch. */
result face_check_launch(const function *function, const launch *launch);
/* The face's: a launch from a node's parameters, still without arguments. */
launch face_node_launch(const launch_parameters *parameters);
result launch_check(const launch *launch);
/* Allocates `launch->arguments`. */
result launch_pack(launch *launch, void **arguments, void **extra);
result launch_submit(stream_handle handle, launch launch, void **arguments, void **extra);
void launch_enqueue(sim_queue *queue, const launch *launch);

result copy_check(const sim_copy *copy);
result copy_submit(stream_handle handle, sim_copy copy);
result fill_prepare(work *work, address to, size_t pitch, unsigned value, size_t element_bytes,
                    size_t width, size_t rows);
result fill_submit(stream_handle handle, address to, size_t pitch, unsigned value,
                   size_t element_bytes, size_t width, size_t rows);
result peer_enable(int peer, unsigned flags);
address device_address(const sim_allocation *allocation, address pointer);

/* ---- Graphs ---- */

typedef struct node_set {
    node_handle *handles;
    size_t count;
} node_set;

typedef struct graph graph;

typedef struct node {
    graph *graph;
    size_t index;
    node_handle handle;
    work work;
    node_set dependencies;
} node;

void node_set_add(node_set *set, const node_handle *handles, size_t count);
node *node_of(node_handle handle);
graph_handle graph_create(void);
void graph_destroy(graph_handle handle);
/* Copies the work. */
result graph_add(node_handle *added, graph_handle handle, const node_handle *dependencies,
                 size_t count, const work *work);
/* Whether every node is one of `tail`, or runs before one. */
bool graph_ends_in(graph_handle handle, const node_set *tail);

/* ---- Streams, events and captures ---- */

typedef struct capture capture;

struct stream {
    context *context;
    sim_queue *queue;
    bool blocking;   /* synchronises with the legacy stream */
    uint64_t thread; /* whose per-thread stream it is, or 0 */
    capture *capture;
    node_set tail; /* what its next captured node depends on */
    stream *next;
};

typedef struct event {
    context *context;
    bool timing;
    const stream *on;   /* which may be gone */
    sim_signal *signal; /* of its latest record */
    uint64_t capture;   /* or the capture that holds that record */
    node_set tail;
} event;

uint64_t this_thread(void);
stream *stream_create(context *context, bool blocking);
void stream_destroy(stream *stream);
/* Takes the special handles too. */
result stream_find(stream_handle handle, stream **found);
/* The same for giving it work: applies the legacy stream's implicit waits. */
result stream_use(stream_handle handle, stream **found);
result stream_submit(stream *stream, const work *work);
void work_enqueue(sim_queue *queue, const work *work);
event *event_of(event_handle handle);
result event_record(event *event, stream *stream);

/* Each of these that fails has invalidated the captures in its way. */
result capture_break(capture *capture, result code);
result capture_check_unsafe_call(void);
result capture_check_legacy_use(const context *context);
result capture_check_event(const event *event);
result capture_add(stream *stream, const work *work);
result capture_record(event *event, const stream *stream);
result capture_wait(stream *stream, const event *event);

#endif
