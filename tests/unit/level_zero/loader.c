/* Opening the loader that LD_LIBRARY_PATH leads to. Usage: real | old */
#include "backends/level_zero/driver.h"
#include "support/check.h"

TEST(the_real_loader_has_every_function_and_no_gpu_is_no_failure)
{
    int count = -1;
    const char *name;
    assert_fails(YOKE_ERROR_NO_ACCELERATOR, "finds no device", yoke_accelerator(&name));
    yoke_device_count(&count);
    assert_int_equal(count, 0);
#define PRESENT(function, ...) assert_true(yk_ze.function != NULL);
    YK_ZE_REQUIRED_FUNCTIONS(PRESENT)
    YK_ZE_OPTIONAL_FUNCTIONS(PRESENT)
}

TEST(a_loader_that_lacks_a_function_is_named_with_it)
{
    const char *name;
    assert_fails(YOKE_ERROR_NO_ACCELERATOR,
                 "/libze_loader.so.1 lacks zeDriverGet:", yoke_accelerator(&name));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest real[] = {
        cmocka_unit_test(the_real_loader_has_every_function_and_no_gpu_is_no_failure)};
    const struct CMUnitTest old[] = {
        cmocka_unit_test(a_loader_that_lacks_a_function_is_named_with_it)};
    return argc > 1 && strcmp(argv[1], "old") == 0 ? cmocka_run_group_tests(old, NULL, NULL)
                                                   : cmocka_run_group_tests(real, NULL, NULL);
}
