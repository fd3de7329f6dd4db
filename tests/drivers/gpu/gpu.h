/* The simulated GPU, as a vendor's face sees it. A face starts each entry point with SIM_CALL,
 * which takes the one lock that guards all of this and the face's own state. Functions that wait
 * release it meanwhile. The simulation's own allocations never fail.
 *
 * Queues run late, so that a missing wait shows: work runs only when something waits for it, has
 * polled it for a while, or has queued thousands of commands behind it. */
#ifndef SIM_GPU_H
#define SIM_GPU_H

#include "drivers/gpu/control.h"

/* ---- Devices ---- */

#define SIM_MAX_DEVICES 16

typedef struct sim_model {
    const char *word; /* in the environment variable */
    const char *name, *architecture;
    sim_vendor vendor;
    uint32_t major, minor, step;
    uint32_t pci_id;
    uint32_t compute_units, unit_threads, unit_blocks, unit_registers, unit_shared_bytes;
    uint32_t min_sub_group, max_sub_group;
    uint32_t max_grid[3], max_block[3], max_block_threads;
    uint32_t max_shared_bytes, max_argument_bytes;
    bool integrated, npu, fp64;
} sim_model;

typedef struct sim_device {
    sim_gpu *gpu;
    const sim_model *model;
    int index;
    size_t memory_bytes, used_bytes;
    uint32_t peers;    /* a bit for each device whose memory this one reaches; the face sets them */
    uint64_t contexts; /* ever created; the face counts them */
    uint64_t kernels_run;
    bool crash_next;
    bool faulted; /* for good: its commands are dropped, and the face must report it */
} sim_device;

struct sim_gpu {
    sim_vendor vendor;
    int device_count;
    sim_device devices[SIM_MAX_DEVICES];
    int version; /* 0 for the face's default */
    bool stub, peers_possible, aliases;
    int hints[SIM_HINT_COUNT]; /* the face sets them */
};

/* ---- Calls ---- */

typedef enum sim_outcome { SIM_PROCEED, SIM_FAIL_UNKNOWN, SIM_FAIL_OUT_OF_MEMORY } sim_outcome;

/* Counts a call, and holds the lock to the end of the block. `name` is a string that lasts. */
#define SIM_CALL(outcome, gpu, name)                                                               \
    __attribute__((cleanup(sim_leave), unused)) sim_outcome outcome = sim_enter(gpu, name)
sim_outcome sim_enter(sim_gpu *gpu, const char *name);
void sim_leave(const sim_outcome *outcome);

/* Needs no lock. */
bool sim_lacks(const sim_gpu *gpu, const char *symbol);

/* Prints the calling thread's call and the message, and aborts. */
__attribute__((noreturn, format(printf, 1, 2))) void sim_violation(const char *format, ...);
#define SIM_REQUIRE(condition, ...) ((condition) ? (void)0 : sim_violation(__VA_ARGS__))

void *sim_new(size_t bytes);                          /* zeroed */
void *sim_duplicate(const void *bytes, size_t count); /* followed by a zero byte */
void *sim_grow(void *array, size_t bytes);

/* ---- Handles ---- */

/* A handle is no address, and is never given out twice. Using one that is closed, or of another
 * kind, is a violation. Open ones are what sim_count_live counts. */
void *sim_handle_open(sim_gpu *gpu, sim_kind kind, void *object);
void *sim_handle_object(sim_gpu *gpu, sim_kind kind, const void *handle);
void *sim_handle_close(sim_gpu *gpu, sim_kind kind, const void *handle); /* returns the object */

/* ---- Memory ---- */

typedef enum sim_space { SIM_DEVICE, SIM_PINNED, SIM_REGISTERED, SIM_MANAGED } sim_space;

typedef struct sim_allocation {
    sim_device *device; /* for host memory, the one it was asked of */
    sim_space space;
    char *base;
    size_t bytes;
    uint64_t id;
    void *owner;    /* the face's: a context */
    unsigned flags; /* the face's */
    size_t users;   /* queued commands that name it */
} sim_allocation;

/* Page-aligned, and starts with rubbish. NULL if the device is full. */
sim_allocation *sim_allocate(sim_device *device, sim_space space, size_t bytes);
/* NULL if the range overlaps memory that the GPU knows. */
sim_allocation *sim_register(sim_device *device, void *base, size_t bytes);
/* Never waits: a violation if a queued command names it. */
void sim_release(sim_allocation *allocation);
/* The live allocation that holds an address, or NULL. */
sim_allocation *sim_locate(const sim_gpu *gpu, const void *address);
bool sim_reaches(const sim_device *device, const sim_allocation *allocation);

/* ---- Code ---- */

typedef struct sim_module sim_module;
typedef struct sim_kernel sim_kernel;
typedef enum sim_parameter { SIM_VALUE, SIM_POINTER, SIM_LOCAL } sim_parameter;

typedef enum sim_language { SIM_OPENCL_C, SIM_SPIRV } sim_language;

/* Copies the code; PoCL builds it when a kernel is first asked for, once in a process. */
sim_module *sim_module_load(sim_language language, const void *code, size_t bytes);
/* A violation if a queued command runs one of its kernels. */
void sim_module_unload(sim_module *module);
/* NULL if the module builds. Otherwise the log, which lasts. */
const char *sim_module_build(sim_module *module);

/* NULL if there is none. Kernels hold no arguments, and last as long as the process. */
const sim_kernel *sim_module_kernel(sim_module *module, const char *name);

struct sim_kernel {
    const char *name;
    uint32_t parameter_count;
    const sim_parameter *parameters;
    uint32_t required_block[3]; /* zero for none */
    size_t shared_bytes;        /* static */
};

/* ---- Signals ---- */

typedef struct sim_queue sim_queue;

/* A flag that queues and the host set and wait for. Queued commands keep it alive. */
typedef struct sim_signal {
    bool set;
    uint64_t nanoseconds; /* sim_now() when it was set */
    size_t waiters;       /* queued waits that name it */
    size_t setters;       /* queued commands that will set it */
    /* The rest is the GPU's own. */
    size_t references;
    const void *setter; /* the latest, and where it is */
    sim_queue *queue;
    uint64_t position;
} sim_signal;

#define SIM_FOREVER UINT64_MAX

uint64_t sim_now(void);
sim_signal *sim_signal_create(void);
void sim_signal_release(sim_signal *signal); /* takes NULL */
void sim_signal_set(sim_signal *signal);
/* A violation while a queued command names it. */
void sim_signal_reset(sim_signal *signal);
/* Whether it is set within the timeout. Zero is a poll. */
bool sim_signal_await(sim_signal *signal, uint64_t timeout_nanoseconds);

/* ---- Queues, which run their commands in order ---- */

sim_queue *sim_queue_create(sim_device *device);
/* Its commands still run. */
void sim_queue_destroy(sim_queue *queue);
bool sim_queue_is_idle(const sim_queue *queue); /* runs nothing */
/* Whether the commands so far end within the timeout. Zero is a poll. */
bool sim_queue_await(sim_queue *queue, uint64_t timeout_nanoseconds);
/* Waits for the commands so far of all its queues, destroyed ones included. */
void sim_device_await(sim_device *device);

void sim_queue_signal(sim_queue *queue, sim_signal *signal);
void sim_queue_wait(sim_queue *queue, sim_signal *signal);
/* On a thread of the queue's own, which counts as waiting. Calling the driver there is a violation.
 */
void sim_queue_call(sim_queue *queue, void (*function)(void *), void *context);
/* Under the lock, on whichever thread runs the queue: for a face's own commands. */
void sim_queue_step(sim_queue *queue, void (*function)(void *), void *context);

/* For these two, a range that leaves its allocation or lies in a released one is a violation.
 * Whether the device may reach the memory is the face's to check. */
typedef struct sim_copy {
    void *to;
    const void *from;
    size_t to_pitch, from_pitch, row_bytes, rows;
    bool staged; /* `from` is read now, and not when the copy runs */
} sim_copy;
void sim_queue_copy(sim_queue *queue, const sim_copy *copy);

typedef struct sim_fill {
    void *to;
    size_t pitch, row_bytes, rows;
    size_t pattern_bytes;
    unsigned char pattern[128];
} sim_fill;
void sim_queue_fill(sim_queue *queue, const sim_fill *fill);

typedef struct sim_argument {
    const void *value; /* NULL for local memory of `bytes`, or a null pointer */
    size_t bytes;
} sim_argument;

/* Copies all of it. Limits are the face's to check. A pointer argument into released memory, or
 * memory that the device cannot reach, faults the device when the kernel runs. */
typedef struct sim_launch {
    sim_module *module;
    const sim_kernel *kernel; /* NULL for code that cannot run here: the launch only counts */
    uint32_t grid[3], block[3];
    const sim_argument *arguments; /* one for each of the kernel's parameters */
    const uint32_t *device_grid;   /* if not NULL, read in place of `grid` when the kernel runs */
} sim_launch;
void sim_queue_launch(sim_queue *queue, const sim_launch *launch);

#endif
