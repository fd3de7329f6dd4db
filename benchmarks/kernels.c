#include <math.h>
#include <stdlib.h>

#include "dialect.kernel.h"
#include "driver.h"
#include "measure.h"
#include "plain.cu.h"

enum { SIDE = 4096, ELEMENTS = SIDE * SIDE, BYTES = ELEMENTS * sizeof(float) };

static const struct shape {
    const char *name;
    yoke_dim grid, block;
    unsigned argument;
} shapes[] =
    {
        {"axpy", YOKE_DIM(ELEMENTS / 256), YOKE_DIM(256), ELEMENTS},
        {"reduction", YOKE_DIM(2048), YOKE_DIM(256), ELEMENTS},
        {"transpose", YOKE_DIM(SIDE / 32, SIDE / 32), YOKE_DIM(32, 8), SIDE},
        {"softmax", YOKE_DIM(SIDE), YOKE_DIM(256), SIDE},
},
  *shape;

static yoke_kernel *kernel;
static CUfunction function;
static float *x, *y;

static void run_dialect(size_t count)
{
    yoke_launch_config config = {.grid = shape->grid, .block = shape->block};
    for (size_t i = 0; i < count; i++)
        MUST(yoke_launch(kernel, &config, YOKE_ARGS(y, x, shape->argument)));
    MUST(yoke_stream_synchronize(NULL));
}

static void run_plain(size_t count)
{
    void *arguments[] = {&y, &x, (void *)&shape->argument};
    for (size_t i = 0; i < count; i++)
        MUST(cuLaunchKernel(function, shape->grid.x, shape->grid.y, 1, shape->block.x,
                            shape->block.y, 1, 0, NULL, arguments, NULL));
    MUST(cuStreamSynchronize(NULL));
}

static void fetch_result(work_function *run, float *result)
{
    MUST(yoke_fill(y, &(float){0}, sizeof(float), BYTES, NULL));
    run(1);
    MUST(yoke_copy(result, y, BYTES, NULL));
}

void measure_kernels(void)
{
    float *ours = malloc(BYTES), *theirs = malloc(BYTES);
    MUST(!ours || !theirs);
    for (size_t i = 0; i < ELEMENTS; i++)
        ours[i] = (float)(i * 2654435761U % 1000) / 250;
    MUST(yoke_alloc(BYTES, NULL, (void **)&x));
    MUST(yoke_alloc(BYTES, NULL, (void **)&y));
    MUST(yoke_copy(x, ours, BYTES, NULL));

    yoke_module *module;
    MUST(yoke_module_compile(dialect_kernel, NULL, &module));
    CUmodule plain = driver_compile(plain_cu);
    for (shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        MUST(yoke_module_kernel(module, shape->name, &kernel));
        function = driver_kernel(plain, shape->name);
        fetch_result(run_dialect, ours);
        fetch_result(run_plain, theirs);
        for (size_t i = 0; i < ELEMENTS; i++)
            MUST(!(fabsf(ours[i] - theirs[i]) <= 1e-5F * fabsf(theirs[i])));
        compare(&(comparison){shape->name, "plain CUDA", run_dialect, run_plain, 50,
                              .target = 1 / 1.02});
    }
    yoke_module_destroy(module);
    MUST(yoke_free(x));
    MUST(yoke_free(y));
    free(ours);
    free(theirs);
}
