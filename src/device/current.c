#include "device/current.h"

YK_THREAD_LOCAL int yk_own_device;
YK_THREAD_LOCAL int yk_open_guards;
_Atomic(yoke_host_hook *) yk_host_hook;

yoke_status yk_device_refuse(int device)
{
    return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_DEVICE, (uint64_t)device, (uint64_t)yk.device_count,
                         "there is no device %d: the %s backend has %d, numbered from 0", device,
                         yk.backend->name, yk.device_count);
}

yoke_status yk_device_resolve_slowly(int *device)
{
    if (*device == YOKE_CURRENT_DEVICE) {
        yoke_host_hook *hook = yk_device_hook();
        yoke_failure failure;
        if (hook)
            hook(device);
        else if (yk.guard.device_get)
            YK_TRY(yk_checked(-1, yk.guard.device_get(device, &failure), &failure));
        else
            *device = yk_own_device;
    }
    return yk_device_exists(*device) ? YOKE_OK : yk_device_refuse(*device);
}
