/* Compiling by way of the disk cache. */
#ifndef YK_KERNEL_MODULES_CACHE_H
#define YK_KERNEL_MODULES_CACHE_H

#include <yoke/backend.h>

#include "kernel/modules/source.h"

/* Fills the empty `images` as yk_compile does. */
yoke_status yk_cache_compile(const yoke_backend *backend, const yk_source *source,
                             const yoke_device_properties *device, yk_buffer *images);

#endif
