/* The launch rules on their own, for devices that need not be present. */
#ifndef YOKE_CHECK_H
#define YOKE_CHECK_H

#include <yoke/launch.h>

YOKE_BEGIN_DECLARATIONS

/* Holds a config against a device's limits and a kernel's, by the same code as yoke_launch, and
 * needs no accelerator. `kernel` may be NULL, for one with no limits of its own. LAUNCH_REFUSED
 * names the rule. The stream and the arguments are not looked at, and a cooperative grid is refused
 * only if its threads alone cannot all be resident. */
YOKE_API yoke_status yoke_launch_check_sized(const yoke_device_properties *device,
                                             size_t device_size,
                                             const yoke_kernel_properties *kernel,
                                             size_t kernel_size, const yoke_launch_config *config,
                                             size_t config_size);
static inline yoke_status yoke_launch_check(const yoke_device_properties *device,
                                            const yoke_kernel_properties *kernel,
                                            const yoke_launch_config *config)
{
    return yoke_launch_check_sized(device, sizeof *device, kernel, sizeof *kernel, config,
                                   sizeof *config);
}

YOKE_END_DECLARATIONS

#endif
