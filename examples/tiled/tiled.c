/* Plans a strided element-wise kernel and a matrix product, and checks both against the host.
 * With --time it measures the first beside a copy, and the planner itself. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <yoke/yoke.h>

#include "product.kernel.h"
#include "scale.kernel.h"

static yoke_device_properties device;

static void check(yoke_status status)
{
    if (status == YOKE_OK)
        return;
    fprintf(stderr, "tiled: %s\n", yoke_last_error()->message);
    exit(EXIT_FAILURE);
}

/* ---- The tilings, at any sub-group size ---- */

static yoke_tiling scale_tiling(uint64_t m, uint64_t n)
{
    return (yoke_tiling){
        .axes = {{'M', .dynamic = true, .extent = m}, {'N', .dynamic = true, .extent = n}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'N', .tile = 1024}, {'M', .tile = 1}}},
                   {YOKE_SCOPE_SUB_GROUPS, .cuts = {{'N', .tile = 4 * device.max_sub_group}}},
                   {YOKE_SCOPE_THREADS, .cuts = {{'N', .tile = 4}}}},
    };
}

static yoke_tiling product_tiling(uint64_t m, uint64_t n, uint64_t k)
{
    return (yoke_tiling){
        .axes = {{'M', .dynamic = true, .extent = m}, {'N', .extent = n}, {'K', .extent = k}},
        .levels = {{YOKE_SCOPE_BLOCKS, .cuts = {{'M', .tile = 64}, {'N', .tile = 64}}},
                   {YOKE_SCOPE_WALK, .cuts = {{'K', .tile = 16}}},
                   {YOKE_SCOPE_SUB_GROUPS, .cuts = {{'M', .tile = 8}}},
                   {YOKE_SCOPE_THREADS, .cuts = {{'N', .tile = 64 / device.max_sub_group}}}},
        .static_shared_bytes = sizeof(float) * 2 * 64 * 16,
    };
}

static yoke_plan plan_scale(uint64_t m, uint64_t n, const float *y, uint64_t y_stride,
                            const float *x, uint64_t x_stride)
{
    yoke_tiling tiling = scale_tiling(m, n);
    tiling.operands = (yoke_operand[]){{y, sizeof *y, {{'M', m, (int64_t)y_stride}, {'N', n, 1}}},
                                       {x, sizeof *x, {{'M', m, (int64_t)x_stride}, {'N', n, 1}}}};
    tiling.operand_count = 2;
    yoke_plan plan;
    check(yoke_plan_make(&device, &tiling, &plan));
    return plan;
}

/* ---- A kernel that is compiled again only when the plan's static part changes ---- */

typedef struct program {
    const char *name, *source;
    yoke_specialisation compiled_for;
    yoke_module *module;
    yoke_kernel *kernel;
} program;

static program scale = {"scale", .source = scale_kernel};
static program product = {"product", .source = product_kernel};

static yoke_kernel *kernel_for(program *p, const yoke_plan *plan)
{
    if (memcmp(&p->compiled_for, &plan->fixed, sizeof plan->fixed) == 0)
        return p->kernel;
    yoke_defines defines;
    check(yoke_plan_defines(&plan->fixed, &defines));
    yoke_compile_options options = {.defines = defines.list, .define_count = defines.count};
    yoke_module_destroy(p->module);
    check(yoke_module_compile(p->source, &options, &p->module));
    check(yoke_module_kernel(p->module, p->name, &p->kernel));
    p->compiled_for = plan->fixed;
    return p->kernel;
}

/* ---- Results ---- */

typedef struct array {
    float *host, *device;
    size_t count;
} array;

/* Of small whole numbers, whose sums are exact in any order. */
static array make_array(size_t count)
{
    static uint32_t seed = 1;
    array a = {.count = count};
    check(yoke_alloc_pinned(count * sizeof(float), (void **)&a.host));
    check(yoke_alloc(count * sizeof(float), NULL, (void **)&a.device));
    for (size_t i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        a.host[i] = (float)(seed >> 28) - 8;
    }
    check(yoke_copy(a.device, a.host, count * sizeof(float), NULL));
    check(yoke_stream_synchronize(NULL));
    return a;
}

static void free_array(array a)
{
    check(yoke_free(a.host));
    check(yoke_free(a.device));
}

/* Compares the whole array, so that a write outside the masks shows too. */
static bool report(const yoke_plan *plan, array expected)
{
    array result = make_array(expected.count);
    check(yoke_copy(result.host, expected.device, expected.count * sizeof(float), NULL));
    check(yoke_stream_synchronize(NULL));
    size_t wrong = 0;
    for (size_t i = 0; i < expected.count; i++)
        wrong += result.host[i] != expected.host[i];
    free_array(result);

    printf("grid %" PRIu64 " x %" PRIu64 ", block %" PRIu64 " x %" PRIu64 ", vectors of %" PRIu64,
           plan->grid.x, plan->grid.y, plan->block.x, plan->block.y, plan->fixed.vector_width);
    for (int axis = 0; axis < YOKE_MAX_AXES; axis++)
        if (plan->overhangs[axis])
            printf(", %c overhangs", plan->fixed.axes[axis].label);
    printf(": %s\n", wrong ? "WRONG" : "right");
    return !wrong;
}

static bool run_scale(uint64_t m, uint64_t n, uint64_t y_stride, uint64_t x_stride)
{
    array y = make_array(m * y_stride), x = make_array(m * x_stride);
    yoke_plan plan = plan_scale(m, n, y.device, y_stride, x.device, x_stride);
    check(yoke_plan_launch(kernel_for(&scale, &plan), &plan, NULL,
                           YOKE_ARGS(y.device, y_stride, x.device, x_stride)));

    for (uint64_t i = 0; i < m; i++)
        for (uint64_t j = 0; j < n; j++)
            y.host[i * y_stride + j] = 2 * x.host[i * x_stride + j] + 1;
    printf("scale %" PRIu64 " x %" PRIu64 ": ", m, n);
    bool right = report(&plan, y);
    free_array(x);
    free_array(y);
    return right;
}

static bool run_product(uint64_t m, uint64_t n, uint64_t k)
{
    array c = make_array((m + 1) * n), a = make_array(m * k), b = make_array(k * n);
    yoke_tiling tiling = product_tiling(m, n, k);
    yoke_plan plan;
    check(yoke_plan_make(&device, &tiling, &plan));
    check(yoke_plan_launch(kernel_for(&product, &plan), &plan, NULL,
                           YOKE_ARGS(c.device, a.device, b.device)));

    for (uint64_t i = 0; i < m * n; i++) {
        c.host[i] = 0;
        for (uint64_t j = 0; j < k; j++)
            c.host[i] += a.host[i / n * k + j] * b.host[j * n + i % n];
    }
    printf("product %" PRIu64 " x %" PRIu64 " x %" PRIu64 ": ", m, n, k);
    bool right = report(&plan, c);
    free_array(a);
    free_array(b);
    free_array(c);
    return right;
}

/* ---- Timing ---- */

enum { ROUNDS = 9 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *seconds)
{
    qsort(seconds, ROUNDS, sizeof *seconds, ascending);
    return seconds[ROUNDS / 2];
}

static void time_bandwidth(void)
{
    enum { REPEATS = 10 };
    /* Far larger than any cache: 1 GiB each way on a GPU. */
    uint64_t n = 16384, m = device.vendor == YOKE_VENDOR_CPU ? 1024 : 16384;
    size_t bytes = m * n * sizeof(float);
    float *x, *y;
    check(yoke_alloc(bytes, NULL, (void **)&x));
    check(yoke_alloc(bytes, NULL, (void **)&y));
    check(yoke_fill(x, &(float){1.5F}, sizeof(float), bytes, NULL));
    yoke_plan plan = plan_scale(m, n, y, n, x, n);
    yoke_kernel *kernel = kernel_for(&scale, &plan);

    double seconds[2][ROUNDS];
    for (int round = 0; round < 2 * ROUNDS; round++) {
        bool copies = round % 2;
        double start = now();
        for (int i = 0; i < REPEATS; i++)
            check(copies ? yoke_copy(y, x, bytes, NULL)
                         : yoke_plan_launch(kernel, &plan, NULL, YOKE_ARGS(y, n, x, n)));
        check(yoke_stream_synchronize(NULL));
        seconds[copies][round / 2] = (now() - start) / REPEATS;
    }
    double scaled = 2e-9 * (double)bytes / median(seconds[0]);
    double copied = 2e-9 * (double)bytes / median(seconds[1]);
    printf("%zu MiB read and written: scale %.0f GB/s, copy %.0f GB/s (%.1f%%)\n", bytes >> 20,
           scaled, copied, 100 * scaled / copied);
    check(yoke_free(x));
    check(yoke_free(y));
}

static void time_planning(const char *name, yoke_tiling tiling, const yoke_operand *operands)
{
    enum { REPEATS = 100000 };
    double seconds[ROUNDS];
    tiling.operands = operands;
    tiling.operand_count = 2;
    for (int round = 0; round < ROUNDS; round++) {
        yoke_plan plan;
        double start = now();
        for (int i = 0; i < REPEATS; i++) {
            tiling.axes[0].extent = 1 + i % 4096;
            check(yoke_plan_make(&device, &tiling, &plan));
        }
        seconds[round] = (now() - start) / REPEATS;
    }
    printf("planning %s: %.0f ns\n", name, 1e9 * median(seconds));
}

int main(int argc, char **argv)
{
    bool timed = argc == 2 && strcmp(argv[1], "--time") == 0;
    if (argc > 1 && !timed) {
        fputs("Usage: tiled [--time]\n", stderr);
        return 2;
    }
    check(yoke_accelerator_prefer("auto,cpu"));
    check(yoke_device_describe(YOKE_CURRENT_DEVICE, &device));
    printf("On %s\n", device.name);

    bool right = run_scale(5, 2048, 2052, 2056);
    right &= run_scale(3, 1500, 1501, 1503);
    right &= run_product(128, 64, 32);
    right &= run_product(70, 64, 32);
    right &= run_product(37, 101, 29);
    if (timed) {
        yoke_operand by_m = {NULL, sizeof(float), {{'M', 4096, 4096}, {'N', 4096, 1}}};
        yoke_operand by_k = {NULL, sizeof(float), {{'K', 4096, 4096}, {'N', 4096, 1}}};
        time_bandwidth();
        time_planning("scale", scale_tiling(4096, 4096), (yoke_operand[]){by_m, by_m});
        time_planning("product", product_tiling(4096, 4096, 4096), (yoke_operand[]){by_m, by_k});
    }
    yoke_module_destroy(scale.module);
    yoke_module_destroy(product.module);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
