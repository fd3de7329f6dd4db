#include <yoke/rank.h>

#include <limits.h>

#include "base/environment.h"
#include "device/accelerator.h"

/* Innermost launcher first: ranks inherit the variables of whatever started their launcher. */
static const struct {
    const char *variable, *only_with;
} launchers[] = {
    {"LOCAL_RANK", "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_LOCAL_RANK", NULL},
    {"MPI_LOCALRANKID", NULL},   /* MPICH and its derivatives */
    {"PALS_LOCAL_RANKID", NULL}, /* MPICH on Cray systems */
    {"LOCAL_RANK", NULL},        /* set by a script or a container, perhaps before mpirun */
    {"SLURM_LOCALID", NULL},
};

static bool is_set(const char *variable)
{
    /* Training scripts write -1 for "not distributed". */
    yk_text text = yk_environment_text(variable);
    return text.length && !yk_text_is(text, yk_text_of("-1"));
}

static yoke_status read_rank(uint64_t *rank, yoke_failure *failure)
{
    for (size_t i = 0; i < YK_COUNT(launchers); i++)
        if (is_set(launchers[i].variable) &&
            (!launchers[i].only_with || is_set(launchers[i].only_with)))
            return yk_environment_number(launchers[i].variable, 0, INT_MAX, rank, failure);
    return YOKE_OK;
}

yoke_status yoke_rank_device(int *device)
{
    YK_OUTPUT(device);
    YK_TRY(yk_start());
    uint64_t rank = 0;
    yoke_failure failure;
    YK_TRY(yk_checked(-1, read_rank(&rank, &failure), &failure));
    *device = (int)rank % yk.device_count;
    return YOKE_OK;
}
