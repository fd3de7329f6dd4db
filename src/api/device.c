#include <yoke/device.h>

#include <inttypes.h>

#include "api/allocate.h"
#include "api/pointer.h"
#include "base/sized.h"
#include "device/current.h"

yoke_status yoke_device_count(int *count)
{
    YK_OUTPUT(count);
    yk_earlier_error earlier = yk_error_set_aside();
    yoke_status status = yk_start();
    if (status == YOKE_OK)
        *count = yk.device_count;
    return yk_error_conclude(&earlier, status == YOKE_ERROR_NO_ACCELERATOR ? YOKE_OK : status);
}

yoke_status yoke_device_describe_sized(int device, yoke_device_properties *properties,
                                       size_t properties_size)
{
    YK_REQUIRE(properties);
    YK_TRY(yk_sized_clear(properties, properties_size));
    YK_TRY(yk_start_on(&device));
    yk_sized_write(properties, properties_size, &yk.devices[device], sizeof *yk.devices);
    return YOKE_OK;
}

yoke_status yoke_device_in_range(int device, yoke_vendor vendor, uint32_t lowest, uint32_t highest,
                                 bool *inside)
{
    YK_OUTPUT(inside);
    if ((unsigned)vendor > YOKE_VENDOR_CPU)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "unknown vendor %d", (int)vendor);
    if (highest != YOKE_NO_BOUND && lowest > highest)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, lowest, highest,
                             "the lowest capability, %" PRIu32 ", is above the highest, %" PRIu32,
                             lowest, highest);
    YK_TRY(yk_start_on(&device));
    const yoke_device_properties *properties = &yk.devices[device];
    *inside = properties->vendor == vendor && properties->capability >= lowest &&
              (highest == YOKE_NO_BOUND || properties->capability <= highest);
    return YOKE_OK;
}

yoke_status yoke_device_get(int *device)
{
    YK_OUTPUT(device);
    int current = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_start_on(&current));
    *device = current;
    return YOKE_OK;
}

yoke_status yoke_device_set(int device)
{
    YK_TRY(yk_start_on(&device));
    yoke_binding binding;
    return yk_bind(device, &binding);
}

yoke_status yoke_device_exchange(int device, int *previous)
{
    YK_OUTPUT(previous);
    int current;
    YK_TRY(yoke_device_get(&current));
    YK_TRY(yoke_device_set(device));
    *previous = current;
    return YOKE_OK;
}

yoke_status yoke_device_synchronize(int device)
{
    YK_TRY(yk_start_on(&device));
    yoke_status status = yk_timelines_synchronize(device);
    yk_collect_everything(device);
    return status;
}

yoke_status yoke_pointer_device(const void *pointer, int *device)
{
    YK_OUTPUT(device);
    YK_REQUIRE(pointer);
    YK_TRY(yk_start());
    yoke_place place = yk_pointer_place(pointer);
    if (yk_place_is_host(place))
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%p is %s host memory, which no device owns",
                       pointer, place.space == YOKE_SPACE_PINNED ? "pinned" : "ordinary");
    *device = place.device;
    return YOKE_OK;
}

yoke_status yoke_device_native(int device, void **native_device, void **native_context)
{
    if (native_device)
        *native_device = NULL;
    if (native_context)
        *native_context = NULL;
    YK_TRY(yk_start_on(&device));
    if (!yk.guard.device_native)
        return YK_LACKS("native devices");
    yoke_failure failure;
    return yk_checked(
        device, yk.guard.device_native(device, native_device, native_context, &failure), &failure);
}

yoke_status yoke_device_from_native(void *native_device, int *device)
{
    YK_OUTPUT(device);
    YK_TRY(yk_start());
    for (int candidate = 0; candidate < yk.device_count; candidate++) {
        void *native;
        YK_TRY(yoke_device_native(candidate, &native, NULL));
        if (native == native_device) {
            *device = candidate;
            return YOKE_OK;
        }
    }
    return YK_FAIL(YOKE_ERROR_INVALID_DEVICE,
                   "none of the %s backend's %d devices has the handle %p", yk.backend->name,
                   yk.device_count, native_device);
}
