/* Seeded programs of small launches, which yoke and the driver each run on memory of their own. */
#ifndef BENCHMARKS_PROGRAM_H
#define BENCHMARKS_PROGRAM_H

#include "driver.h"
#include "measure.h"

enum { KERNELS = 4, MOST_CALLS = 16000, BUFFERS = 3, BUFFER_WORDS = 4 << 20 };

typedef struct call {
    unsigned kernel, grid, block, value;
    unsigned buffer; /* the one written; the next two are read */
    size_t offset;
} call;

extern call calls[MOST_CALLS];

typedef struct yoke_side {
    yoke_module *module;
    yoke_kernel *kernels[KERNELS];
    yoke_stream *stream;
    uint32_t *buffers[BUFFERS + 2]; /* the first two again at the end */
} yoke_side;

typedef struct driver_side {
    CUmodule module;
    CUfunction kernels[KERNELS];
    CUstream stream;
    uint32_t *buffers[BUFFERS + 2];
} driver_side;

extern yoke_side ours;
extern driver_side theirs;

void program_start(void);

/* New arguments throughout. Kernels and shapes repeat every `period` calls; `blocks` is the grid,
 * or 0 for small ones that vary. */
void program_plan(size_t period, unsigned blocks);

/* Waits for both sides, and gives them the same data again. */
void program_clear(void);

/* Gives up unless both sides have computed the same. */
void program_compare_results(void);

static inline void launch_with_yoke(const call *next, yoke_stream *stream)
{
    uint32_t *const *buffers = ours.buffers + next->buffer;
    yoke_launch_config config = {
        .grid = YOKE_DIM(next->grid), .block = YOKE_DIM(next->block), .stream = stream};
    MUST(yoke_launch(ours.kernels[next->kernel], &config,
                     YOKE_ARGS(buffers[0] + next->offset, buffers[1], buffers[2], next->value)));
}

static inline void launch_with_driver(const call *next, CUstream stream)
{
    uint32_t **buffers = theirs.buffers + next->buffer, *written = buffers[0] + next->offset;
    void *arguments[] = {&written, &buffers[1], &buffers[2], (void *)&next->value};
    MUST(cuLaunchKernel(theirs.kernels[next->kernel], next->grid, 1, 1, next->block, 1, 1, 0,
                        stream, arguments, NULL));
}

#endif
