#include "solver.h"

#include "poisson.kernel.h"

enum { BLOCK = 256, SUM_BLOCKS = 64, ITERATIONS_PER_BATCH = 40 };

yoke_status solver_open(solver *s, unsigned width, unsigned rows)
{
    *s = (solver){.width = width, .cells = width * rows};
    yoke_compile_options options = {.file_name = "poisson.kernel"};
    TRY(yoke_module_compile(poisson_kernel, &options, &s->module));
    TRY(yoke_module_kernel(s->module, "apply", &s->apply));
    TRY(yoke_module_kernel(s->module, "sum_products", &s->sum_products));
    TRY(yoke_module_kernel(s->module, "advance", &s->advance));
    TRY(yoke_module_kernel(s->module, "turn", &s->turn));

    size_t bytes = (4 * (size_t)s->cells + 2 * (size_t)width + SUM_BLOCKS + 3) * sizeof(float);
    TRY(yoke_alloc(bytes, NULL, (void **)&s->memory));
    s->x = s->memory;
    s->r = s->x + s->cells;
    s->q = s->r + s->cells;
    s->p = s->q + s->cells + width;
    s->block_sums = s->p + s->cells + width;
    s->pq = s->block_sums + SUM_BLOCKS;
    s->rr = s->pq + 1;
    s->next_rr = s->rr + 1;
    return yoke_fill(s->memory, &(float){0}, sizeof(float), bytes, NULL);
}

void solver_close(solver *s)
{
    yoke_free(s->memory);
    yoke_module_destroy(s->module);
}

static yoke_status launch(solver *s, yoke_kernel *kernel, unsigned blocks, const yoke_arg *args,
                          size_t count)
{
    yoke_launch_config config = {.grid = YOKE_DIM(blocks), .block = YOKE_DIM(BLOCK)};
    s->launches++;
    return yoke_launch(kernel, &config, args, count);
}

static yoke_status dot(solver *s, const float *a, const float *b, float *result)
{
    TRY(launch(s, s->sum_products, SUM_BLOCKS, YOKE_ARGS(s->block_sums, a, b, s->cells)));
    return launch(s, s->sum_products, 1, YOKE_ARGS(result, s->block_sums, NULL, SUM_BLOCKS));
}

static yoke_status iterate(solver *s)
{
    unsigned n = s->cells, blocks = (n + BLOCK - 1) / BLOCK;
    float *rr = s->rr, *next_rr = s->next_rr;
    TRY(launch(s, s->apply, blocks, YOKE_ARGS(s->q, s->p, s->width, n)));
    TRY(dot(s, s->p, s->q, s->pq));
    TRY(launch(s, s->advance, blocks, YOKE_ARGS(s->x, s->r, s->p, s->q, rr, s->pq, n)));
    TRY(dot(s, s->r, s->r, next_rr));
    TRY(launch(s, s->turn, blocks, YOKE_ARGS(s->p, s->r, next_rr, rr, n)));
    s->rr = next_rr;
    s->next_rr = rr;
    s->iterations++;
    return YOKE_OK;
}

/* The batch changes nothing but the speed. */
static yoke_status iterate_in_a_batch(solver *s)
{
    TRY(yoke_batch_begin(NULL));
    yoke_status status = YOKE_OK;
    for (int i = 0; i < ITERATIONS_PER_BATCH && status == YOKE_OK; i++)
        status = iterate(s);
    yoke_status deferred = yoke_batch_end(NULL);
    return status != YOKE_OK ? status : deferred;
}

yoke_status solver_run(solver *s, const float *charge, float tolerance, float *potential)
{
    size_t bytes = s->cells * sizeof(float);
    s->iterations = s->launches = 0;
    TRY(yoke_fill(s->x, &(float){0}, sizeof(float), bytes, NULL));
    TRY(yoke_copy(s->r, charge, bytes, NULL));
    TRY(yoke_copy(s->p, s->r, bytes, NULL));
    TRY(dot(s, s->r, s->r, s->rr));

    float rr;
    TRY(yoke_copy(&rr, s->rr, sizeof rr, NULL));
    float goal = rr * tolerance * tolerance;
    while (rr > goal && s->iterations < s->cells) {
        TRY(iterate_in_a_batch(s));
        TRY(yoke_copy(&rr, s->rr, sizeof rr, NULL));
    }
    return yoke_copy(potential, s->x, bytes, NULL);
}
