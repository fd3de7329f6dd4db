/* Finds the potential of two opposite charges in an earthed square, and checks it on the host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "solver.h"

enum { SMALLEST_SIDE = 4, USUAL_SIDE = 128, LARGEST_SIDE = 4096 };

/* The residual that the method tracks drifts from the true one in single precision. */
static const float TOLERANCE = 1e-5F;
static const double ACCEPTED_RESIDUAL = 1e-4;

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double at(const float *grid, long side, long row, long column)
{
    return row < 0 || row >= side || column < 0 || column >= side ? 0 : grid[row * side + column];
}

static double relative_residual(const float *charge, const float *u, long side)
{
    double error = 0, norm = 0;
    for (long y = 0; y < side; y++) {
        for (long x = 0; x < side; x++) {
            double wanted = at(charge, side, y, x);
            double got = 4 * at(u, side, y, x) - at(u, side, y, x - 1) - at(u, side, y, x + 1) -
                         at(u, side, y - 1, x) - at(u, side, y + 1, x);
            error += (got - wanted) * (got - wanted);
            norm += wanted * wanted;
        }
    }
    return sqrt(error / norm);
}

static yoke_status solve(solver *s, unsigned side, const float *charge, float *potential)
{
    const char *backend;
    yoke_device_properties device;
    TRY(yoke_accelerator_prefer("auto,cpu"));
    TRY(yoke_accelerator(&backend));
    TRY(yoke_device_describe(YOKE_CURRENT_DEVICE, &device));
    printf("device    %s (%s)\n", device.name, backend);

    /* A rough solve first, so that the time leaves out compiling and loading. */
    TRY(solver_open(s, side, side));
    TRY(solver_run(s, charge, 0.5F, potential));

    double start = milliseconds();
    TRY(solver_run(s, charge, TOLERANCE, potential));
    printf("solved    %u x %u cells in %u iterations, %u launches\n", side, side, s->iterations,
           s->launches);
    printf("time      %.1f ms\n", milliseconds() - start);
    return YOKE_OK;
}

int main(int argc, char **argv)
{
    char *rest = "";
    long side = argc > 1 ? strtol(argv[1], &rest, 10) : USUAL_SIDE;
    if (argc > 2 || *rest || side < SMALLEST_SIDE || side > LARGEST_SIDE) {
        fprintf(stderr, "usage: poisson [SIDE], with %d to %d cells a side\n", SMALLEST_SIDE,
                LARGEST_SIDE);
        return 2;
    }
    float *charge = calloc(2 * side * side, sizeof *charge);
    if (!charge) {
        perror("poisson");
        return 1;
    }
    float *potential = charge + side * side;
    charge[side / 3 * side + side / 4] = 1;
    charge[side / 2 * side + side * 3 / 4] = -1;

    solver s = {0};
    bool right = false;
    if (solve(&s, (unsigned)side, charge, potential) == YOKE_OK) {
        double residual = relative_residual(charge, potential, side);
        right = residual <= ACCEPTED_RESIDUAL;
        printf("residual  %.1e on the host: %s\n", residual, right ? "right" : "WRONG");
    } else {
        fprintf(stderr, "poisson: %s\n", yoke_last_error()->message);
    }
    solver_close(&s);
    free(charge);
    return !right;
}
