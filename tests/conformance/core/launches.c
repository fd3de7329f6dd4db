#include "conformance/core/fixture.h"

static bool has(yoke_feature feature)
{
    return properties_of(0).features & feature;
}

TEST(arguments_of_every_width_arrive_unchanged)
{
    uint64_t *out = new_pinned(6 * sizeof *out);
    yoke_launch_config config = over_words(1, NULL);
    assert_ok(yoke_launch(core.echo, &config,
                          YOKE_ARGS(out, (uint8_t)200, (uint64_t)0x1122334455667788, (short)-3,
                                    2.25F, -70000, (char *)out + 1)));
    assert_ok(yoke_stream_synchronize(NULL));
    uint64_t wanted[] = {200, 0x1122334455667788, -3, 9, -70000, (uintptr_t)out + 1};
    assert_memory_equal(out, wanted, sizeof wanted);
    assert_ok(yoke_free(out));
}

TEST(a_kernel_may_take_no_arguments)
{
    yoke_launch_config config = over_words(1, NULL);
    assert_ok(yoke_launch(core.nothing, &config, YOKE_NO_ARGS));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, 1, 0,
                   yoke_launch(core.nothing, &config, YOKE_ARGS(1)));
}

TEST(the_macro_evaluates_each_argument_once)
{
    unsigned *words = new_words(0, NULL), *list[] = {words, NULL}, **next = list, amount = 5;
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_ok(yoke_launch(core.add, &config, YOKE_ARGS(*next++, amount++, WORDS)));
    assert_ptr_equal(next, list + 1);
    assert_int_equal(amount, 6);
    assert_words(words, 5, NULL);
    assert_ok(yoke_free(words));
}

TEST(a_caller_without_macros_may_leave_kinds_unknown_and_values_unaligned)
{
    unsigned *words = new_words(0, NULL), amount = 5, count = WORDS;
    unsigned char packed[1 + sizeof words + sizeof amount];
    memcpy(packed + 1, &words, sizeof words);
    memcpy(packed + 1 + sizeof words, &amount, sizeof amount);
    yoke_arg args[] = {{packed + 1, sizeof words, YOKE_KIND_UNKNOWN},
                       {packed + 1 + sizeof words, sizeof amount, YOKE_KIND_UNKNOWN},
                       {&count, sizeof count, YOKE_KIND_INTEGER}};
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_ok(yoke_launch(core.add, &config, args, COUNT(args)));
    assert_words(words, 5, NULL);
    assert_ok(yoke_free(words));
}

TEST(a_wrong_count_size_or_kind_of_argument_is_refused_and_nothing_runs)
{
    unsigned *words = new_words(1, NULL);
    yoke_launch_config config = over_words(WORDS, NULL);
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, 2, 3,
                   yoke_launch(core.add, &config, YOKE_ARGS(words, 1)));
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, 4, 3,
                   yoke_launch(core.add, &config, YOKE_ARGS(words, 1, WORDS, 0)));
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 8, 4,
                   yoke_launch(core.add, &config, YOKE_ARGS(words, 1, (size_t)WORDS)));
    assert_int_equal(yoke_last_error()->argument, 2);
    assert_refused(YOKE_RULE_ARGUMENT_KIND, YOKE_KIND_FLOAT, YOKE_KIND_INTEGER,
                   yoke_launch(core.add, &config, YOKE_ARGS(words, 1.0F, WORDS)));
    assert_int_equal(yoke_last_error()->argument, 1);
    assert_refused(YOKE_RULE_ARGUMENT_KIND, YOKE_KIND_INTEGER, YOKE_KIND_POINTER,
                   yoke_launch(core.add, &config, YOKE_ARGS((uintptr_t)words, 1, WORDS)));
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, sizeof(hidden_words), sizeof(amounts),
                   yoke_launch(core.add_each, &config, YOKE_ARGS(words, (hidden_words){0})));
    assert_refused(YOKE_RULE_ARGUMENT_KIND, YOKE_KIND_INTEGER, YOKE_KIND_FLOAT,
                   yoke_launch(core.echo, &config,
                               YOKE_ARGS(words, (uint8_t)0, (uint64_t)0, (short)0, 1, 0, NULL)));
    assert_non_null(strstr(yoke_last_error()->message, "\"echo\""));
    assert_ok(add_to(words, 1, NULL));
    assert_words(words, 2, NULL);
    assert_ok(yoke_free(words));
}

/* `echo` never follows its last argument. An unchecked pointer may be one that a strict driver
 * faults on even so, and therefore gets every check but an empty grid. */
static yoke_status pass_pointer(yoke_arg pointer, yoke_stream *stream)
{
    void *out = new_block(6 * sizeof(uint64_t), stream);
    yoke_launch_config config = over_words(1, stream);
    if (pointer.kind == YOKE_KIND_UNCHECKED_POINTER) {
        config.grid.x = 0;
        config.flags = YOKE_LAUNCH_ALLOW_EMPTY;
    }
    uint64_t zero = 0;
    yoke_arg args[] = {{&out, 8, 0},  {&zero, 1, 0}, {&zero, 8, 0}, {&zero, 2, 0},
                       {&zero, 4, 0}, {&zero, 4, 0}, pointer};
    yoke_status status = yoke_launch(core.echo, &config, args, COUNT(args));
    assert_ok(yoke_free(out));
    return status;
}

#define POINTER(value, kind) ((yoke_arg){&(const void *){value}, sizeof(void *), kind})

TEST(null_interior_pinned_and_one_past_the_end_pointers_pass)
{
    size_t sizes[] = {1, YOKE_ALIGNMENT, 2 * MIB, 32 * MIB};
    yoke_stream *stream = current_stream(last_device());
    assert_ok(pass_pointer(POINTER(NULL, YOKE_KIND_POINTER), stream));
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        size_t bytes = sizes[i / 2];
        char *block = i % 2 ? new_block(bytes, stream) : new_pinned(bytes);
        assert_ok(pass_pointer(POINTER(block + bytes / 2, YOKE_KIND_POINTER), stream));
        assert_ok(pass_pointer(POINTER(block + bytes, YOKE_KIND_POINTER), stream));
        assert_ok(yoke_free(block));
    }
}

TEST(ordinary_host_memory_is_refused_unless_marked_unchecked)
{
    skip_unless(!has(YOKE_FEATURE_PAGEABLE_ACCESS), "the device can read ordinary memory");
    char host[1];
    assert_refused(YOKE_RULE_POINTER_HOST, 0, 0,
                   pass_pointer(POINTER(host, YOKE_KIND_POINTER), NULL));
    assert_int_equal(yoke_last_error()->argument, 6);
    assert_non_null(strstr(yoke_last_error()->message, "or to memory that was freed"));
    assert_ok(pass_pointer(POINTER(host, YOKE_KIND_UNCHECKED_POINTER), NULL));
}

TEST(a_pointer_to_another_device_is_refused_however_it_is_passed)
{
    needs_two_devices();
    char *block = new_block(KIB, current_stream(1));
    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0,
                   pass_pointer(POINTER(block + 100, YOKE_KIND_POINTER), NULL));
    assert_int_equal(yoke_last_error()->argument, 6);
    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0,
                   pass_pointer(POINTER(block, YOKE_KIND_UNKNOWN), NULL));
    assert_ok(pass_pointer(POINTER(block, YOKE_KIND_UNCHECKED_POINTER), NULL));
    assert_ok(yoke_free(block));
}

static yoke_status launch_nothing(yoke_launch_config config)
{
    return yoke_launch(core.nothing, &config, YOKE_NO_ARGS);
}

static yoke_status launch_shape(yoke_dim grid, yoke_dim block)
{
    return launch_nothing((yoke_launch_config){.grid = grid, .block = block});
}

static yoke_dim along(int axis, uint64_t length)
{
    return (yoke_dim){axis == 0 ? length : 1, axis == 1 ? length : 1, axis == 2 ? length : 1};
}

TEST(a_zero_axis_is_refused_unless_an_empty_grid_is_allowed)
{
    unsigned *words = new_words(1, NULL);
    for (int axis = 0; axis < 3; axis++) {
        yoke_dim empty = along(axis, 0), one = YOKE_DIM(1);
        assert_refused(YOKE_RULE_EMPTY_GRID, 0, 1, launch_shape(empty, one));
        assert_refused(YOKE_RULE_EMPTY_BLOCK, 0, 1, launch_shape(one, empty));
        yoke_launch_config config = {empty, YOKE_DIM(BLOCK), .flags = YOKE_LAUNCH_ALLOW_EMPTY};
        assert_ok(yoke_launch(core.add, &config, YOKE_ARGS(words, 1, WORDS)));
        assert_refused(YOKE_RULE_ARGUMENT_COUNT, 0, 3, yoke_launch(core.add, &config, NULL, 0));
    }
    assert_words(words, 1, NULL);
    assert_ok(yoke_free(words));
}

TEST(an_axis_past_its_limit_is_refused_without_narrowing)
{
    yoke_device_properties device = properties_of(0);
    uint64_t grids[] = {device.max_grid.x, device.max_grid.y, device.max_grid.z};
    uint64_t blocks[] = {device.max_block.x, device.max_block.y, device.max_block.z};
    yoke_dim one = YOKE_DIM(1);
    for (int axis = 0; axis < 3; axis++) {
        uint64_t too_long[] = {0, (1ULL << 32) + 1, UINT64_MAX};
        for (size_t i = 0; i < COUNT(too_long); i++) {
            uint64_t grid = i ? too_long[i] : grids[axis] + 1;
            uint64_t block = i ? too_long[i] : blocks[axis] + 1;
            assert_refused(YOKE_RULE_GRID_X + axis, grid, grids[axis],
                           launch_shape(along(axis, grid), one));
            assert_refused(YOKE_RULE_BLOCK_X + axis, block, blocks[axis],
                           launch_shape(one, along(axis, block)));
        }
    }
    assert_non_null(strstr(yoke_last_error()->message, device.name));
}

TEST(too_many_threads_in_a_block_or_along_an_axis_are_refused)
{
    yoke_device_properties device = properties_of(0);
    yoke_dim block = {device.max_block.x, device.max_block_threads / device.max_block.x + 1, 1};
    assert_refused(YOKE_RULE_BLOCK_THREADS, block.x * block.y, device.max_block_threads,
                   launch_shape(along(0, 1), block));
    if (device.max_axis_threads && device.max_axis_threads / BLOCK < device.max_grid.x) {
        uint64_t grid = device.max_axis_threads / BLOCK + 1;
        assert_refused(YOKE_RULE_AXIS_THREADS, grid * BLOCK, device.max_axis_threads,
                       launch_shape(along(0, grid), along(0, BLOCK)));
    }
}

TEST(all_shared_memory_can_be_used_and_one_byte_more_is_refused)
{
    unsigned *words = new_pinned_words();
    yoke_kernel_properties kernel;
    assert_ok(yoke_kernel_describe(core.mirror, 0, &kernel));
    uint64_t most = properties_of(0).max_shared_bytes - kernel.shared_bytes;
    yoke_launch_config config = over_words(BLOCK, NULL);
    uint64_t sizes[] = {BLOCK * sizeof *words, most, most / 2, most};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        for (unsigned word = 0; word < BLOCK; word++)
            words[word] = word;
        config.shared_bytes = sizes[i];
        unsigned room = (unsigned)(sizes[i] / sizeof *words);
        assert_ok(yoke_launch(core.mirror, &config, YOKE_ARGS(words, room)));
        assert_ok(yoke_stream_synchronize(NULL));
        for (unsigned word = 0; word < BLOCK; word++)
            assert_int_equal(words[word], BLOCK - 1 - word);
    }
    uint64_t too_much[] = {most + 1, (1ULL << 32) + KIB, SIZE_MAX};
    for (size_t i = 0; i < COUNT(too_much); i++) {
        config.shared_bytes = too_much[i];
        assert_refused(YOKE_RULE_SHARED_MEMORY, too_much[i], most,
                       yoke_launch(core.mirror, &config, YOKE_ARGS(words, BLOCK)));
    }
    assert_ok(yoke_free(words));
}

TEST(hints_never_change_a_result)
{
    unsigned *words = new_words(0, NULL);
    yoke_launch_config config = over_words(WORDS, NULL);
    config.priority = -1000;
    config.cluster_policy = YOKE_CLUSTER_SPREAD;
    config.sync_domain = YOKE_SYNC_REMOTE;
    assert_ok(yoke_launch(core.add, &config, YOKE_ARGS(words, 4, WORDS)));
    assert_words(words, 4, NULL);
    assert_ok(yoke_free(words));
}

static void check_runs_or_is_refused(yoke_launch_config config, yoke_feature feature,
                                     yoke_rule rule)
{
    unsigned *words = new_words(0, NULL);
    assert_ok(yoke_stream_synchronize(NULL));
    yoke_status status = yoke_launch(core.add, &config, YOKE_ARGS(words, 1, WORDS));
    if (has(feature))
        assert_ok(status);
    else
        assert_refused(rule, 1, 0, status);
    assert_words(words, has(feature), NULL);
    assert_ok(yoke_free(words));
}

TEST(an_attribute_works_or_is_refused_by_name)
{
    yoke_launch_config plain = over_words(WORDS, NULL), config = plain;
    config.flags = YOKE_LAUNCH_COOPERATIVE;
    check_runs_or_is_refused(config, YOKE_FEATURE_COOPERATIVE, YOKE_RULE_COOPERATIVE);
    config.flags = YOKE_LAUNCH_DEPENDENT;
    check_runs_or_is_refused(config, YOKE_FEATURE_DEPENDENT_LAUNCH, YOKE_RULE_DEPENDENT_LAUNCH);
    config = plain;
    config.cluster = along(0, 2);
    check_runs_or_is_refused(config, YOKE_FEATURE_CLUSTERS, YOKE_RULE_CLUSTERS);
    config = plain;
    config.ready_event = new_event(0);
    check_runs_or_is_refused(config, YOKE_FEATURE_DEPENDENT_LAUNCH, YOKE_RULE_DEPENDENT_LAUNCH);
    assert_ok(yoke_event_synchronize(config.ready_event));
    yoke_event_destroy(config.ready_event);
}

TEST(a_grid_in_device_memory_is_read_in_stream_order)
{
    unsigned *words = new_words(0, NULL), *grid = new_words(0, NULL);
    yoke_launch_config config = {.block = YOKE_DIM(BLOCK), .device_grid = grid};
    yoke_launch_config first_word = over_words(1, NULL);
    assert_ok(yoke_launch(core.add, &config, YOKE_ARGS(words, 100, WORDS)));
    assert_ok(add_to(grid, 1, NULL));
    assert_ok(yoke_launch(core.add, &first_word, YOKE_ARGS(grid, WORDS / BLOCK - 1, 1)));
    assert_ok(yoke_launch(core.add, &config, YOKE_ARGS(words, 7, WORDS)));
    assert_words(words, 7, NULL);
    assert_ok(yoke_free(words));
    assert_ok(yoke_free(grid));
}

TEST(a_prepared_launch_still_checks_its_arguments_and_stream)
{
    yoke_stream *stream = new_stream(0);
    unsigned *words = new_words(0, stream);
    yoke_launch_config config = over_words(WORDS, NULL);
    yoke_prepared *prepared;
    assert_ok(yoke_prepared_create(core.add, &config, &prepared));
    assert_ok(yoke_prepared_launch(prepared, stream, YOKE_ARGS(words, 3, WORDS)));
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 8, 4,
                   yoke_prepared_launch(prepared, stream, YOKE_ARGS(words, 3L, WORDS)));
    if (device_count() > 1)
        assert_fails(YOKE_ERROR_INVALID_DEVICE, "",
                     yoke_prepared_launch(prepared, current_stream(1), YOKE_ARGS(NULL, 3, 0)));
    yoke_prepared_destroy(prepared);
    assert_words(words, 3, stream);

    config.grid.y = 0;
    assert_refused(YOKE_RULE_EMPTY_GRID, 0, 1, yoke_prepared_create(core.add, &config, &prepared));
    assert_null(prepared);
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

TEST(a_newer_config_is_taken_only_while_its_new_fields_are_zero)
{
    struct {
        yoke_launch_config known;
        uint64_t unknown;
    } newer = {over_words(1, NULL), 0};
    assert_ok(yoke_launch_sized(core.nothing, &newer.known, sizeof newer, YOKE_NO_ARGS));
    newer.unknown = 1;
    assert_int_not_equal(yoke_launch_sized(core.nothing, &newer.known, sizeof newer, YOKE_NO_ARGS),
                         YOKE_OK);
}

CORE_GROUP(launches, CORE_TEST(arguments_of_every_width_arrive_unchanged),
           CORE_TEST(a_kernel_may_take_no_arguments),
           CORE_TEST(the_macro_evaluates_each_argument_once),
           CORE_TEST(a_caller_without_macros_may_leave_kinds_unknown_and_values_unaligned),
           CORE_TEST(a_wrong_count_size_or_kind_of_argument_is_refused_and_nothing_runs),
           CORE_TEST(null_interior_pinned_and_one_past_the_end_pointers_pass),
           CORE_TEST(ordinary_host_memory_is_refused_unless_marked_unchecked),
           CORE_TEST(a_pointer_to_another_device_is_refused_however_it_is_passed),
           CORE_TEST(a_zero_axis_is_refused_unless_an_empty_grid_is_allowed),
           CORE_TEST(an_axis_past_its_limit_is_refused_without_narrowing),
           CORE_TEST(too_many_threads_in_a_block_or_along_an_axis_are_refused),
           CORE_TEST(all_shared_memory_can_be_used_and_one_byte_more_is_refused),
           CORE_TEST(hints_never_change_a_result),
           CORE_TEST(an_attribute_works_or_is_refused_by_name),
           CORE_TEST(a_grid_in_device_memory_is_read_in_stream_order),
           CORE_TEST(a_prepared_launch_still_checks_its_arguments_and_stream),
           CORE_TEST(a_newer_config_is_taken_only_while_its_new_fields_are_zero))
