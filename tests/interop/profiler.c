/* Stands in for NVTX or ROCTx, and writes down what it is told. The build gives the three names. */
#include <stdio.h>
#include <string.h>

enum { ROOM = 256 };
static char heard[ROOM];

static int note(const char *name, const char *mark)
{
    size_t used = strlen(heard);
    snprintf(heard + used, ROOM - used, "%s%s", name, mark);
    return 0;
}

int PUSH(const char *name)
{
    return note(name, "(");
}

int POP(void)
{
    return note("", ")");
}

const char *HEARD(void)
{
    return heard;
}
