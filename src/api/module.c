#include <yoke/module.h>

#include "base/sized.h"
#include "device/current.h"
#include "kernel/modules/code.h"
#include "kernel/modules/module.h"

yoke_status yoke_module_compile_sized(const char *source, const yoke_compile_options *options,
                                      size_t options_size, yoke_module **module)
{
    YK_OUTPUT(module);
    YK_REQUIRE(source);
    int device = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_start_on(&device));
    YK_LOCAL_SOURCE(prepared);
    YK_TRY(yk_source_prepare(source, options, options_size, &prepared));
    return yk_module_create(&prepared, device, module);
}

yoke_status yoke_module_load(const void *image, size_t bytes, yoke_module **module)
{
    YK_OUTPUT(module);
    YK_REQUIRE(image);
    int device = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_start_on(&device));
    YK_LOCAL_SOURCE(copy);
    YK_TRY(yk_code_read(image, bytes, &copy));
    return yk_module_create(&copy, device, module);
}

yoke_status yoke_module_preload(yoke_module *module, int device)
{
    YK_REQUIRE(module);
    YK_TRY(yk_start_on(&device));
    return yk_module_preload(module, device);
}

yoke_status yoke_module_kernel(yoke_module *module, const char *name, yoke_kernel **kernel)
{
    YK_OUTPUT(kernel);
    YK_REQUIRE(module);
    YK_REQUIRE(name);
    int device = YOKE_CURRENT_DEVICE;
    YK_TRY(yk_start_on(&device));
    return yk_module_kernel(module, name, device, kernel);
}

yoke_status yoke_module_variable(yoke_module *module, const char *name, int device, void **pointer,
                                 size_t *bytes)
{
    if (bytes)
        *bytes = 0;
    YK_OUTPUT(pointer);
    YK_REQUIRE(module);
    YK_REQUIRE(name);
    YK_TRY(yk_start_on(&device));
    if (!yk.launch.module_variable)
        return YK_LACKS("module-level variables");
    return yk_module_variable(module, name, device, pointer, bytes ? bytes : &(size_t){0});
}

yoke_status yoke_kernel_wrap(int device, void *native, yoke_module **module, yoke_kernel **kernel)
{
    YK_OUTPUT(module);
    YK_OUTPUT(kernel);
    YK_REQUIRE(native);
    YK_TRY(yk_start_on(&device));
    if (!yk.launch.function_adopt)
        return YK_LACKS("native functions to wrap");
    return yk_module_wrap(&(yk_foreign){.native = native, .device = device}, module, kernel);
}

yoke_status yoke_kernel_wrap_symbol(const void *symbol, yoke_symbol_resolver *resolve,
                                    yoke_module **module, yoke_kernel **kernel)
{
    YK_OUTPUT(module);
    YK_OUTPUT(kernel);
    YK_REQUIRE(symbol);
    YK_TRY(yk_start());
    if (!yk.launch.function_from_symbol)
        return YK_LACKS("kernels compiled into the program");
    return yk_module_wrap(&(yk_foreign){.symbol = symbol, .resolve = resolve}, module, kernel);
}

void yoke_module_destroy(yoke_module *module)
{
    if (module && yk_is_running())
        yk_module_release(module);
}

yoke_status yoke_kernel_describe_sized(yoke_kernel *kernel, int device,
                                       yoke_kernel_properties *properties, size_t properties_size)
{
    YK_REQUIRE(properties);
    YK_TRY(yk_sized_clear(properties, properties_size));
    YK_REQUIRE(kernel);
    YK_TRY(yk_start_on(&device));
    yk_function *function;
    YK_TRY(yk_kernel_on(kernel, device, &function));
    yk_sized_write(properties, properties_size, &function->loaded.properties,
                   sizeof function->loaded.properties);
    return YOKE_OK;
}

yoke_status yoke_kernel_parameter(yoke_kernel *kernel, int device, size_t index,
                                  yoke_parameter *parameter)
{
    YK_REQUIRE(parameter);
    *parameter = (yoke_parameter){0};
    YK_REQUIRE(kernel);
    YK_TRY(yk_start_on(&device));
    yk_function *function;
    YK_TRY(yk_kernel_on(kernel, device, &function));
    if (!function->loaded.properties.parameters_known)
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED,
                       "neither the driver nor the image tells the parameters of \"%s\"",
                       kernel->name);
    size_t count = function->loaded.properties.parameter_count;
    if (index >= count)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, index, count,
                             "\"%s\" has no parameter %zu: it has %zu, numbered from 0",
                             kernel->name, index, count);
    *parameter = function->loaded.parameters[index];
    return YOKE_OK;
}
