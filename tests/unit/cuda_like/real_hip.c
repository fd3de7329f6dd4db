/* The real HIP runtime, on a machine where it sees no device. */
#include "backends/hip/driver.h"
#include "support/check.h"

TEST(every_symbol_resolves_and_there_is_no_device)
{
    assert_fails(YOKE_ERROR_NO_ACCELERATOR, "found no device", yoke_device_set(0));
#define CHECK(result, field, symbol, parameters) assert_true(driver.field != NULL);
    YK_HIP_REQUIRED(CHECK)
    YK_HIP_GRAPHS(CHECK)
    YK_HIP_OPTIONAL(CHECK)
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_symbol_resolves_and_there_is_no_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
