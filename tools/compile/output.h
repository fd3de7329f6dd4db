/* The files that `yoke compile` writes. Each appears whole, or not at all. */
#ifndef TOOLS_COMPILE_OUTPUT_H
#define TOOLS_COMPILE_OUTPUT_H

#include "request.h"

/* Gives the exit status. */
int compile_write_outputs(const compile_request *request, const yoke_image_set *set);

#endif
