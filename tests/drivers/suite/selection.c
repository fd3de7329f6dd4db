/* One accelerator per process, with all three vendors' libraries on the path. */
#include <yoke/backend.h>

#include "drivers/suite/fixture.h"

typedef enum hardware { NO_DEVICE, INTEGRATED, DISCRETE, HARDWARE_KINDS } hardware;

static const struct vendor_setup {
    const char *backend, *variable, *library, *settings[HARDWARE_KINDS];
} vendors[SIM_VENDOR_COUNT] = {
    {"cuda", "YOKE_SIM_NVIDIA", "libcuda", {"none", "orin", "orin h100"}},
    {"hip", "YOKE_SIM_AMD", "libamdhip64", {"none", "phoenix", "rx7900 phoenix"}},
    {"level_zero", "YOKE_SIM_INTEL", "libze_loader", {"npu", "npu iris", "iris arc"}},
};

static hardware machine[SIM_VENDOR_COUNT];

static void install(hardware nvidia, hardware amd, hardware intel)
{
    machine[SIM_NVIDIA] = nvidia;
    machine[SIM_AMD] = amd;
    machine[SIM_INTEL] = intel;
    for (int i = 0; i < SIM_VENDOR_COUNT; i++)
        setenv(vendors[i].variable, vendors[i].settings[machine[i]], 1);
}

static void assert_chosen(const char *backend, int devices)
{
    const char *name;
    assert_ok(yoke_accelerator(&name));
    assert_string_equal(name, backend);
    assert_int_equal(device_count(), devices);
}

static void expect_the_best_vendor_or_a_tie(void)
{
    hardware best = NO_DEVICE;
    int leaders[SIM_VENDOR_COUNT], leader_count = 0, count;
    for (int i = 0; i < SIM_VENDOR_COUNT; i++)
        best = machine[i] > best ? machine[i] : best;
    for (int i = 0; i < SIM_VENDOR_COUNT; i++)
        if (machine[i] == best)
            leaders[leader_count++] = i;

    if (best == NO_DEVICE) {
        assert_int_equal(device_count(), 0);
    } else if (leader_count == 1) {
        assert_chosen(vendors[leaders[0]].backend, best == DISCRETE ? 2 : 1);
    } else {
        assert_fails(YOKE_ERROR_AMBIGUOUS_ACCELERATOR, "YOKE_BACKEND", yoke_device_count(&count));
        assert_non_null(strstr(yoke_last_error()->message, vendors[leaders[0]].backend));
        assert_non_null(strstr(yoke_last_error()->message, vendors[leaders[1]].backend));
    }
    assert_int_equal(sim_count_live(sim_gpu_of(SIM_NVIDIA), SIM_CONTEXT), 0);
    assert_int_equal(sim_count_live(sim_gpu_of(SIM_AMD), SIM_CONTEXT), 0);
    assert_int_equal(sim_count_live(sim_gpu_of(SIM_INTEL), SIM_CONTEXT), 0);
}

TEST(in_every_mix_of_vendors_discrete_beats_integrated_and_a_tie_names_both)
{
    for (int mix = 0; mix < HARDWARE_KINDS * HARDWARE_KINDS * HARDWARE_KINDS; mix++) {
        install(mix % HARDWARE_KINDS, mix / HARDWARE_KINDS % HARDWARE_KINDS,
                mix / HARDWARE_KINDS / HARDWARE_KINDS);
        assert_child_ends_silently(expect_the_best_vendor_or_a_tie);
    }
}

static void expect_no_devices_and_three_reasons(void)
{
    const char *name;
    assert_int_equal(device_count(), 0);
    for (int i = 0; i < SIM_VENDOR_COUNT; i++) {
        assert_fails(YOKE_ERROR_NO_ACCELERATOR, reason_for(vendors[i].backend),
                     yoke_accelerator(&name));
        assert_non_null(
            strstr(reason_for(vendors[i].backend), i == SIM_INTEL ? "GPU" : "no device"));
    }
}

TEST(libraries_without_devices_count_zero_silently_and_each_gives_its_reason)
{
    install(NO_DEVICE, NO_DEVICE, NO_DEVICE);
    setenv("YOKE_SIM_INTEL", "none", 1);
    assert_child_ends_silently(expect_no_devices_and_three_reasons);
}

TEST(a_driver_that_fails_to_start_yields_to_one_that_works)
{
    install(DISCRETE, INTEGRATED, NO_DEVICE);
    setenv("YOKE_SIM_NVIDIA", "fail=cuInit", 1);
    assert_chosen("hip", 1);
    assert_non_null(strstr(reason_for("cuda"), "cuInit"));
}

static int named;

static void expect_only_the_named_library(void)
{
    const char *name;
    if (machine[named] == NO_DEVICE)
        assert_fails(YOKE_ERROR_NO_ACCELERATOR, vendors[named].backend, yoke_accelerator(&name));
    else
        assert_chosen(vendors[named].backend, 1);
    for (int i = 0; i < SIM_VENDOR_COUNT; i++) {
        assert_int_equal(has_opened(vendors[i].library), i == named);
        assert_int_equal(sim_count_calls(sim_gpu_of(i), "*") > 0, i == named);
    }
}

static void name_each_vendor_in_turn(hardware its_own)
{
    for (named = 0; named < SIM_VENDOR_COUNT; named++) {
        install(named == SIM_NVIDIA ? its_own : DISCRETE, named == SIM_AMD ? its_own : DISCRETE,
                named == SIM_INTEL ? its_own : DISCRETE);
        setenv("YOKE_BACKEND", vendors[named].backend, 1);
        assert_child_ends_silently(expect_only_the_named_library);
    }
}

TEST(a_named_backend_beats_better_ones_and_loads_no_other_library)
{
    name_each_vendor_in_turn(INTEGRATED);
}

TEST(a_named_backend_without_devices_never_falls_back)
{
    name_each_vendor_in_turn(NO_DEVICE);
}

TEST(a_list_is_tried_in_order_and_no_further_than_needed)
{
    install(DISCRETE, NO_DEVICE, INTEGRATED);
    setenv("YOKE_BACKEND", " ROCm, xpu ,nvidia", 1);
    assert_chosen("level_zero", 1);
    assert_false(has_opened("libcuda"));
}

/* This program has the library's own objects, so it can borrow a complete backend. */
extern const yoke_backend yk_hip_backend;

static void register_hip_as(const char *name)
{
    static yoke_backend backend;
    backend = yk_hip_backend;
    backend.name = name;
    backend.aliases = NULL;
    assert_ok(yoke_backend_register(&backend));
}

TEST(a_registered_backend_comes_before_vendors_that_would_tie)
{
    install(DISCRETE, INTEGRATED, DISCRETE);
    register_hip_as("own");
    assert_chosen("own", 1);
    assert_false(has_opened("libcuda") || has_opened("libze_loader"));
}

TEST(a_registered_backend_without_devices_yields)
{
    install(INTEGRATED, NO_DEVICE, NO_DEVICE);
    register_hip_as("own");
    assert_chosen("cuda", 1);
}

SUITE_GROUP(
    selection, NULL, NULL,
    cmocka_unit_test(in_every_mix_of_vendors_discrete_beats_integrated_and_a_tie_names_both),
    cmocka_unit_test(libraries_without_devices_count_zero_silently_and_each_gives_its_reason),
    cmocka_unit_test(a_driver_that_fails_to_start_yields_to_one_that_works),
    cmocka_unit_test(a_named_backend_beats_better_ones_and_loads_no_other_library),
    cmocka_unit_test(a_named_backend_without_devices_never_falls_back),
    cmocka_unit_test(a_list_is_tried_in_order_and_no_further_than_needed),
    cmocka_unit_test(a_registered_backend_comes_before_vendors_that_would_tie),
    cmocka_unit_test(a_registered_backend_without_devices_yields))
