#include "backends/list.h"
#include "device/registry.h"

#define DECLARE(name) extern const yoke_backend yk_##name##_backend;
YK_BUILT_IN_BACKENDS(DECLARE)

#define ADDRESS(name) &yk_##name##_backend,
const yoke_backend *const yk_built_in_backends[] = {YK_BUILT_IN_BACKENDS(ADDRESS) NULL};
