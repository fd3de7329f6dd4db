/* Linked into the decoder in place of yoke's launch: the same kernels through cuLaunchKernel. */
#include "driver.h"
#include "measure.h"

yoke_status __wrap_yoke_module_compile_sized(const char *source,
                                             const yoke_compile_options *options,
                                             size_t options_size, yoke_module **module)
{
    (void)options, (void)options_size;
    driver_start();
    *module = (yoke_module *)driver_compile(source);
    return YOKE_OK;
}

yoke_status __wrap_yoke_module_kernel(yoke_module *module, const char *name, yoke_kernel **kernel)
{
    *kernel = (yoke_kernel *)driver_kernel((CUmodule)module, name);
    return YOKE_OK;
}

void __wrap_yoke_module_destroy(yoke_module *module)
{
    (void)module;
}

yoke_status __wrap_yoke_launch_sized(yoke_kernel *kernel, const yoke_launch_config *config,
                                     size_t config_size, const yoke_arg *args, size_t count)
{
    static void *stream;
    if (!stream)
        MUST(yoke_stream_native(config->stream, &stream));
    void *arguments[16];
    for (size_t i = 0; i < count; i++)
        arguments[i] = (void *)args[i].value;
    arguments[count] = &config_size; /* any byte will do for the dialect's dynamic shared memory */
    MUST(cuLaunchKernel((CUfunction)kernel, config->grid.x, 1, 1, config->block.x, 1, 1,
                        config->shared_bytes, stream, arguments, NULL));
    return YOKE_OK;
}
