/* Code that is not in the dialect, or that someone else compiled or loaded. */
#include <dlfcn.h>

#include "conformance/modules/put.h"
#include "conformance/modules/put_in_program.h"
#include "put.ptx.h"
#include "put_templates.cu.h"

static bool compiles_cpp(void)
{
    return backend_is("cuda") || backend_is("hip");
}

/* Simulated drivers load and launch any code, but run only the dialect. */
static bool is_real(void)
{
    return !getenv("YOKE_TEST_SIMULATED");
}

static void assert_puts(yoke_kernel *put, int number)
{
    int result = run_put(put, NULL);
    if (is_real())
        assert_int_equal(result, number);
}

static yoke_status compile_templates(yoke_module **module)
{
    const char *expressions[] = {"sizes::put<double, 3>", "sizes::put<char, 5>"};
    yoke_compile_options options = {.language = YOKE_LANGUAGE_CPP,
                                    .expressions = expressions,
                                    .expression_count = COUNT(expressions)};
    return yoke_module_compile(put_templates_cu, &options, module);
}

TEST(plain_cpp_runs_by_name_and_by_expression_or_is_refused)
{
    yoke_module *module;
    if (!compiles_cpp()) {
        assert_fails(YOKE_ERROR_UNSUPPORTED, "C++", compile_templates(&module));
        return;
    }
    assert_ok(compile_templates(&module));
    assert_puts(kernel_named(module, "put"), 40);
    assert_puts(kernel_named(module, "put_mangled"), 50);
    assert_puts(kernel_named(module, "sizes::put<double, 3>"), 24);
    assert_puts(kernel_named(module, "sizes::put<char, 5>"), 5);
    yoke_module_destroy(module);
}

TEST(a_module_variable_can_be_read_and_written)
{
    skip_unless(compiles_cpp(), "only C++ has module-level variables");
    yoke_module *module;
    void *offset;
    size_t bytes;
    assert_ok(compile_templates(&module));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "absent",
                 yoke_module_variable(module, "absent", YOKE_CURRENT_DEVICE, &offset, &bytes));
    assert_ok(yoke_module_variable(module, "offset", YOKE_CURRENT_DEVICE, &offset, &bytes));
    assert_int_equal(bytes, sizeof(int));

    int value;
    assert_ok(yoke_copy(&value, offset, bytes, NULL));
    if (is_real())
        assert_int_equal(value, 40);
    assert_ok(yoke_copy(offset, &(int){7}, bytes, NULL));
    assert_puts(kernel_named(module, "put"), 7);
    yoke_module_destroy(module);
}

TEST(ptx_runs_and_its_launches_are_checked)
{
    skip_unless(backend_is("cuda"), "PTX is NVIDIA's");
    yoke_module *module;
    assert_ok(yoke_module_load(put_ptx, strlen(put_ptx), &module));
    yoke_kernel *put = kernel_named(module, "put");
    assert_puts(put, 40);
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 8, 4, yoke_launch(put, &config, YOKE_ARGS(NULL, 1.0)));
    yoke_module_destroy(module);
}

/* CUDA and HIP give these the same shape. */
typedef struct module_functions {
    int (*load)(void **module, const void *image);
    int (*get)(void **function, void *module, const char *name);
    int (*unload)(void *module);
} module_functions;

static void find_in_driver(const char *cuda_name, const char *hip_name, void *slot)
{
    void *address = NULL;
    for (int i = 0; !address && yoke_library_path(i); i++) {
        void *library = dlopen(yoke_library_path(i), RTLD_NOW | RTLD_NOLOAD);
        address = library ? dlsym(library, backend_is("cuda") ? cuda_name : hip_name) : NULL;
    }
    assert_non_null(address);
    memcpy(slot, &address, sizeof address);
}

TEST(a_function_that_the_host_loaded_can_be_wrapped)
{
    skip_unless(compiles_cpp(), "the test knows how CUDA and HIP load a function");
    module_functions driver;
    find_in_driver("cuModuleLoadData", "hipModuleLoadData", &driver.load);
    find_in_driver("cuModuleGetFunction", "hipModuleGetFunction", &driver.get);
    find_in_driver("cuModuleUnload", "hipModuleUnload", &driver.unload);

    yoke_image_set *set = build_for_current_device(
        "#ifdef __cplusplus\nextern \"C\"\n#endif\n"
        "YOKE_KERNEL void put(YOKE_GLOBAL int *out, int more) { *out = 40 + more; }",
        0);
    const void *image;
    void *loaded, *function;
    assert_ok(yoke_image_set_image(set, 0, &image, &(size_t){0}));
    assert_ok(yoke_device_set(current_device())); /* gives this thread the device's context */
    assert_int_equal(driver.load(&loaded, image), 0);
    assert_int_equal(driver.get(&function, loaded, "put"), 0);

    yoke_module *wrapper;
    yoke_kernel *put;
    assert_ok(yoke_kernel_wrap(YOKE_CURRENT_DEVICE, function, &wrapper, &put));
    assert_int_equal(run_put(put, wrapper), 40);
    assert_ok(yoke_device_synchronize(YOKE_CURRENT_DEVICE));
    assert_int_equal(driver.unload(loaded), 0);
    yoke_image_set_destroy(set);
}

TEST(a_kernel_that_nvcc_compiled_into_the_program_runs)
{
    skip_unless(backend_is("cuda") && is_real() && *PUT_IN_PROGRAM,
                "needs nvcc and NVIDIA's driver");
    void *program = dlopen(PUT_IN_PROGRAM, RTLD_NOW);
    assert_non_null(program);
    const void **symbol = dlsym(program, "put_symbol");
    yoke_symbol_resolver **resolve = dlsym(program, "put_resolver");
    yoke_module *wrapper;
    yoke_kernel *put;
    assert_ok(yoke_kernel_wrap_symbol(*symbol, *resolve, &wrapper, &put));
    assert_int_equal(run_put(put, wrapper), 40);
}

SUITE_GROUP(foreign_code, NULL, NULL,
            cmocka_unit_test(plain_cpp_runs_by_name_and_by_expression_or_is_refused),
            cmocka_unit_test(a_module_variable_can_be_read_and_written),
            cmocka_unit_test(ptx_runs_and_its_launches_are_checked),
            cmocka_unit_test(a_function_that_the_host_loaded_can_be_wrapped),
            cmocka_unit_test(a_kernel_that_nvcc_compiled_into_the_program_runs))
