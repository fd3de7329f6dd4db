#include <yoke/check.h>

#include "base/error.h"
#include "base/sized.h"
#include "kernel/rules.h"

yoke_status yoke_launch_check_sized(const yoke_device_properties *device, size_t device_size,
                                    const yoke_kernel_properties *kernel, size_t kernel_size,
                                    const yoke_launch_config *config, size_t config_size)
{
    YK_REQUIRE(device);
    YK_REQUIRE(config);
    yoke_device_properties our_device;
    yoke_kernel_properties our_kernel = {0};
    yoke_launch_config our_config;
    YK_TRY(yk_sized_read(&our_device, sizeof our_device, device, device_size));
    if (kernel)
        YK_TRY(yk_sized_read(&our_kernel, sizeof our_kernel, kernel, kernel_size));
    YK_TRY(yk_sized_read(&our_config, sizeof our_config, config, config_size));
    return yk_rules_check_unloaded(&our_device, &our_kernel, &our_config);
}
