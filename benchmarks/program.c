#include "program.h"

#include <stdlib.h>
#include <string.h>

#include "small.kernel.h"
#include "support/random.h"

call calls[MOST_CALLS];
yoke_side ours;
driver_side theirs;

static const size_t buffer_bytes = BUFFER_WORDS * sizeof(uint32_t);

void program_clear(void)
{
    MUST(cuCtxSynchronize());
    for (int i = 0; i < BUFFERS; i++) {
        MUST(cuMemsetD32((CUdeviceptr)ours.buffers[i], i + 1, BUFFER_WORDS));
        MUST(cuMemsetD32((CUdeviceptr)theirs.buffers[i], i + 1, BUFFER_WORDS));
    }
    MUST(cuCtxSynchronize());
}

void program_start(void)
{
    static const char *const names[KERNELS] = {"scale", "mix", "gather", "reverse"};
    if (ours.module)
        return;
    MUST(yoke_module_compile(small_kernel, NULL, &ours.module));
    theirs.module = driver_compile(small_kernel);
    for (int i = 0; i < KERNELS; i++) {
        MUST(yoke_module_kernel(ours.module, names[i], &ours.kernels[i]));
        theirs.kernels[i] = driver_kernel(theirs.module, names[i]);
    }
    MUST(yoke_stream_create(0, 0, &ours.stream));
    theirs.stream = driver_stream();
    for (int i = 0; i < BUFFERS; i++) {
        MUST(yoke_alloc(buffer_bytes, ours.stream, (void **)&ours.buffers[i]));
        MUST(cuMemAlloc((CUdeviceptr *)&theirs.buffers[i], buffer_bytes));
    }
    memcpy(ours.buffers + BUFFERS, ours.buffers, 2 * sizeof(void *));
    memcpy(theirs.buffers + BUFFERS, theirs.buffers, 2 * sizeof(void *));
    program_clear();
}

void program_plan(size_t period, unsigned blocks)
{
    static uint64_t seed = 1;
    uint64_t shapes = 0;
    for (size_t i = 0; i < MOST_CALLS; i++) {
        if (i % period == 0)
            shapes = period < MOST_CALLS ? period : random_next(&seed);
        calls[i].kernel = (unsigned)random_below(&shapes, KERNELS);
        calls[i].grid = blocks ? blocks : 8 + (unsigned)random_below(&shapes, 24);
        calls[i].block = blocks ? 256 : 128U << random_below(&shapes, 2);
        calls[i].value = (unsigned)random_next(&seed);
        calls[i].buffer = (unsigned)random_below(&seed, BUFFERS);
        calls[i].offset = 0;
    }
}

void program_compare_results(void)
{
    char *one = malloc(buffer_bytes), *other = malloc(buffer_bytes);
    MUST(!one || !other);
    MUST(cuCtxSynchronize());
    for (int i = 0; i < BUFFERS; i++) {
        MUST(cuMemcpyDtoH(one, (CUdeviceptr)ours.buffers[i], buffer_bytes));
        MUST(cuMemcpyDtoH(other, (CUdeviceptr)theirs.buffers[i], buffer_bytes));
        MUST(memcmp(one, other, buffer_bytes));
    }
    free(one);
    free(other);
    program_clear();
}
