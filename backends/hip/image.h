/* AMD code objects and offload bundles. The runtime takes no length, so they are checked here. */
#ifndef YK_HIP_IMAGE_H
#define YK_HIP_IMAGE_H

#include "backends/cuda_like/elf.h"

/* The YOKE_CAPABILITY of a target such as "gfx90a:xnack-", or 0. */
uint32_t yk_hip_capability(const char *target);

/* As image_fit, and gives the code object that fits best. A compressed bundle stays whole, for the
 * runtime to choose from. */
yoke_status yk_hip_image_choose(yk_text image, const char *target, yk_text *chosen, int *rank,
                                yoke_failure *failure);

/* A yk_symbol_lister. */
bool yk_hip_image_symbols(yk_text image, yk_symbol_visitor *visit, void *context);

#endif
