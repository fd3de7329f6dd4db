#include "conformance/core/bad_input.h"

#include <limits.h>

#include <yoke/backend.h>

static yoke_stream *guarded;
static yoke_guard guard;

int bad_input_enter(void **state)
{
    core_set_up(state);
    guarded = new_stream(last_device());
    assert_ok(yoke_guard_stream(&guard, guarded));
    return 0;
}

int bad_input_leave(void **state)
{
    yoke_guard_leave(&guard);
    yoke_stream_destroy(guarded);
    return core_tear_down(state);
}

void set_another_error(void)
{
    assert_int_equal(yoke_launch(core.add, &(yoke_launch_config){0}, YOKE_NO_ARGS),
                     YOKE_ERROR_LAUNCH_REFUSED);
}

void check_unharmed(void)
{
    assert_true(yoke_last_error()->message[0]);
    assert_int_equal(current_device(), last_device());
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), guarded);
}

TEST(a_null_output_is_refused)
{
    yoke_event *event = new_event(0);
    yoke_launch_config config = over_words(1, NULL);
    void *block = new_block(1, NULL);
    assert_ok(yoke_event_record(event, NULL));
    INVALID(yoke_accelerator(NULL));
    INVALID(yoke_backend_is_accelerator("cuda", NULL));
    INVALID(yoke_backend_count(NULL));
    INVALID(yoke_backend_describe(0, NULL));
    INVALID(yoke_device_count(NULL));
    INVALID(yoke_device_describe(0, NULL));
    INVALID(yoke_device_in_range(0, YOKE_VENDOR_AMD, 0, 0, NULL));
    INVALID(yoke_device_get(NULL));
    INVALID(yoke_device_from_native(NULL, NULL));
    INVALID(yoke_pointer_device(block, NULL));
    INVALID(yoke_guard_device(NULL, 0));
    INVALID(yoke_guard_stream(NULL, NULL));
    INVALID(yoke_stream_create(0, 0, NULL));
    INVALID(yoke_stream_wrap(0, NULL, NULL));
    INVALID(yoke_stream_native(NULL, NULL));
    INVALID(yoke_stream_device(NULL, NULL));
    INVALID(yoke_stream_get(0, NULL));
    INVALID(yoke_stream_query(NULL, NULL));
    INVALID(yoke_event_create(0, NULL));
    INVALID(yoke_event_query(event, NULL));
    INVALID(yoke_event_elapsed(event, event, NULL));
    INVALID(yoke_event_native(event, NULL));
    INVALID(yoke_event_wrap(0, block, NULL));
    INVALID(yoke_alloc(1, NULL, NULL));
    INVALID(yoke_alloc_pinned(1, NULL));
    INVALID(yoke_peer_possible(0, 0, NULL));
    INVALID(yoke_memory_describe(0, NULL));
    INVALID(yoke_prepared_create(core.add, &config, NULL));
    INVALID(yoke_module_compile("", NULL, NULL));
    INVALID(yoke_module_load("image", 5, NULL));
    INVALID(yoke_module_kernel(core.module, "add", NULL));
    INVALID(yoke_module_variable(core.module, "name", 0, NULL, NULL));
    INVALID(yoke_kernel_wrap(0, block, NULL, &(yoke_kernel *){NULL}));
    INVALID(yoke_kernel_wrap(0, block, &(yoke_module *){NULL}, NULL));
    INVALID(yoke_kernel_wrap_symbol(block, NULL, NULL, &(yoke_kernel *){NULL}));
    INVALID(yoke_kernel_wrap_symbol(block, NULL, &(yoke_module *){NULL}, NULL));
    INVALID(yoke_rank_device(NULL));
    INVALID(yoke_kernel_describe(core.add, 0, NULL));
    INVALID(yoke_kernel_parameter(core.add, 0, 0, NULL));
    assert_ok(yoke_free(block));
    yoke_event_destroy(event);
}

TEST(a_null_input_is_refused)
{
    yoke_launch_config config = over_words(1, NULL);
    yoke_prepared *prepared;
    yoke_module *module;
    yoke_kernel *kernel;
    yoke_event *event;
    void *block = new_block(8, NULL), *pointer;
    bool answer;
    INVALID(yoke_accelerator_prefer(NULL));
    INVALID(yoke_backend_use_context(NULL, NULL, NULL));
    INVALID(yoke_backend_is_accelerator(NULL, &answer));
    INVALID(yoke_backend_register(NULL));
    INVALID(yoke_pointer_device(NULL, &(int){0}));
    INVALID(yoke_stream_wait(NULL, NULL));
    INVALID(yoke_stream_call(NULL, NULL, NULL));
    INVALID(yoke_event_record(NULL, NULL));
    INVALID(yoke_event_query(NULL, &answer));
    INVALID(yoke_event_synchronize(NULL));
    INVALID(yoke_event_elapsed(NULL, NULL, &(double){0}));
    INVALID(yoke_event_native(NULL, &pointer));
    INVALID(yoke_event_wrap(0, NULL, &event));
    INVALID(yoke_host_register(NULL, 1));
    INVALID(yoke_memory_use_source(&(yoke_memory_source){0}));
    INVALID(yoke_copy(NULL, block, 1, NULL));
    INVALID(yoke_copy(block, NULL, 1, NULL));
    INVALID(yoke_copy_2d(NULL, 1, block, 1, 1, 2, NULL));
    INVALID(yoke_copy_2d(block, 1, NULL, 1, 1, 2, NULL));
    INVALID(yoke_fill(NULL, "", 1, 1, NULL));
    INVALID(yoke_fill(block, NULL, 1, 1, NULL));
    INVALID(yoke_launch(NULL, &config, YOKE_NO_ARGS));
    INVALID(yoke_launch(core.nothing, NULL, YOKE_NO_ARGS));
    INVALID(yoke_launch(core.add, &config, NULL, 3));
    INVALID(yoke_prepared_create(NULL, &config, &prepared));
    INVALID(yoke_prepared_create(core.add, NULL, &prepared));
    INVALID(yoke_prepared_launch(NULL, NULL, YOKE_NO_ARGS));
    INVALID(yoke_module_compile(NULL, NULL, &module));
    INVALID(yoke_module_load(NULL, 8, &module));
    INVALID(yoke_module_preload(NULL, 0));
    INVALID(yoke_module_kernel(NULL, "add", &kernel));
    INVALID(yoke_module_kernel(core.module, NULL, &kernel));
    INVALID(yoke_module_variable(NULL, "name", 0, &pointer, &(size_t){0}));
    INVALID(yoke_module_variable(core.module, NULL, 0, &pointer, NULL));
    INVALID(yoke_kernel_wrap(0, NULL, &module, &kernel));
    INVALID(yoke_kernel_wrap_symbol(NULL, NULL, &module, &kernel));
    INVALID(yoke_kernel_describe(NULL, 0, &(yoke_kernel_properties){0}));
    INVALID(yoke_kernel_parameter(NULL, 0, 0, &(yoke_parameter){0}));
    INVALID(yoke_range_push(NULL));
    assert_ok(yoke_free(block));
}

TEST(bad_input_to_a_graph_is_refused)
{
    yoke_launch_config config = over_words(1, NULL);
    yoke_graph *graph = (void *)&config;
    size_t count = 1;
    INVALID(yoke_graph_end(NULL, &graph));
    assert_null(graph);
    assert_ok(yoke_graph_begin(NULL));
    INVALID(yoke_graph_begin(NULL));
    assert_ok(yoke_launch(core.nothing, &config, YOKE_NO_ARGS));
    assert_ok(yoke_graph_end(NULL, &graph));

    INVALID(yoke_graph_launch(NULL, NULL));
    INVALID(yoke_graph_launch_count(graph, NULL));
    INVALID(yoke_graph_launch_count(NULL, &count));
    assert_int_equal(count, 0);
    INVALID(yoke_graph_update(NULL, 0, core.nothing, &config, YOKE_NO_ARGS));
    INVALID(yoke_graph_update(graph, 0, NULL, &config, YOKE_NO_ARGS));
    INVALID(yoke_graph_update(graph, 0, core.nothing, NULL, YOKE_NO_ARGS));
    INVALID(yoke_graph_update(graph, 0, core.add, &config, NULL, 3));
    INVALID(yoke_graph_update(graph, 1, core.nothing, &config, YOKE_NO_ARGS));
    INVALID(yoke_graph_update(graph, SIZE_MAX, core.nothing, &config, YOKE_NO_ARGS));
    INVALID(yoke_graph_update_sized(graph, 0, core.nothing, &config, SIZE_MAX, YOKE_NO_ARGS));
    assert_ok(yoke_graph_launch(graph, NULL));
    yoke_graph_destroy(graph);
}

TEST(destroying_null_is_harmless)
{
    set_another_error();
    yoke_stream_destroy(NULL);
    yoke_event_destroy(NULL);
    yoke_module_destroy(NULL);
    yoke_prepared_destroy(NULL);
    yoke_graph_destroy(NULL);
    yoke_image_set_destroy(NULL);
    yoke_guard_leave(NULL);
    yoke_follow_host(NULL);
    assert_ok(yoke_free_on(NULL, NULL));
    assert_int_equal(yoke_last_error()->status, YOKE_ERROR_LAUNCH_REFUSED);
    check_unharmed();
}

TEST(an_end_without_its_beginning_is_refused)
{
    int word;
    INVALID(yoke_range_pop());
    INVALID(yoke_batch_end(NULL));
    INVALID(yoke_free(&word));
    INVALID(yoke_free_on(&word, NULL));
    set_another_error();
    yoke_status status = yoke_host_unregister(&word);
    assert_fails(status == YOKE_ERROR_UNSUPPORTED ? status : YOKE_ERROR_INVALID_ARGUMENT, "",
                 status);
}

TEST(a_null_stream_is_the_current_one)
{
    assert_ok(yoke_stream_exchange(NULL, NULL));
    assert_ok(yoke_batch_begin(NULL));
    assert_ok(yoke_batch_flush(NULL));
    assert_ok(yoke_batch_end(guarded));
    assert_ok(yoke_stream_synchronize(NULL));
    check_unharmed();
}

static unsigned topics_logged;

static void note_topic(unsigned topic, __attribute__((unused)) const char *line)
{
    topics_logged |= topic;
}

TEST(reports_take_any_length_and_any_topics)
{
    static char long_text[1 << 20];
    const char *volatile no_format = NULL;
    yoke_failure failure;
    memset(long_text, 'x', sizeof long_text - 1);
    REJECTS(YOKE_ERROR_DRIVER, yoke_error_set(YOKE_ERROR_DRIVER, no_format, 0));
    REJECTS(YOKE_ERROR_DRIVER, yoke_error_set(YOKE_ERROR_DRIVER, "%s", long_text));
    assert_int_equal(yoke_failure_set(NULL, YOKE_ERROR_DRIVER, 0, "lost"), YOKE_ERROR_DRIVER);
    yoke_failure_set(&failure, YOKE_ERROR_DRIVER, 0, "%s", long_text);
    assert_int_equal(strlen(failure.message), sizeof failure.message - 1);
    assert_ok(yoke_range_push(long_text));
    assert_ok(yoke_range_pop());

    /* There is no asking for the topics in force, to put them back. */
    skip_unless(!getenv("YOKE_LOG"), "YOKE_LOG is set");
    yoke_launch_config config = over_words(1, NULL);
    yoke_log_to(note_topic, ~YOKE_LOG_ALL | YOKE_LOG_LAUNCH);
    yoke_status status = yoke_launch(core.nothing, &config, YOKE_NO_ARGS);
    yoke_log_to(NULL, 0);
    assert_ok(status);
    assert_int_equal(topics_logged, YOKE_LOG_LAUNCH);
}

static void check_wrong_device(int device)
{
    yoke_stream *stream;
    yoke_event *event;
    yoke_guard unused;
    void *pointer;
    size_t bytes;
    bool answer;
    NO_DEVICE(yoke_device_describe(device, &(yoke_device_properties){0}));
    NO_DEVICE(yoke_device_in_range(device, YOKE_VENDOR_AMD, 0, 0, &answer));
    NO_DEVICE(yoke_device_set(device));
    NO_DEVICE(yoke_device_exchange(device, &(int){0}));
    NO_DEVICE(yoke_device_synchronize(device));
    NO_DEVICE(yoke_device_native(device, &pointer, NULL));
    NO_DEVICE(yoke_guard_device(&unused, device));
    NO_DEVICE(yoke_stream_create(device, 0, &stream));
    NO_DEVICE(yoke_stream_wrap(device, NULL, &stream));
    NO_DEVICE(yoke_stream_get(device, &stream));
    NO_DEVICE(yoke_event_wrap(device, &bytes, &event));
    NO_DEVICE(yoke_peer_possible(device, 0, &answer));
    NO_DEVICE(yoke_peer_possible(0, device, &answer));
    NO_DEVICE(yoke_peer_enable(device, 0));
    NO_DEVICE(yoke_peer_enable(0, device));
    NO_DEVICE(yoke_memory_available(device, &bytes, &bytes));
    NO_DEVICE(yoke_module_preload(core.module, device));
    NO_DEVICE(yoke_module_variable(core.module, "name", device, &pointer, &bytes));
    NO_DEVICE(yoke_kernel_wrap(device, &bytes, &(yoke_module *){NULL}, &(yoke_kernel *){NULL}));
    NO_DEVICE(yoke_occupancy_blocks(core.add, device, 1, 0, &(uint64_t){0}));
    NO_DEVICE(yoke_occupancy_best_block(core.add, device, NULL, &(uint64_t){0}, &(uint64_t){0}));
    NO_DEVICE(yoke_kernel_describe(core.add, device, &(yoke_kernel_properties){0}));
    NO_DEVICE(yoke_kernel_parameter(core.add, device, 0, &(yoke_parameter){0}));
    if (device == YOKE_PINNED_MEMORY)
        return;
    NO_DEVICE(yoke_memory_describe(device, &(yoke_memory_stats){0}));
    NO_DEVICE(yoke_memory_reset_peaks(device));
    NO_DEVICE(yoke_memory_trim(device));
    NO_DEVICE(yoke_memory_cap(device, 1));
}

TEST(a_device_out_of_range_is_refused_everywhere)
{
    int wrong[] = {device_count(), YOKE_MAX_DEVICES, INT_MAX, YOKE_PINNED_MEMORY, -3, INT_MIN};
    for (size_t i = 0; i < COUNT(wrong); i++)
        check_wrong_device(wrong[i]);
}

TEST(other_numbers_out_of_range_are_refused)
{
    yoke_backend_report report;
    yoke_event *event;
    bool answer;
    INVALID(yoke_backend_describe(-1, &report));
    INVALID(yoke_backend_describe(INT_MAX, &report));
    INVALID(yoke_backend_is_accelerator("no such backend", &answer));
    INVALID(yoke_device_in_range(0, YOKE_VENDOR_AMD, 2, 1, &answer));
    INVALID(yoke_device_in_range(0, (yoke_vendor)99, 0, 0, &answer));
    INVALID(yoke_limit_threads(YOKE_MAX_THREADS + 1));
    INVALID(yoke_event_create(2, &event));
    INVALID(yoke_event_create(UINT_MAX, &event));
    if (yoke_host_register(&report, SIZE_MAX) != YOKE_ERROR_UNSUPPORTED)
        INVALID(yoke_host_register(&report, SIZE_MAX));
    INVALID(yoke_kernel_parameter(core.add, 0, 3, &(yoke_parameter){0}));
    INVALID(yoke_kernel_parameter(core.add, 0, SIZE_MAX, &(yoke_parameter){0}));
    assert_null(yoke_library_path(-1));
    assert_null(yoke_library_path(INT_MAX));
    assert_string_equal(yoke_status_name((yoke_status)-1), "unknown");
    assert_string_equal(yoke_rule_name((yoke_rule)INT_MAX), "unknown");
}

TEST(an_impossible_size_of_struct_is_refused)
{
    yoke_launch_config config = over_words(1, NULL);
    yoke_prepared *prepared;
    size_t sizes[] = {0, SIZE_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        INVALID(yoke_backend_describe_sized(0, &(yoke_backend_report){0}, sizes[i]));
        INVALID(yoke_device_describe_sized(0, &(yoke_device_properties){0}, sizes[i]));
        INVALID(yoke_memory_describe_sized(0, &(yoke_memory_stats){0}, sizes[i]));
        INVALID(yoke_memory_use_source_sized(&(yoke_memory_source){0}, sizes[i]));
        INVALID(yoke_kernel_describe_sized(core.add, 0, &(yoke_kernel_properties){0}, sizes[i]));
        INVALID(yoke_launch_sized(core.nothing, &config, sizes[i], YOKE_NO_ARGS));
        INVALID(yoke_prepared_create_sized(core.nothing, &config, sizes[i], &prepared));
    }
}

TEST(a_malformed_launch_is_refused)
{
    yoke_launch_config plain = over_words(1, NULL), configs[] = {plain, plain, plain};
    configs[0].flags = 1U << 31;
    configs[1].cluster_policy = (yoke_cluster_policy)-1;
    configs[2].sync_domain = (yoke_sync_domain)99;
    for (size_t i = 0; i < COUNT(configs); i++)
        INVALID(yoke_launch(core.nothing, &configs[i], YOKE_NO_ARGS));

    hidden_words words = {0};
    yoke_arg malformed[] = {{NULL, sizeof words, YOKE_KIND_STRUCT},
                            {&words, 0, YOKE_KIND_STRUCT},
                            {&words, sizeof words, UINT32_MAX},
                            {&words, sizeof words, YOKE_KIND_POINTER}};
    for (size_t i = 0; i < COUNT(malformed); i++)
        INVALID(yoke_launch(core.add_hidden, &plain, &malformed[i], 1));
    assert_refused(YOKE_RULE_ARGUMENT_SIZE, UINT32_MAX, sizeof words,
                   yoke_launch(core.add_hidden, &plain, &(yoke_arg){&words, UINT32_MAX, 0}, 1));
    assert_refused(YOKE_RULE_ARGUMENT_COUNT, SIZE_MAX, 1,
                   yoke_launch(core.add_hidden, &plain, malformed, SIZE_MAX));

    yoke_prepared *prepared;
    plain.device_grid = new_words(1, NULL);
    INVALID(yoke_prepared_create(core.nothing, &plain, &prepared));
    assert_ok(yoke_free((void *)plain.device_grid));
}

TEST(a_failed_call_clears_its_outputs)
{
    void *stale = &guard, *pointer = stale;
    yoke_stream *streams[] = {stale, stale, stale};
    yoke_event *events[] = {stale, stale};
    yoke_memory_stats stats = {.live_bytes = 1};
    yoke_device_properties device = {.memory_bytes = 1};
    size_t bytes[] = {1, 1};
    double elapsed = 1;
    bool answers[] = {true, true, true};
    NO_DEVICE(yoke_stream_create(-3, 0, &streams[0]));
    NO_DEVICE(yoke_stream_wrap(-3, NULL, &streams[1]));
    NO_DEVICE(yoke_stream_get(-3, &streams[2]));
    INVALID(yoke_event_create(2, &events[0]));
    NO_DEVICE(yoke_event_wrap(-3, stale, &events[1]));
    NO_DEVICE(yoke_device_native(-3, &pointer, NULL));
    NO_DEVICE(yoke_device_describe(-3, &device));
    NO_DEVICE(yoke_memory_describe(-3, &stats));
    NO_DEVICE(yoke_memory_available(-3, &bytes[0], &bytes[1]));
    INVALID(yoke_event_elapsed(NULL, NULL, &elapsed));
    INVALID(yoke_event_query(NULL, &answers[0]));
    NO_DEVICE(yoke_peer_possible(-3, 0, &answers[1]));
    NO_DEVICE(yoke_device_in_range(-3, YOKE_VENDOR_AMD, 0, 0, &answers[2]));
    assert_false(streams[0] || streams[1] || streams[2] || events[0] || events[1] || pointer);
    assert_false(device.memory_bytes || stats.live_bytes || bytes[0] || bytes[1] || elapsed != 0);
    assert_false(answers[0] || answers[1] || answers[2]);
}

CORE_GROUP(bad_input, GUARDED_TEST(a_null_output_is_refused), GUARDED_TEST(a_null_input_is_refused),
           GUARDED_TEST(bad_input_to_a_graph_is_refused), GUARDED_TEST(destroying_null_is_harmless),
           GUARDED_TEST(an_end_without_its_beginning_is_refused),
           GUARDED_TEST(a_null_stream_is_the_current_one),
           GUARDED_TEST(reports_take_any_length_and_any_topics),
           GUARDED_TEST(a_device_out_of_range_is_refused_everywhere),
           GUARDED_TEST(other_numbers_out_of_range_are_refused),
           GUARDED_TEST(an_impossible_size_of_struct_is_refused),
           GUARDED_TEST(a_malformed_launch_is_refused),
           GUARDED_TEST(a_failed_call_clears_its_outputs))
