#include "backends.h"

TEST(a_compiler_that_cannot_be_used_names_its_package_and_the_cause)
{
    static const char *const cases[][3] = {{"sm_90", "cuda-nvrtc", "nvrtcCreateProgram"},
                                           {"gfx942", "hip-runtime-amd", "hiprtcCreateProgram"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        yoke_backend_source source = {.target = cases[i][0], .text = ""};
        yoke_backend_compiled compiled = {0};
        yoke_failure failure;
        assert_int_equal(compiler_for(source.target)->compile(&source, &compiled, &failure),
                         YOKE_ERROR_UNSUPPORTED);
        assert_mentions(failure.message, cases[i][1]);
        assert_mentions(failure.message, cases[i][2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiler_that_cannot_be_used_names_its_package_and_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
