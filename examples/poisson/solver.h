/* Poisson's equation on a grid with zeros around it, solved by conjugate gradients on the current
 * device and stream. */
#ifndef POISSON_SOLVER_H
#define POISSON_SOLVER_H

#include <yoke/yoke.h>

/* Returns the failure from the function that it stands in. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        yoke_status status_ = (call);                                                              \
        if (status_ != YOKE_OK)                                                                    \
            return status_;                                                                        \
    } while (0)

typedef struct solver {
    yoke_module *module;
    yoke_kernel *apply, *sum_products, *advance, *turn;
    unsigned width, cells;
    unsigned iterations, launches; /* of the latest solve */
    float *memory;                 /* one allocation holds all that follows */
    float *x, *r, *q;
    float *p; /* with a row of halo on either side */
    float *block_sums, *pq, *rr, *next_rr;
} solver;

/* Close the solver after a failure too. */
yoke_status solver_open(solver *s, unsigned width, unsigned rows);
void solver_close(solver *s);

/* Both arrays are the host's. Stops once the residual is `tolerance` times the charge's norm. */
yoke_status solver_run(solver *s, const float *charge, float tolerance, float *potential);

#endif
