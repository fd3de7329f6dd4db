/* One process for each device, under mpirun, srun or torchrun. */
#ifndef YOKE_RANK_H
#define YOKE_RANK_H

#include <yoke/status.h>

YOKE_BEGIN_DECLARATIONS

/* The device for this process, to pass to yoke_device_set: its rank on this machine, modulo the
 * number of devices that it sees, or 0 without a launcher. Where torchrun, Open MPI, MPICH and
 * Slurm are nested, the first of them counts. Needs no MPI_Init, and creates no context.
 * INVALID_ARGUMENT, naming the launcher's variable, if that holds no rank. */
YOKE_API yoke_status yoke_rank_device(int *device);

YOKE_END_DECLARATIONS

#endif
