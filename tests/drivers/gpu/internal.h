/* What the parts of the simulated GPU share among themselves. */
#ifndef SIM_INTERNAL_H
#define SIM_INTERNAL_H

#include "drivers/gpu/gpu.h"

void sim_lock(void);
void sim_unlock(void);
/* Releases the lock until sim_wake, or the deadline on sim_now's clock. False once that is past. */
bool sim_sleep(uint64_t deadline);
void sim_wake(void);

extern _Thread_local bool sim_in_callback;

/* Reads the vendor's environment variable. The patterns are NULL, or last. */
void sim_configure(sim_gpu *gpu, const char **lacking, const char **failing);

/* The allocation that an address lies in or just past, whichever GPU made it. */
sim_allocation *sim_find(const void *address, bool *released);

/* One entry of a queue. Its memory, which may go on past this, is freed after `end`. */
typedef struct sim_command sim_command;
struct sim_command {
    void (*run)(sim_command *command, sim_device *device); /* skipped on a faulted device */
    void (*end)(sim_command *command);
    sim_signal *awaited; /* must be set first */
    bool on_own_thread;
    sim_command *next;
};
void sim_queue_add(sim_queue *queue, sim_command *command);
/* Runs the oldest commands of a queue that has thousands, as a full one would make a host wait. */
void sim_queues_drain_excess(void);

void sim_module_use(sim_module *module, int change);
/* Needs no lock, and returns when the kernel has ended. */
void sim_kernel_run(const sim_kernel *kernel, const uint32_t grid[3], const uint32_t block[3],
                    const sim_argument *arguments);

#endif
