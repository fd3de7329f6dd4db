/* The Poisson solver over MPI. Each rank has a device and a strip of rows. Halos and sums travel
 * through the host, so any MPI will do. The first rank checks the result against a solve of its
 * own.
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "../poisson/solver.h"

enum { WIDTH = 32, ROWS_PER_RANK = 16, CELLS = WIDTH * ROWS_PER_RANK, BLOCK = 256 };
static const float TOLERANCE = 1e-5F, ACCEPTED_DIFFERENCE = 1e-4F;

static int rank, ranks;

/* A rank that only returned would leave the others waiting. */
static void check(yoke_status status)
{
    if (status != YOKE_OK) {
        fprintf(stderr, "rank %d: %s\n", rank, yoke_last_error()->message);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static const yoke_launch_config one_block = {.grid = YOKE_DIM(1), .block = YOKE_DIM(BLOCK)};
static const yoke_launch_config each_cell = {.grid = YOKE_DIM(CELLS / BLOCK),
                                             .block = YOKE_DIM(BLOCK)};

/* Leaves the sum over all ranks in `result`, on the device, and returns it. */
static float dot_everywhere(const solver *s, const float *a, const float *b, float *result)
{
    float sum;
    check(yoke_launch(s->sum_products, &one_block, YOKE_ARGS(result, a, b, s->cells)));
    check(yoke_copy(&sum, result, sizeof sum, NULL));
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    check(yoke_copy(result, &sum, sizeof sum, NULL));
    return sum;
}

static int neighbour(int step)
{
    return rank + step >= 0 && rank + step < ranks ? rank + step : MPI_PROC_NULL;
}

/* Sends a row to the neighbour on one side, and fills the halo on the other. */
static void pass_row(const float *row, int step, float *halo)
{
    float out[WIDTH], in[WIDTH] = {0};
    check(yoke_copy(out, row, sizeof out, NULL));
    MPI_Sendrecv(out, WIDTH, MPI_FLOAT, neighbour(step), 0, in, WIDTH, MPI_FLOAT, neighbour(-step),
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(yoke_copy(halo, in, sizeof in, NULL));
}

static float iterate(const solver *s)
{
    pass_row(s->p, -1, s->p + CELLS);
    pass_row(s->p + CELLS - WIDTH, 1, s->p - WIDTH);
    check(yoke_launch(s->apply, &each_cell, YOKE_ARGS(s->q, s->p, s->width, s->cells)));
    dot_everywhere(s, s->p, s->q, s->pq);
    check(yoke_launch(s->advance, &each_cell,
                      YOKE_ARGS(s->x, s->r, s->p, s->q, s->rr, s->pq, s->cells)));
    float rr = dot_everywhere(s, s->r, s->r, s->next_rr);
    check(yoke_launch(s->turn, &each_cell, YOKE_ARGS(s->p, s->r, s->next_rr, s->rr, s->cells)));
    check(yoke_copy(s->rr, s->next_rr, sizeof rr, NULL));
    return rr;
}

static void solve_strip(const float *charge, float *potential)
{
    solver s;
    check(solver_open(&s, WIDTH, ROWS_PER_RANK));
    check(yoke_copy(s.r, charge, CELLS * sizeof *charge, NULL));
    check(yoke_copy(s.p, charge, CELLS * sizeof *charge, NULL));
    float rr = dot_everywhere(&s, s.r, s.r, s.rr), goal = rr * TOLERANCE * TOLERANCE;
    for (int step = 0; rr > goal && step < CELLS * ranks; step++)
        rr = iterate(&s);
    check(yoke_copy(potential, s.x, CELLS * sizeof *potential, NULL));
    solver_close(&s);
}

static bool matches_one_device(const float *charge, const float *together, float *alone)
{
    solver s;
    check(solver_open(&s, WIDTH, ROWS_PER_RANK * ranks));
    check(solver_run(&s, charge, TOLERANCE, alone));
    solver_close(&s);
    int differing = 0;
    for (int i = 0; i < CELLS * ranks; i++)
        differing += !(fabsf(together[i] - alone[i]) <= ACCEPTED_DIFFERENCE);
    printf("%d ranks: %d of %d cells differ from one device's\n", ranks, differing, CELLS * ranks);
    return differing == 0;
}

int main(int argc, char **argv)
{
    int device;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(yoke_accelerator_prefer("auto,cpu"));
    check(yoke_rank_device(&device));
    check(yoke_device_set(device));
    printf("rank %d has device %d\n", rank, device);

    size_t cells = (size_t)CELLS * ranks;
    float strip[CELLS], *charge = calloc(3 * cells, sizeof *charge);
    if (!charge)
        return MPI_Abort(MPI_COMM_WORLD, 1);
    float *together = charge + cells, *alone = together + cells;
    charge[cells / 3] = 1;
    charge[cells / 2 + WIDTH * 3 / 4] = -1;

    solve_strip(charge + (size_t)CELLS * rank, strip);
    MPI_Gather(strip, CELLS, MPI_FLOAT, together, CELLS, MPI_FLOAT, 0, MPI_COMM_WORLD);
    bool right = rank != 0 || matches_one_device(charge, together, alone);
    free(charge);
    MPI_Finalize();
    return !right;
}
