/* Indices, shared memory, parameters, fences and the capability gate. */
#include "conformance/dialect/harness.h"
#include "dialect_basics.kernel.h"
#include "support/shortcuts.h"

static const yoke_launch_config one_thread = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};

static int setup(void **state)
{
    (void)state;
    dialect_use(dialect_basics_kernel, NULL);
    return 0;
}

TEST(every_thread_knows_its_place_on_three_axes)
{
    const uint32_t grid[3] = {2, 3, 4}, block[3] = {4, 3, 2};
    static thread_place places[24 * 24];
    yoke_launch_config config = {.grid = YOKE_DIM(2, 3, 4), .block = YOKE_DIM(4, 3, 2)};
    dialect_run("report_place", config, places, sizeof places);

    for (uint32_t i = 0; i < COUNT(places); i++) {
        thread_place wanted = {.block_threads = 24};
        for (uint32_t axis = 0, rest = i, stride = 1; axis < 3; stride *= block[axis++]) {
            uint32_t size = grid[axis] * block[axis], id = rest % size;
            wanted.global_id[axis] = id;
            wanted.global_size[axis] = size;
            wanted.thread_id[axis] = id % block[axis];
            wanted.block_id[axis] = id / block[axis];
            wanted.block_size[axis] = block[axis];
            wanted.grid_size[axis] = grid[axis];
            wanted.rank += id % block[axis] * stride;
            rest /= size;
        }
        assert_memory_equal(&places[i], &wanted, sizeof wanted);
    }
}

TEST(static_and_dynamic_shared_memory_carry_values_across_barriers)
{
    enum { BLOCK = 64, BLOCKS = 3, DYNAMIC_COUNT = 8192 };
    int32_t before[BLOCKS][BLOCK], after[BLOCKS][BLOCK];
    for (int i = 0; i < BLOCKS * BLOCK; i++)
        before[i / BLOCK][i % BLOCK] = i * i;
    void *values = dialect_upload(before, sizeof before);
    yoke_launch_config config = {.grid = YOKE_DIM(BLOCKS),
                                 .block = YOKE_DIM(BLOCK),
                                 .shared_bytes = DYNAMIC_COUNT * sizeof(int32_t)};
    assert_ok(yoke_launch(dialect_kernel("permute"), &config, YOKE_ARGS(values, DYNAMIC_COUNT)));
    dialect_download(after, values, sizeof after);

    for (int block = 0; block < BLOCKS; block++)
        for (int i = 0; i < BLOCK; i++) {
            int source = BLOCK - 1 - (i + 1) % BLOCK, factor = 3 + 2 * (source % 3);
            assert_int_equal(after[block][i],
                             before[block][source] * factor + before[block][i] - 1);
        }
}

TEST(launch_bounds_refuse_a_larger_block)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(65)};
    assert_refused(YOKE_RULE_KERNEL_THREADS, 65, 64,
                   yoke_launch(dialect_kernel("permute"), &config, YOKE_ARGS(NULL, 0)));
}

static void assert_parameters(const char *name, const yoke_parameter *wanted, size_t count)
{
    yoke_kernel_properties properties;
    assert_ok(yoke_kernel_describe(dialect_kernel(name), YOKE_CURRENT_DEVICE, &properties));
    assert_int_equal(properties.parameter_count, count);
    for (size_t i = 0; i < count; i++) {
        yoke_parameter found;
        assert_ok(yoke_kernel_parameter(dialect_kernel(name), YOKE_CURRENT_DEVICE, i, &found));
        assert_int_equal(found.size, wanted[i].size);
        /* A C++ kernel's symbol does not tell a struct from an enum. */
        if (found.kind != YOKE_KIND_UNKNOWN || wanted[i].kind != YOKE_KIND_STRUCT)
            assert_int_equal(found.kind, wanted[i].kind);
    }
}

TEST(the_host_sees_each_parameter_but_dynamic_shared_memory)
{
    const yoke_parameter pointer = {sizeof(void *), YOKE_KIND_POINTER};
    assert_parameters("permute", (yoke_parameter[]){pointer, {4, YOKE_KIND_INTEGER}}, 2);
    assert_parameters("read_structs",
                      (yoke_parameter[]){pointer,
                                         {sizeof(small_pair), YOKE_KIND_STRUCT},
                                         {sizeof(strided_view), YOKE_KIND_STRUCT},
                                         {sizeof(large_table), YOKE_KIND_STRUCT}},
                      4);
}

TEST(scalars_of_every_width_arrive_intact)
{
    const int64_t wanted[] = {INT8_MIN,   -2,    UINT8_MAX, -4096,      INT16_MIN,
                              UINT16_MAX, GREEN, INT32_MIN, UINT32_MAX, INT64_MIN};
    int64_t found[COUNT(wanted)];
    void *out = new_block(sizeof found, NULL);
    assert_ok(yoke_launch(dialect_kernel("echo_scalars"), &one_thread,
                          YOKE_ARGS(out, (int8_t)INT8_MIN, UINT64_MAX - 1, (uint8_t)UINT8_MAX,
                                    -4096.0F, (int16_t)INT16_MIN, (port_number)UINT16_MAX, GREEN,
                                    INT32_MIN, UINT32_MAX, INT64_MIN)));
    dialect_download(found, out, sizeof found);
    assert_memory_equal(found, wanted, sizeof wanted);
}

TEST(structs_pass_by_value_with_device_pointers_inside)
{
    int32_t values[12] = {10, 0, 0, 20, 0, 0, 30, 0, 0, 40};
    int32_t *on_device = dialect_upload(values, sizeof values);
    strided_view view = {.tag = 200, .values = on_device, .weights = {0, 0.5F}, .stride = 3};
    large_table table = {.entries = {[396] = 4000, 3000, 2000, 1000}};
    float found[4], *out = new_block(sizeof found, NULL);
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(4)};
    assert_ok(yoke_launch(dialect_kernel("read_structs"), &config,
                          YOKE_ARGS(out, ((small_pair){0, 0.25F}), view, table)));
    dialect_download(found, out, sizeof found);
    assert_ok(yoke_free(on_device));
    assert_memory_equal(found, ((float[]){1205.25F, 2210.25F, 3215.25F, 4220.25F}), sizeof found);
}

TEST(fences_publish_writes_to_other_blocks_and_dependent_launches_see_them)
{
    handover shared = {0};
    void *on_device = dialect_upload(&shared, sizeof shared);
    yoke_launch_config config = {.grid = YOKE_DIM(HANDOVER_BLOCKS), .block = YOKE_DIM(1)};
    for (int i = 0; i < 3; i++) {
        assert_ok(yoke_launch(dialect_kernel("hand_over"), &config, YOKE_ARGS(on_device)));
        if (properties_of(YOKE_CURRENT_DEVICE).features & YOKE_FEATURE_DEPENDENT_LAUNCH)
            config.flags = YOKE_LAUNCH_DEPENDENT;
    }
    dialect_download(&shared, on_device, sizeof shared);
    assert_int_equal(shared.total, (1 + 2 + 3) * ((1 << HANDOVER_BLOCKS) - 1));
}

TEST(the_kernels_gate_answers_as_the_hosts_does)
{
    yoke_device_properties device = properties_of(YOKE_CURRENT_DEVICE);
    uint32_t own = device.capability, below = own ? own - 1 : 0;
    gate_answers answers = {.questions = {{.lowest = YOKE_NO_BOUND, .highest = YOKE_NO_BOUND},
                                          {.lowest = own, .highest = own},
                                          {.lowest = own + 1},
                                          {.lowest = below},
                                          {.highest = below},
                                          {.highest = own + 1}}};
    dialect_run("ask_gate", one_thread, &answers, sizeof answers);
    skip_unless(!getenv("YOKE_TEST_SIMULATED") || answers.vendor_by_preprocessor != YOKE_VENDOR_CPU,
                "this simulated GPU runs the code compiled for the CPU");
    assert_int_equal(answers.vendor_by_preprocessor, device.vendor);

    bool for_any_device = device.vendor == YOKE_VENDOR_INTEL && answers.capability == 0;
    for (size_t i = 0; i < COUNT(answers.questions); i++) {
        const gate_question *asked = &answers.questions[i];
        for (yoke_vendor vendor = 0; vendor < COUNT(asked->inside); vendor++) {
            bool inside;
            assert_ok(yoke_device_in_range(YOKE_CURRENT_DEVICE, vendor, asked->lowest,
                                           asked->highest, &inside));
            if (for_any_device && (asked->lowest || asked->highest))
                inside = false;
            assert_int_equal(asked->inside[vendor], inside);
        }
    }
}

SUITE_GROUP(dialect_basics, setup, dialect_teardown,
            cmocka_unit_test(every_thread_knows_its_place_on_three_axes),
            cmocka_unit_test(static_and_dynamic_shared_memory_carry_values_across_barriers),
            cmocka_unit_test(launch_bounds_refuse_a_larger_block),
            cmocka_unit_test(the_host_sees_each_parameter_but_dynamic_shared_memory),
            cmocka_unit_test(scalars_of_every_width_arrive_intact),
            cmocka_unit_test(structs_pass_by_value_with_device_pointers_inside),
            cmocka_unit_test(fences_publish_writes_to_other_blocks_and_dependent_launches_see_them),
            cmocka_unit_test(the_kernels_gate_answers_as_the_hosts_does))
