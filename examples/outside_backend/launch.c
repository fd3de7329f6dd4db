/* A module is a shared library. A block's threads are coroutines, which take turns at barriers. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "serial.h"

typedef struct loaded_module {
    void *library;
    int file; /* stays open, since the loader knows libraries by their paths */
} loaded_module;

static void module_unload(void *module)
{
    loaded_module *loaded = module;
    if (loaded->library)
        dlclose(loaded->library);
    if (loaded->file >= 0)
        close(loaded->file);
    free(loaded);
}

static yoke_status module_load(int device, const void *image, size_t bytes, void **module,
                               yoke_failure *failure)
{
    loaded_module *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return SERIAL_NO_MEMORY();
    *loaded = (loaded_module){.file = memfd_create("kernels", MFD_CLOEXEC)};
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", loaded->file);
    bool written = loaded->file >= 0 && write(loaded->file, image, bytes) == (ssize_t)bytes;
    if (written && (loaded->library = dlopen(path, RTLD_NOW))) {
        *module = loaded;
        return YOKE_OK;
    }
    yoke_failure_set(failure, YOKE_ERROR_DRIVER, 0, "cannot load the kernels: %s",
                     written ? dlerror() : strerror(errno));
    module_unload(loaded);
    return YOKE_ERROR_DRIVER;
}

static yoke_status function_get(void *module, const char *name, yoke_backend_function *function,
                                yoke_failure *failure)
{
    char *symbol;
    if (asprintf(&symbol, SERIAL_SYMBOL "%s", name) < 0)
        return SERIAL_NO_MEMORY();
    serial_kernel *kernel = dlsym(((loaded_module *)module)->library, symbol);
    free(symbol);
    if (!kernel)
        return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                                "the module has no kernel \"%s\"", name);
    function->handle = kernel;
    function->parameters = kernel->parameters;
    function->ready_shared_bytes = SERIAL_SHARED_BYTES;
    function->properties = (yoke_kernel_properties){.max_block_threads = SERIAL_MAX_THREADS,
                                                    .sub_group = 1,
                                                    .parameter_count = kernel->parameter_count,
                                                    .parameters_known = true};
    return YOKE_OK;
}

static void function_release(void *function) {}

enum { STACK_BYTES = 64 << 10 };

/* The device: it runs one block at a time, under `lock`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const yoke_backend_launch *running;
static serial_thread now;
static uint32_t current;
static ucontext_t scheduler, threads[SERIAL_MAX_THREADS];
static bool ended[SERIAL_MAX_THREADS];
static char stacks[SERIAL_MAX_THREADS][STACK_BYTES];
static _Alignas(16) char shared[SERIAL_SHARED_BYTES];

static void barrier(void)
{
    swapcontext(&threads[current], &scheduler);
}

static void run_thread(void)
{
    ((const serial_kernel *)running->function)->run(&now, running->arguments);
    ended[current] = true;
}

static void become(uint32_t thread)
{
    current = thread;
    for (int axis = 0; axis < 3; axis++) {
        now.thread[axis] = thread % running->block[axis];
        thread /= running->block[axis];
    }
}

static void resume(uint32_t thread)
{
    become(thread);
    swapcontext(&scheduler, &threads[thread]);
}

static void start(uint32_t thread)
{
    ucontext_t *context = &threads[thread];
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stacks[thread], .ss_size = STACK_BYTES};
    context->uc_link = &scheduler;
    makecontext(context, run_thread, 0);
    ended[thread] = false;
    resume(thread);
}

static void run_block(uint32_t count)
{
    /* All threads meet a barrier or none does, so the first shows whether coroutines are needed. */
    start(0);
    for (uint32_t thread = 1; thread < count; thread++) {
        become(thread);
        if (ended[0])
            run_thread();
        else
            start(thread);
    }
    while (!ended[0])
        for (uint32_t thread = 0; thread < count; thread++)
            if (!ended[thread])
                resume(thread);
}

static yoke_status launch_kernel(void *stream, const yoke_backend_launch *launch,
                                 yoke_failure *failure)
{
    pthread_mutex_lock(&lock);
    running = launch;
    now = (serial_thread){.shared = shared, .barrier = barrier};
    memcpy(now.block_size, launch->block, sizeof now.block_size);
    memcpy(now.grid_size, launch->grid, sizeof now.grid_size);
    for (now.block[2] = 0; now.block[2] < launch->grid[2]; now.block[2]++)
        for (now.block[1] = 0; now.block[1] < launch->grid[1]; now.block[1]++)
            for (now.block[0] = 0; now.block[0] < launch->grid[0]; now.block[0]++)
                run_block(launch->block[0] * launch->block[1] * launch->block[2]);
    pthread_mutex_unlock(&lock);
    return YOKE_OK;
}

const yoke_launch_table serial_launch = {
    .module_load = module_load,
    .module_unload = module_unload,
    .function_get = function_get,
    .function_release = function_release,
    .launch = launch_kernel,
};
