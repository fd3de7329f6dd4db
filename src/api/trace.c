#include <yoke/trace.h>

#include "device/accelerator.h"

static YK_THREAD_LOCAL unsigned open_ranges;

yoke_status yoke_range_push(const char *name)
{
    YK_REQUIRE(name);
    YK_TRY(yk_start());
    open_ranges++;
    if (yk.backend->range_push)
        yk.backend->range_push(name);
    return YOKE_OK;
}

yoke_status yoke_range_pop(void)
{
    YK_TRY(yk_start());
    if (!open_ranges)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "this thread has no range open");
    open_ranges--;
    if (yk.backend->range_pop)
        yk.backend->range_pop();
    return YOKE_OK;
}
