/* What happens at the start of each driver call, and the controls over it. */
#include <fnmatch.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "drivers/gpu/internal.h"

enum { TALLY_SLOTS = 1021 };

typedef struct driver {
    sim_gpu gpu;
    const char *lacking, *always_failing;
    const char *failing, *failed;
    pthread_t failing_thread;
    uint64_t calls_to_failure;
    sim_outcome failure;
    const char *intercepted;
    void (*hook)(void);
    struct tally {
        const char *name;
        uint64_t calls;
    } tallies[TALLY_SLOTS];
} driver;

static driver drivers[SIM_VENDOR_COUNT];
static bool forked;
static _Thread_local const char *current_call;
_Thread_local bool sim_in_callback;

void sim_violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "simulated GPU: %s: ", current_call ? current_call : "between calls");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static void note_fork(void)
{
    forked = true;
}

static void set_up(void)
{
    pthread_atfork(NULL, NULL, note_fork);
    for (int vendor = 0; vendor < SIM_VENDOR_COUNT; vendor++) {
        driver *d = &drivers[vendor];
        d->gpu.vendor = (sim_vendor)vendor;
        sim_configure(&d->gpu, &d->lacking, &d->always_failing);
    }
}

sim_gpu *sim_gpu_of(sim_vendor vendor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    return &drivers[vendor].gpu;
}

static bool matches(const char *pattern, const char *name)
{
    return pattern && fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

bool sim_lacks(const sim_gpu *gpu, const char *symbol)
{
    return matches(drivers[gpu->vendor].lacking, symbol);
}

static void count_call(driver *d, const char *name)
{
    size_t slot = (uintptr_t)name % TALLY_SLOTS;
    while (d->tallies[slot].name && d->tallies[slot].name != name)
        slot = (slot + 1) % TALLY_SLOTS;
    d->tallies[slot].name = name;
    d->tallies[slot].calls++;
}

sim_outcome sim_enter(sim_gpu *gpu, const char *name)
{
    driver *d = &drivers[gpu->vendor];
    current_call = name;
    SIM_REQUIRE(!forked, "called in a forked child");
    SIM_REQUIRE(!sim_in_callback, "called from a host callback");
    sim_lock();
    if (matches(d->intercepted, name)) {
        void (*hook)(void) = d->hook;
        d->intercepted = NULL;
        sim_unlock();
        hook();
        sim_lock();
        current_call = name;
    }
    count_call(d, name);
    if (matches(d->failing, name) && pthread_equal(d->failing_thread, pthread_self()) &&
        --d->calls_to_failure == 0) {
        d->failing = NULL;
        d->failed = name;
        return d->failure;
    }
    return matches(d->always_failing, name) ? SIM_FAIL_UNKNOWN : SIM_PROCEED;
}

void sim_leave(const sim_outcome *outcome)
{
    (void)outcome;
    sim_queues_drain_excess();
    current_call = NULL;
    sim_unlock();
}

uint64_t sim_count_calls(sim_gpu *gpu, const char *pattern)
{
    const struct tally *tallies = drivers[gpu->vendor].tallies;
    uint64_t calls = 0;
    sim_lock();
    for (size_t i = 0; i < TALLY_SLOTS; i++)
        if (tallies[i].name && matches(pattern, tallies[i].name))
            calls += tallies[i].calls;
    sim_unlock();
    return calls;
}

static uint64_t read_locked(const uint64_t *count)
{
    sim_lock();
    uint64_t value = *count;
    sim_unlock();
    return value;
}

uint64_t sim_count_contexts(sim_gpu *gpu, int device)
{
    return read_locked(&gpu->devices[device].contexts);
}

uint64_t sim_count_kernels(sim_gpu *gpu, int device)
{
    return read_locked(&gpu->devices[device].kernels_run);
}

int sim_take_hint(sim_gpu *gpu, sim_hint hint)
{
    sim_lock();
    int value = gpu->hints[hint];
    gpu->hints[hint] = 0;
    sim_unlock();
    return value;
}

void sim_fail(sim_gpu *gpu, const char *pattern, uint64_t nth, bool out_of_memory)
{
    driver *d = &drivers[gpu->vendor];
    sim_lock();
    d->failing = pattern;
    d->failing_thread = pthread_self();
    d->failed = NULL;
    d->calls_to_failure = nth;
    d->failure = out_of_memory ? SIM_FAIL_OUT_OF_MEMORY : SIM_FAIL_UNKNOWN;
    sim_unlock();
}

const char *sim_fail_end(sim_gpu *gpu)
{
    driver *d = &drivers[gpu->vendor];
    sim_lock();
    const char *failed = d->failed;
    d->failing = d->failed = NULL;
    sim_unlock();
    return failed;
}

void sim_intercept(sim_gpu *gpu, const char *pattern, void (*hook)(void))
{
    sim_lock();
    drivers[gpu->vendor].intercepted = pattern;
    drivers[gpu->vendor].hook = hook;
    sim_unlock();
}

void sim_crash_next_kernel(sim_gpu *gpu, int device)
{
    sim_lock();
    gpu->devices[device].crash_next = true;
    sim_unlock();
}
