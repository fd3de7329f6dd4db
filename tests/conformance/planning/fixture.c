#include "conformance/planning/fixture.h"

#include "launching.kernel.h"

launch_fixture launching;

int launching_open(__attribute__((unused)) void **state)
{
    assert_ok(yoke_device_describe(YOKE_CURRENT_DEVICE, &launching.device));
    assert_ok(yoke_module_compile(launching_kernel, NULL, &launching.module));
    assert_ok(yoke_alloc(4 * sizeof(uint32_t), NULL, (void **)&launching.words));
    launching_take_total();
    return 0;
}

int launching_close(__attribute__((unused)) void **state)
{
    yoke_module_destroy(launching.module);
    assert_ok(yoke_free(launching.words));
    launching = (launch_fixture){0};
    return 0;
}

yoke_kernel *launching_find(const char *name)
{
    yoke_kernel *kernel;
    assert_ok(yoke_module_kernel(launching.module, name, &kernel));
    return kernel;
}

yoke_kernel_properties launching_describe(const char *name)
{
    yoke_kernel_properties properties;
    assert_ok(yoke_kernel_describe(launching_find(name), YOKE_CURRENT_DEVICE, &properties));
    return properties;
}

uint32_t launching_take_total(void)
{
    uint32_t total;
    assert_ok(yoke_copy(&total, launching.words, sizeof total, NULL));
    assert_ok(yoke_copy(launching.words, &(uint32_t){0}, sizeof total, NULL));
    assert_ok(yoke_stream_synchronize(NULL));
    return total;
}
