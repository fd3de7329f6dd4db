/* What only HIP has: several runtimes to choose from, and a last error that neighbours read. */
#include "drivers/suite/raw.h"

TEST(a_runtime_that_is_already_mapped_is_used_and_no_second_one_loaded)
{
    assert_non_null(dlopen("libamdhip64.so.6", RTLD_NOW));
    assert_int_equal(device_count(), 2);
    assert_true(has_opened("libamdhip64.so.6"));
    assert_null(dlopen("libamdhip64.so.7", RTLD_NOW | RTLD_NOLOAD));
}

TEST(rocm_5_is_refused_by_its_version)
{
    simulate("version=50731921");
    assert_int_equal(device_count(), 0);
    assert_non_null(strstr(reason_for("hip"), "5.7"));
}

TEST(a_missing_hip_function_is_named)
{
    simulate("lack=hipEventRecord");
    assert_int_equal(device_count(), 0);
    assert_non_null(strstr(reason_for("hip"), "has no hipEventRecord"));
}

TEST(without_a_graph_function_yoke_replays_graphs_itself)
{
    simulate("lack=hipGraphExecKernelNodeSetParams");
    kernels_compile();
    yoke_stream *stream = new_stream(0);
    unsigned *words = new_words(1, stream);
    yoke_graph *graph;
    assert_ok(yoke_graph_begin(stream));
    assert_ok(launch_on(stream, kernels.scale, words, 3));
    assert_ok(launch_on(stream, kernels.add, words, 1));
    assert_ok(yoke_graph_end(stream, &graph));
    assert_ok(yoke_graph_launch(graph, stream));
    assert_ok(yoke_graph_launch(graph, stream));
    assert_words(words, 13, stream);
    assert_int_equal(sim_count_calls(gpu(), "hipGraph*"), 0);
    yoke_graph_destroy(graph);
}

static hipError_t last_error(void)
{
    return RAW_SYMBOL(hipPeekAtLastError)();
}

#define assert_leaves_no_error(...)                                                                \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
        assert_int_equal(last_error(), hipSuccess);                                                \
    } while (0)

TEST(failures_that_yoke_handles_or_reports_leave_the_last_error_clean)
{
    simulate("memory=64");
    static unsigned ordinary[WORDS];
    void *block = new_block(48 * MIB, NULL), *other;
    size_t bytes;
    kernels_compile();
    assert_ok(yoke_fill(block, &(char){1}, 1, KIB, NULL));
    assert_leaves_no_error(assert_false(stream_is_done(NULL)));
    assert_leaves_no_error(
        assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "", yoke_alloc(48 * MIB, NULL, &other)));
    assert_ok(yoke_free(block));
    assert_leaves_no_error(new_block(56 * MIB, new_stream(0)));
    assert_leaves_no_error(
        assert_fails(YOKE_ERROR_LAUNCH_REFUSED, "", launch_on(NULL, kernels.add, ordinary, 1)));
    assert_leaves_no_error(
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "absent",
                     yoke_module_variable(kernels.module, "absent", 0, &other, &bytes)));
    assert_raw(RAW_SYMBOL(hipDeviceEnablePeerAccess)(1, 0));
    assert_leaves_no_error(assert_ok(yoke_peer_enable(0, 1)));
}

TEST(a_neighbours_pending_error_survives_calls_that_succeed)
{
    int version;
    assert_raw(RAW_SYMBOL(hipRuntimeGetVersion)(&version));
    skip_unless(version >= 70000000, "before ROCm 7 every call overwrites it");
    assert_int_equal(RAW_SYMBOL(hipSetDevice)(9), hipErrorInvalidDevice);
    unsigned *words = new_words(1, NULL);
    assert_false(stream_is_done(NULL));
    assert_words(words, 1, NULL);
    assert_int_equal(last_error(), hipErrorInvalidDevice);
}

SUITE_GROUP(hip, NULL, NULL,
            cmocka_unit_test(a_runtime_that_is_already_mapped_is_used_and_no_second_one_loaded),
            cmocka_unit_test(rocm_5_is_refused_by_its_version),
            cmocka_unit_test(a_missing_hip_function_is_named),
            cmocka_unit_test(without_a_graph_function_yoke_replays_graphs_itself),
            cmocka_unit_test(failures_that_yoke_handles_or_reports_leave_the_last_error_clean),
            cmocka_unit_test(a_neighbours_pending_error_survives_calls_that_succeed))
