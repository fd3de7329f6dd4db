#include <stdio.h>

#include "conformance/modules/put.h"
#include "put.ptx.h"
#include "put_value.kernel.h"

static yoke_image_set *set;
static const void *image;
static size_t image_bytes;

static int build_set(__attribute__((unused)) void **state)
{
    set = build_for_current_device(put_value_kernel, 0);
    return yoke_image_set_image(set, 0, &image, &image_bytes);
}

static int destroy_set(__attribute__((unused)) void **state)
{
    yoke_image_set_destroy(set);
    return 0;
}

static yoke_module *load_set(const yoke_image_set *built)
{
    const void *start;
    size_t bytes;
    yoke_module *module;
    assert_ok(yoke_image_set_bytes(built, &start, &bytes));
    assert_ok(yoke_module_load(start, bytes, &module));
    return module;
}

/* From a copy that ends where the image does, so that a sanitizer sees any read past it. */
static yoke_status load_image(size_t bytes, yoke_module **module)
{
    void *copy = malloc(bytes);
    assert_non_null(copy);
    yoke_status status = yoke_module_load(memcpy(copy, image, bytes), bytes, module);
    free(copy);
    return status;
}

TEST(a_set_for_the_devices_target_runs)
{
    assert_int_equal(run_and_destroy(load_set(set)), 40);
}

TEST(a_set_of_source_alone_runs)
{
    yoke_image_set *source;
    assert_ok(
        yoke_image_set_build(put_value_kernel, NULL, NULL, 0, YOKE_IMAGE_SET_WITH_SOURCE, &source));
    yoke_module *module = load_set(source);
    yoke_image_set_destroy(source);
    assert_int_equal(run_and_destroy(module), 40);
}

TEST(the_vendors_own_binary_runs)
{
    yoke_module *module;
    assert_ok(load_image(image_bytes, &module));
    assert_int_equal(run_and_destroy(module), 40);
}

TEST(an_empty_truncated_or_meaningless_image_is_refused)
{
    yoke_module *module;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "empty", yoke_module_load(image, 0, &module));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "image", yoke_module_load("hello\n", 6, &module));
    /* Not near the end, where a backend may have added notes that the binary can do without. */
    const size_t lengths[] = {1, 4, 19, 64, 65, 1000};
    assert_true(image_bytes > 1000);
    for (size_t i = 0; i < COUNT(lengths); i++)
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "image", load_image(lengths[i], &module));
}

TEST(another_vendors_image_is_named_as_such)
{
    bool is_accelerator;
    skip_unless(!backend_is("cuda") &&
                    yoke_backend_is_accelerator("cuda", &is_accelerator) == YOKE_OK,
                "needs a library that knows PTX, and a device that does not");
    yoke_module *module;
    assert_fails(YOKE_ERROR_UNSUPPORTED, properties_of(YOKE_CURRENT_DEVICE).target,
                 yoke_module_load(put_ptx, strlen(put_ptx), &module));
}

TEST(an_unknown_architecture_is_an_error)
{
    /* Of this backend's kind, so that no other vendor's compiler gets loaded. */
    yoke_device_properties device = properties_of(YOKE_CURRENT_DEVICE);
    char unknown[16], with_option[96];
    snprintf(unknown, sizeof unknown, "%.3s9999", device.target);
    snprintf(with_option, sizeof with_option, "%.16s --help", device.target);
    const char *targets[] = {unknown, with_option};
    for (size_t i = 0; i < COUNT(targets); i++) {
        yoke_image_set *none;
        assert_int_not_equal(yoke_image_set_build("", NULL, &targets[i], 1, 0, &none), YOKE_OK);
        assert_non_null(strstr(yoke_last_error()->message, targets[i]));
    }
}

SUITE_GROUP(images, build_set, destroy_set, cmocka_unit_test(a_set_for_the_devices_target_runs),
            cmocka_unit_test(a_set_of_source_alone_runs),
            cmocka_unit_test(the_vendors_own_binary_runs),
            cmocka_unit_test(an_empty_truncated_or_meaningless_image_is_refused),
            cmocka_unit_test(another_vendors_image_is_named_as_such),
            cmocka_unit_test(an_unknown_architecture_is_an_error))
