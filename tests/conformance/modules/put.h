/* Every route to a module is tried with a kernel `put(int *out, int more)`, which writes a number
 * of its own plus `more`. */
#ifndef TESTS_CONFORMANCE_MODULES_PUT_H
#define TESTS_CONFORMANCE_MODULES_PUT_H

#include "conformance/suite.h"
#include "support/shortcuts.h"

static inline yoke_kernel *kernel_named(yoke_module *module, const char *name)
{
    yoke_kernel *kernel;
    assert_ok(yoke_module_kernel(module, name, &kernel));
    return kernel;
}

/* Gives the kernel's own number. `doomed`, unless NULL, is destroyed with the launch in flight. */
static inline int run_put(yoke_kernel *put, yoke_module *doomed)
{
    int result = -1, *out = new_block(sizeof result, NULL);
    yoke_launch_config one_thread = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    assert_ok(yoke_copy(out, &result, sizeof result, NULL));
    assert_ok(yoke_launch(put, &one_thread, YOKE_ARGS(out, 1000)));
    yoke_module_destroy(doomed);
    assert_ok(yoke_copy(&result, out, sizeof result, NULL));
    assert_ok(yoke_free(out));
    return result - 1000;
}

static inline int run_and_destroy(yoke_module *module)
{
    return run_put(kernel_named(module, "put"), module);
}

static inline yoke_image_set *build_for_current_device(const char *source, unsigned flags)
{
    yoke_device_properties device = properties_of(YOKE_CURRENT_DEVICE);
    yoke_image_set *set;
    assert_ok(yoke_image_set_build(source, NULL, (const char *[]){device.target}, 1, flags, &set));
    return set;
}

#endif
