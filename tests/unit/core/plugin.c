/* A backend in a library of its own, which borrows its tables from the program that loads it. */
#include "unit/core/stepped/stepped.h"

const yoke_backend *yoke_backend_entry(void)
{
    static yoke_backend backend;
    backend = stepped_backend(0);
    backend.name = "plugin";
    return &backend;
}
