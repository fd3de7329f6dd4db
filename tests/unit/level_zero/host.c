/* yoke inside a program that uses Level Zero itself, on two like GPUs. It runs on one thread, as
 * the validation layer's event checker needs. */
#include <level_zero/ze_api.h>

#include "backends/level_zero/tables.h"
#include "drivers/gpu/control.h"
#include "support/check.h"

#define assert_ze(call) assert_int_equal(call, ZE_RESULT_SUCCESS)
#define CALLS(pattern) sim_count_calls(sim_gpu_of(SIM_INTEL), pattern)

static const char source[] =
    "YOKE_KERNEL void add(YOKE_GLOBAL int *x, int a) { if (x) x[yoke_global_id(0)] += a; }\n"
    "YOKE_KERNEL void staged(YOKE_GLOBAL int *x, YOKE_DYNAMIC_SHARED(int, extra)) {\n"
    "    YOKE_SHARED int fixed[100];\n"
    "    fixed[x[0]] = 1; extra[0] = 2; yoke_barrier(); x[0] = fixed[0] + extra[0];\n"
    "}\n";

static ze_driver_handle_t driver;
static ze_context_handle_t context;
static ze_device_handle_t devices[2];
static yoke_module *module;
static yoke_kernel *add;
static int *x; /* pinned */

static int set_up(void **state)
{
    (void)state;
    uint32_t count = 1;
    assert_ze(zeInit(0));
    assert_ze(zeDriverGet(&count, &driver));
    assert_ze(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC},
                              &context));
    assert_ok(yoke_backend_use_context("xpu", driver, context));
    for (int i = 0; i < 2; i++)
        assert_ok(yoke_device_native(i, (void **)&devices[i], NULL));
    assert_ok(yoke_module_compile(source, NULL, &module));
    assert_ok(yoke_module_kernel(module, "add", &add));
    assert_ok(yoke_alloc_pinned(4096, (void **)&x));
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    yoke_module_destroy(module);
    return (int)yoke_free(x);
}

/* Not in order. */
static ze_command_list_handle_t make_list(ze_context_handle_t in, int device)
{
    ze_command_list_handle_t list;
    const ze_command_queue_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                                 .ordinal = 1,
                                                 .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    assert_ze(zeCommandListCreateImmediate(in, devices[device], &description, &list));
    return list;
}

static yoke_status launch_add(yoke_stream *stream, int *to, int a)
{
    const yoke_launch_config one = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1), .stream = stream};
    return yoke_launch(add, &one, YOKE_ARGS(to, a));
}

TEST(yoke_works_in_the_hosts_context_and_makes_none)
{
    void *used;
    assert_ok(yoke_device_native(1, NULL, &used));
    assert_ptr_equal(used, context);
    assert_int_equal(CALLS("zeContextCreate"), 1);
}

TEST(a_device_is_described_in_the_drivers_figures)
{
    yoke_device_properties properties;
    assert_ok(yoke_device_describe(0, &properties));
    assert_string_equal(properties.architecture, "pvc");
    assert_string_equal(properties.target, "spirv");
    assert_int_equal(properties.vendor, YOKE_VENDOR_INTEL);
    assert_int_equal(properties.capability, YOKE_CAPABILITY(12, 60, 7));
    assert_int_equal(properties.compute_units, 56);
    assert_int_equal(properties.max_unit_threads, 2048);
    assert_int_equal(properties.min_sub_group, 16);
    assert_int_equal(properties.max_sub_group, 32);
}

TEST(work_on_the_hosts_unordered_list_follows_the_hosts_own)
{
    yoke_stream *stream;
    const int five = 5;
    ze_command_list_handle_t list = make_list(context, 1);
    assert_ok(yoke_stream_wrap(1, list, &stream));
    assert_ze(zeCommandListAppendMemoryFill(list, x, &five, 4, 4, NULL, 0, NULL));
    assert_ok(launch_add(stream, x, 1));
    assert_ok(launch_add(stream, x, 10));
    assert_ok(yoke_copy(x + 1, x, 4, stream));
    assert_ok(yoke_stream_synchronize(stream));
    assert_int_equal(x[1], 16);
    yoke_stream_destroy(stream);
    assert_ok(yoke_device_synchronize(1));
    assert_ze(zeCommandListDestroy(list));
}

TEST(a_list_of_another_device_is_refused)
{
    yoke_stream *stream;
    ze_command_list_handle_t list = make_list(context, 1);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "another device", yoke_stream_wrap(0, list, &stream));
    assert_ze(zeCommandListDestroy(list));
}

TEST(events_order_work_both_ways_between_the_host_and_yoke)
{
    ze_event_pool_handle_t pool;
    ze_event_handle_t theirs, ours;
    yoke_event *wrapped, *recorded;
    const int seven = 7;
    const ze_event_pool_desc_t one = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                      ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    assert_ze(zeEventPoolCreate(context, &one, 0, NULL, &pool));
    assert_ze(
        zeEventCreate(pool, &(ze_event_desc_t){.stype = ZE_STRUCTURE_TYPE_EVENT_DESC}, &theirs));
    ze_command_list_handle_t list = make_list(context, 1);

    assert_ze(zeCommandListAppendMemoryFill(list, x, &seven, 4, 4, theirs, 0, NULL));
    assert_ok(yoke_event_wrap(1, theirs, &wrapped));
    assert_ok(yoke_stream_wait(NULL, wrapped));
    assert_ok(launch_add(NULL, x, 1));
    assert_ok(yoke_event_create(0, &recorded));
    assert_ok(yoke_event_record(recorded, NULL));
    assert_ok(yoke_event_native(recorded, (void **)&ours));
    assert_ze(zeEventHostSynchronize(ours, UINT64_MAX));
    assert_int_equal(x[0], 8);

    yoke_event_destroy(wrapped);
    yoke_event_destroy(recorded);
    assert_ok(yoke_device_synchronize(1));
    assert_ze(zeEventDestroy(theirs));
    assert_ze(zeEventPoolDestroy(pool));
    assert_ze(zeCommandListDestroy(list));
}

TEST(a_wait_keeps_its_record_while_the_event_is_recorded_over_and_over)
{
    yoke_stream *first, *second;
    yoke_event *event;
    assert_ok(yoke_stream_create(0, 0, &first));
    assert_ok(yoke_stream_create(1, -1, &second));
    assert_ok(yoke_event_create(0, &event));
    x[0] = 0;
    assert_ok(launch_add(first, x, 3));
    assert_ok(yoke_event_record(event, first));
    assert_ok(yoke_stream_wait(second, event));
    for (int i = 0; i < 200; i++) {
        assert_ok(yoke_event_record(event, first));
        assert_ok(yoke_event_synchronize(event));
    }
    yoke_event_destroy(event);
    assert_ok(yoke_copy(x + 1, x, 4, second));
    assert_ok(yoke_stream_synchronize(second));
    assert_int_equal(x[1], 3);
    yoke_stream_destroy(first);
    yoke_stream_destroy(second);
}

/* The face's timer wraps just after its first reading. */
TEST(elapsed_time_is_right_across_the_timers_wrap_and_backwards)
{
    yoke_event *start, *end;
    double forwards, backwards;
    assert_ok(yoke_event_create(YOKE_EVENT_TIMING, &start));
    assert_ok(yoke_event_create(YOKE_EVENT_TIMING, &end));
    assert_ok(yoke_event_record(start, NULL));
    assert_ok(launch_add(NULL, x, 1));
    assert_ok(yoke_event_record(end, NULL));
    assert_ok(yoke_event_elapsed(start, end, &forwards));
    assert_ok(yoke_event_elapsed(end, start, &backwards));
    assert_true(forwards > 0 && forwards < 15 * 60e3); /* a whole turn is an hour */
    assert_true(backwards == -forwards);
    yoke_event_destroy(start);
    yoke_event_destroy(end);
}

TEST(the_hosts_memory_is_known_by_its_device_and_kernels_take_it)
{
    void *shared, *on_device;
    int device;
    const ze_device_mem_alloc_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_host_mem_alloc_desc_t host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    assert_ze(zeMemAllocShared(context, &plain, &host, 64, 8, devices[0], &shared));
    assert_ze(zeMemAllocDevice(context, &plain, 64, 8, devices[1], &on_device));
    assert_ok(yoke_pointer_device((char *)on_device + 8, &device));
    assert_int_equal(device, 1);
    *(int *)shared = 1;
    assert_ok(launch_add(NULL, shared, 2));
    assert_ok(launch_add(NULL, NULL, 2));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(*(int *)shared, 3);
    assert_ze(zeMemFree(context, shared));
    assert_ze(zeMemFree(context, on_device));
}

TEST(peer_access_makes_old_and_new_allocations_resident_on_the_guest)
{
    void *old, *new;
    assert_ok(yoke_memory_trim(0));
    assert_ok(yoke_alloc(64 << 20, NULL, &old));
    uint64_t before = CALLS("zeContextMakeMemoryResident");
    assert_ok(yoke_peer_enable(1, 0));
    assert_int_equal(CALLS("zeContextMakeMemoryResident"), before + 1);
    assert_ok(yoke_alloc(512 << 20, NULL, &new));
    assert_int_equal(CALLS("zeContextMakeMemoryResident"), before + 3);
    assert_ok(yoke_free(old));
    assert_ok(yoke_free(new));
}

TEST(an_allocation_and_a_pitch_may_pass_4_gb)
{
    const size_t pitches[] = {((size_t)4 << 30) + 256, ((size_t)2 << 30) - 256};
    const int rows[3] = {11, 22, 33};
    char *large;
    assert_ok(yoke_alloc((size_t)5 << 30, NULL, (void **)&large));
    for (size_t i = 0; i < COUNT(pitches); i++) {
        int last = 0;
        assert_ok(yoke_copy_2d(large, pitches[i], rows, 4, 4, 2 + i, NULL));
        assert_ok(yoke_copy(&last, large + (1 + i) * pitches[i], 4, NULL));
        assert_int_equal(last, rows[1 + i]);
    }
    assert_ok(yoke_free(large));
}

TEST(all_the_dynamic_shared_memory_that_the_rules_allow_fits_beside_the_static)
{
    yoke_kernel *staged;
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1), .shared_bytes = 130048};
    assert_ok(yoke_module_kernel(module, "staged", &staged));
    x[0] = 0;
    assert_ok(yoke_launch(staged, &config, YOKE_ARGS(x)));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(x[0], 3);
    config.shared_bytes++;
    assert_refused(YOKE_RULE_SHARED_MEMORY, 130049, 130048,
                   yoke_launch(staged, &config, YOKE_ARGS(x)));
}

TEST(a_grid_in_device_memory_is_read_without_a_wait)
{
    const yoke_launch_config config = {.block = YOKE_DIM(1), .device_grid = (uint32_t *)x + 8};
    memcpy(x, (int[]){0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1}, 44);
    assert_ok(launch_add(NULL, x + 8, 2));
    uint64_t waits = CALLS("*HostSynchronize");
    assert_ok(yoke_launch(add, &config, YOKE_ARGS(x, 1)));
    assert_int_equal(CALLS("*HostSynchronize"), waits);
    assert_ok(yoke_stream_synchronize(NULL));
    assert_memory_equal(x, ((int[]){1, 1, 1, 0}), 16);
}

TEST(a_grid_in_registered_memory_is_refused)
{
    static uint32_t grid[3] = {1, 1, 1};
    const yoke_launch_config config = {.block = YOKE_DIM(1), .device_grid = grid};
    if (!yk_ze_memory_table.host_register) {
        assert_fails(YOKE_ERROR_UNSUPPORTED, "", yoke_host_register(grid, sizeof grid));
        return;
    }
    assert_ok(yoke_host_register(grid, sizeof grid));
    assert_fails(YOKE_ERROR_UNSUPPORTED, "registered", yoke_launch(add, &config, YOKE_ARGS(x, 1)));
    assert_ok(yoke_host_unregister(grid));
}

TEST(a_variable_that_the_driver_does_not_find_is_named)
{
    void *pointer;
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "no variable \"absent\"",
                 yoke_module_variable(module, "absent", 0, &pointer, NULL));
}

TEST(the_hosts_kernel_launches_with_its_argument_count_checked)
{
    ze_module_handle_t native_module;
    ze_kernel_handle_t native;
    yoke_module *wrapper;
    yoke_kernel *kernel;
    yoke_backend_compiled compiled = {0};
    const yoke_backend_source text = {.target = "spirv",
                                      .text = "kernel void set(global int *x, int a) { *x = a; }"};
    assert_int_equal(yk_ze_compiler_table.compile(&text, &compiled, &(yoke_failure){0}), YOKE_OK);
    const ze_module_desc_t code = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                   .inputSize = compiled.bytes,
                                   .pInputModule = compiled.image,
                                   .pBuildFlags = "-ze-opt-greater-than-4GB-buffer-required"};
    const ze_kernel_desc_t name = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "set"};
    assert_ze(zeModuleCreate(context, devices[0], &code, &native_module, NULL));
    assert_ze(zeKernelCreate(native_module, &name, &native));

    const yoke_launch_config one = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    assert_ok(yoke_kernel_wrap(0, native, &wrapper, &kernel));
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, 1, 2, yoke_launch(kernel, &one, YOKE_ARGS(x)));
    assert_ok(yoke_launch(kernel, &one, YOKE_ARGS(x, 42)));
    yoke_module_destroy(wrapper);
    assert_ok(yoke_device_synchronize(0));
    assert_int_equal(x[0], 42);

    assert_ze(zeKernelDestroy(native));
    assert_ze(zeModuleDestroy(native_module));
    free(compiled.image);
    free(compiled.log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yoke_works_in_the_hosts_context_and_makes_none),
        cmocka_unit_test(a_device_is_described_in_the_drivers_figures),
        cmocka_unit_test(work_on_the_hosts_unordered_list_follows_the_hosts_own),
        cmocka_unit_test(a_list_of_another_device_is_refused),
        cmocka_unit_test(events_order_work_both_ways_between_the_host_and_yoke),
        cmocka_unit_test(a_wait_keeps_its_record_while_the_event_is_recorded_over_and_over),
        cmocka_unit_test(elapsed_time_is_right_across_the_timers_wrap_and_backwards),
        cmocka_unit_test(the_hosts_memory_is_known_by_its_device_and_kernels_take_it),
        cmocka_unit_test(peer_access_makes_old_and_new_allocations_resident_on_the_guest),
        cmocka_unit_test(an_allocation_and_a_pitch_may_pass_4_gb),
        cmocka_unit_test(all_the_dynamic_shared_memory_that_the_rules_allow_fits_beside_the_static),
        cmocka_unit_test(a_grid_in_device_memory_is_read_without_a_wait),
        cmocka_unit_test(a_grid_in_registered_memory_is_refused),
        cmocka_unit_test(a_variable_that_the_driver_does_not_find_is_named),
        cmocka_unit_test(the_hosts_kernel_launches_with_its_argument_count_checked),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
