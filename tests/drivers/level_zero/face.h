/* A Level Zero driver over the simulated GPU, for the real loader to load. It has the limits and
 * the habits of Intel's. `version=` is Intel's build number. */
#ifndef SIM_LEVEL_ZERO_FACE_H
#define SIM_LEVEL_ZERO_FACE_H

#include <level_zero/ze_ddi.h>

#include "drivers/gpu/gpu.h"

#define GPU sim_gpu_of(SIM_INTEL)
#define BUILD_NUMBER (GPU->version ? GPU->version : 33276)
#define FIRST_ORDERED_BUILD 29534
#define PLAIN_ALLOCATION_BYTES ((UINT64_C(4) << 30) - 8192)
#define TIMER_HERTZ 19200000
#define TIMER_BITS 36
#define COMPUTE_GROUP 1 /* not the first, which nothing promises */
#define COMPUTE_QUEUES 2

/* Starts the function face_NAME, which is known to tests as NAME. */
#define ENTER()                                                                                    \
    SIM_CALL(outcome, GPU, &__func__[sizeof "face_" - 1]);                                         \
    if (outcome != SIM_PROCEED)                                                                    \
    return outcome == SIM_FAIL_UNKNOWN ? ZE_RESULT_ERROR_UNKNOWN                                   \
                                       : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY

#define OBJECT(kind, handle) sim_handle_object(GPU, kind, handle)

/* Defines the function through which the loader asks for a table, and gives `table` to its body. */
#define TABLE(Name, name)                                                                          \
    static void fill_##name(ze_##name##_dditable_t *table);                                        \
    ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t version,                               \
                                           ze_##name##_dditable_t *table)                          \
    {                                                                                              \
        (void)version;                                                                             \
        fill_##name(table);                                                                        \
        return ZE_RESULT_SUCCESS;                                                                  \
    }                                                                                              \
    static void fill_##name(ze_##name##_dditable_t *table)
#define SLOT(Name, slot)                                                                           \
    table->pfn##slot = sim_lacks(GPU, "ze" #Name #slot) ? NULL : face_ze##Name##slot

/* The loader wraps handles, and one that comes past it must have been unwrapped. */
void face_check_driver(ze_driver_handle_t driver);
sim_device *face_device(ze_device_handle_t handle);
/* Counts a context on a device once something is made there. */
sim_device *face_use_device(ze_context_handle_t context, ze_device_handle_t handle);

void face_settle_at_exit(void);

/* The structure of this type in a pNext chain, or NULL. */
void *face_extension(const void *next, ze_structure_type_t type);

/* Memory that a command of `device` may name: all but another device's, without a link. */
bool face_reaches(const sim_device *device, const void *address);
void *face_memory_extension(const char *name);

typedef struct face_event {
    sim_signal *signal;
    struct face_pool *pool;
    uint32_t index;
    sim_device *signaller; /* since the last reset */
    bool is_counter;       /* an in-order list has signalled it, so the host no longer can */
} face_event;

typedef struct face_kernel {
    struct face_module *module;
    sim_module *code;
    sim_device *device;
    const sim_kernel *kernel;
    uint32_t block[3];
    sim_argument *arguments;
    bool *is_set;
} face_kernel;

size_t face_shared_bytes(const face_kernel *kernel);
uint32_t face_resident_groups(const face_kernel *kernel);

#endif
