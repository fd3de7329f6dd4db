/* Crashes a kernel, which costs the process its device. For a real GPU: on the CPU the process
 * itself would crash. */
#include "soak.kernel.h"
#include "support/check.h"

static yoke_module *module;
static yoke_stream *stream, *bystander;
static yoke_event *event;
static void *block, *pinned;

static void release_at_exit(void)
{
    yoke_stream_destroy(bystander);
    if (yoke_free(pinned) != YOKE_OK)
        _Exit(1);
}

static yoke_status tally_into(yoke_kernel *kernel, void *sum)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1), .stream = stream};
    return yoke_launch(kernel, &config, YOKE_ARGS(YOKE_UNCHECKED(sum), block, 1U));
}

static void assert_same_cause(yoke_status status, int64_t vendor_code)
{
    assert_fails(YOKE_ERROR_DEVICE_FAULT, "", status);
    print_message("%s\n", yoke_last_error()->message);
    assert_int_equal(yoke_last_error()->vendor_code, vendor_code);
}

TEST(a_fault_keeps_its_first_cause_and_clean_up_completes)
{
    yoke_kernel *kernel;
    assert_ok(yoke_module_compile(soak_kernel, NULL, &module));
    assert_ok(yoke_module_kernel(module, "tally", &kernel));
    assert_ok(yoke_stream_create(0, 0, &stream));
    assert_ok(yoke_stream_create(0, 0, &bystander));
    assert_ok(yoke_event_create(0, &event));
    assert_ok(yoke_alloc(4096, stream, &block));
    assert_ok(yoke_alloc_pinned(4096, &pinned));
    assert_ok(yoke_batch_begin(stream));
    for (int i = 0; i < 100; i++)
        assert_ok(tally_into(kernel, block));
    assert_ok(yoke_batch_end(stream));
    assert_ok(yoke_event_record(event, stream));
    assert_ok(yoke_event_synchronize(event));

    assert_ok(tally_into(kernel, NULL));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, "", yoke_stream_synchronize(stream));
    int64_t cause = yoke_last_error()->vendor_code;
    assert_int_not_equal(cause, 0);

    unsigned sum;
    void *more;
    assert_same_cause(tally_into(kernel, block), cause);
    assert_same_cause(yoke_copy(&sum, block, sizeof sum, bystander), cause);
    assert_same_cause(yoke_alloc((size_t)1 << 28, bystander, &more), cause);
    assert_same_cause(yoke_device_synchronize(0), cause);

    yoke_memory_stats stats;
    assert_ok(yoke_free(block));
    yoke_event_destroy(event);
    yoke_module_destroy(module);
    yoke_stream_destroy(stream);
    assert_ok(yoke_memory_trim(0));
    assert_ok(yoke_memory_describe(0, &stats));
    assert_int_equal(stats.reserved_bytes, 0);
}

int main(void)
{
    /* Before yoke starts, so that it runs after the driver's own handlers. */
    atexit(release_at_exit);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_keeps_its_first_cause_and_clean_up_completes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
