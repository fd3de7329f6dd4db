#include "backends/level_zero/driver.h"
#include "backends/level_zero/tables.h"

static yoke_status open_backend(const yoke_backend_start *start, int *device_count,
                                yoke_failure *failure)
{
    YK_TRY(yk_ze_open(start, failure));
    if (!yk_ze.bare_handle) {
        yk_ze_memory_table.host_register = NULL;
        yk_ze_memory_table.host_unregister = NULL;
    }
    *device_count = yk_ze.device_count;
    return YOKE_OK;
}

const yoke_backend yk_level_zero_backend = {
    .size = sizeof(yoke_backend),
    .version = YOKE_BACKEND_VERSION,
    .name = "level_zero",
    .aliases = "xpu,intel,ze",
    .is_accelerator = true,
    .takes_context = true,
    .open = open_backend,
    .guard = &yk_ze_guard_table,
    .event = &yk_ze_event_table,
    .memory = &yk_ze_memory_table,
    .launch = &yk_ze_launch_table,
    .compiler = &yk_ze_compiler_table,
};
