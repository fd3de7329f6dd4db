#include "backends.h"
#include "backends/cuda_like/loading.h"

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

TEST(a_library_beside_the_runtime_is_preferred_to_the_systems)
{
    static const yk_toolkit none = {{NULL}, ""};
    static const char *const names[] = {"libm.so.6", "libhiprtc.so.7", NULL};
    yk_library runtime, found;
    yoke_failure failure;
    assert_ok(yk_library_open((const char *[]){"libnvrtc.so.13", NULL}, &runtime, &failure));
    assert_ok(yk_toolkit_open(&none, runtime.path, names, &found, &failure));
    assert_mentions(found.path, "libhiprtc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compiler_that_cannot_be_used_names_its_package_and_the_cause),
        cmocka_unit_test(a_library_beside_the_runtime_is_preferred_to_the_systems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
