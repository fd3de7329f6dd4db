#include "conformance/dialect/harness.h"

#include "dialect_data.h.h"
#include "support/shortcuts.h"

static yoke_module *module;

void dialect_use(const char *source, const char *define)
{
    dialect_teardown(NULL);
    yoke_compile_options options = {.defines = &define,
                                    .define_count = define != NULL,
                                    .headers = &(yoke_header){"dialect_data.h", dialect_data_h},
                                    .header_count = 1};
    assert_ok(yoke_module_compile(source, &options, &module));
}

int dialect_teardown(void **state)
{
    (void)state;
    yoke_module_destroy(module);
    module = NULL;
    return 0;
}

yoke_kernel *dialect_kernel(const char *name)
{
    yoke_kernel *kernel;
    assert_ok(yoke_module_kernel(module, name, &kernel));
    return kernel;
}

void *dialect_upload(const void *data, size_t bytes)
{
    void *on_device = new_block(bytes, NULL);
    assert_ok(yoke_copy(on_device, data, bytes, NULL));
    return on_device;
}

void dialect_download(void *data, void *on_device, size_t bytes)
{
    assert_ok(yoke_copy(data, on_device, bytes, NULL));
    assert_ok(yoke_free(on_device));
}

void dialect_run(const char *name, yoke_launch_config config, void *data, size_t bytes)
{
    void *on_device = dialect_upload(data, bytes);
    assert_ok(yoke_launch(dialect_kernel(name), &config, YOKE_ARGS(on_device)));
    dialect_download(data, on_device, bytes);
}
