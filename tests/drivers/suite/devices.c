/* Several devices, their limits and their faults, on each vendor's face. */
#include <stdatomic.h>

#include "drivers/suite/fixture.h"

/* Level Zero has one context for all devices, so there it is streams and memory that count. */
static void assert_untouched(int device)
{
    assert_int_equal(sim_count_kernels(gpu(), device), 0);
    assert_int_equal(memory_of(device).peak_reserved_bytes, 0);
    if (vendor() != SIM_INTEL)
        assert_int_equal(sim_count_contexts(gpu(), device), 0);
}

TEST(counting_describing_and_compiling_create_no_context)
{
    assert_int_equal(device_count(), 2);
    assert_int_equal(current_device(), 0);
    assert_non_null(strstr(properties_of(1).name, "simulated"));
    assert_ok(yoke_module_compile(kernel_source(), NULL, &kernels.module));
    assert_int_equal(sim_count_live(gpu(), SIM_CONTEXT), 0);
}

static void work_under_a_guard(int index, void *context)
{
    (void)index, (void)context;
    YOKE_SCOPED_GUARD(guard);
    void *words, *pinned;
    require_ok(yoke_guard_device(&guard, 1));
    require_ok(yoke_module_compile(kernel_source(), NULL, &kernels.module));
    require_ok(kernels_find(&kernels));
    require_ok(yoke_alloc(WORDS_BYTES, NULL, &words));
    require_ok(yoke_alloc_pinned(WORDS_BYTES, &pinned));
    require_ok(launch_on(NULL, kernels.add, words, 1));
    require_ok(yoke_copy(pinned, words, WORDS_BYTES, NULL));
    require_ok(yoke_free(words));
    require_ok(yoke_free(pinned));
}

TEST(work_on_one_device_leaves_no_context_on_another)
{
    run_threads(1, work_under_a_guard, NULL);
    yoke_module_destroy(kernels.module);
    assert_ok(yoke_device_synchronize(1));
    assert_ok(yoke_memory_trim(1));
    assert_ok(yoke_memory_trim(YOKE_PINNED_MEMORY));
    assert_int_equal(sim_count_kernels(gpu(), 1), 1);
    assert_untouched(0);
}

TEST(another_devices_memory_is_refused_until_a_guard_or_a_stream_moves_the_launch_there)
{
    kernels_compile();
    yoke_stream *far = new_stream(1);
    unsigned *words = new_words(0, far);
    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0, launch_on(NULL, kernels.add, words, 1000));
    assert_int_equal(yoke_last_error()->argument, 0);
    assert_non_null(strstr(yoke_last_error()->message, "device 0"));
    assert_non_null(strstr(yoke_last_error()->message, "device 1"));

    assert_ok(launch_on(far, kernels.add, words, 1));
    yoke_guard guard;
    assert_ok(yoke_guard_device(&guard, 1));
    order_streams(far, NULL);
    assert_ok(launch_on(NULL, kernels.scale, words, 10));
    yoke_guard_leave(&guard);
    assert_words(words, 10, current_stream(1));
    assert_int_equal(sim_count_kernels(gpu(), 1), 2);
}

TEST(with_peer_access_a_kernel_reaches_another_devices_memory)
{
    kernels_compile();
    unsigned *words = new_words(1, current_stream(1));
    assert_ok(yoke_peer_enable(0, 1));
    order_streams(current_stream(1), NULL);
    assert_ok(launch_on(NULL, kernels.add, words, 2));
    assert_words(words, 3, NULL);
    assert_int_equal(sim_count_kernels(gpu(), 0), 1);
}

TEST(devices_that_cannot_be_peers_say_so_and_still_copy)
{
    simulate("peers=0");
    bool possible;
    assert_ok(yoke_peer_possible(0, 1, &possible));
    assert_false(possible);
    assert_fails(YOKE_ERROR_UNSUPPORTED, "", yoke_peer_enable(0, 1));
    yoke_stream *far = new_stream(1);
    unsigned *from = new_words(7, far), *to = new_words(0, NULL);
    order_streams(far, NULL);
    assert_ok(yoke_copy(to, from, WORDS_BYTES, NULL));
    assert_words(to, 7, NULL);
}

static int priority_given_for(int asked)
{
    yoke_stream *stream;
    assert_ok(yoke_stream_create(0, asked, &stream));
    yoke_stream_destroy(stream);
    return sim_take_hint(gpu(), SIM_STREAM_PRIORITY);
}

/* Level Zero calls low 1 and high 2. */
TEST(a_streams_priority_reaches_the_driver_within_its_range)
{
    assert_int_equal(priority_given_for(0), 0);
    assert_int_equal(priority_given_for(-1), vendor() == SIM_INTEL ? 2 : -1);
    assert_int_equal(priority_given_for(-1000), BY_VENDOR(-5, -1, 2));
    assert_int_equal(priority_given_for(1000), vendor() == SIM_NVIDIA ? 0 : 1);
}

typedef struct errand {
    yoke_stream *stream;
    yoke_event *event;
    unsigned *words, found[WORDS];
} errand;

static void make_one_call(int call, void *context)
{
    errand *shared = context;
    void *block;
    bool done;
    int device;
    switch (call) {
    case 0:
        require_ok(yoke_stream_create(1, 0, &shared->stream));
        break;
    case 1:
        require_ok(yoke_alloc(WORDS_BYTES, shared->stream, &block));
        shared->words = block;
        break;
    case 2:
        require_ok(yoke_fill(shared->words, &(unsigned){3}, sizeof(unsigned), WORDS_BYTES,
                             shared->stream));
        break;
    case 3:
        require_ok(launch_on(shared->stream, kernels.scale, shared->words, 5));
        break;
    case 4:
        require_ok(yoke_event_record(shared->event, shared->stream));
        break;
    case 5:
        require_ok(yoke_event_query(shared->event, &done));
        break;
    case 6:
        require_ok(yoke_event_synchronize(shared->event));
        break;
    case 7:
        require_ok(yoke_copy(shared->found, shared->words, WORDS_BYTES, shared->stream));
        break;
    case 8:
        require_ok(yoke_free(shared->words));
        break;
    default:
        require_ok(yoke_memory_trim(1));
    }
    require_ok(yoke_device_get(&device));
    require(device == 0);
}

TEST(each_call_works_as_a_new_threads_first)
{
    kernels_compile();
    errand shared = {.event = new_event(0)};
    for (int call = 0; call < 10; call++) {
        test_thread thread;
        thread_start(&thread, make_one_call, call, &shared);
        assert_true(thread_join(&thread));
    }
    assert_int_equal(shared.found[WORDS - 1], 15);
    assert_int_equal(memory_of(1).reserved_bytes, 0);
    yoke_event_destroy(shared.event);
}

static atomic_int images_made;

static void count_images(unsigned topic, const char *line)
{
    (void)topic;
    images_made += strncmp(line, "compiling ", 10) == 0 || strstr(line, "in the kernel cache");
}

static void launch_on_both_devices(void)
{
    yoke_log_to(count_images, YOKE_LOG_COMPILE);
    kernels_compile();
    for (int device = 0; device < 2; device++) {
        unsigned *words = new_words(1, current_stream(device));
        assert_ok(launch_on(current_stream(device), kernels.add, words, 2));
        assert_words(words, 3, current_stream(device));
    }
}

TEST(two_like_devices_cost_one_compile)
{
    launch_on_both_devices();
    assert_int_equal(images_made, 1);
}

TEST(unlike_devices_each_get_their_own_image_and_sub_group_width)
{
    simulate(BY_VENDOR("h100 a100", "mi250 rx7900", "pvc arc"));
    launch_on_both_devices();
    assert_int_equal(images_made, 2);
    const uint64_t narrowest[] = {BY_VENDOR(32, 64, 16), BY_VENDOR(32, 32, 8)};
    for (int device = 0; device < 2; device++) {
        yoke_kernel_properties kernel;
        assert_ok(yoke_kernel_describe(kernels.add, device, &kernel));
        assert_int_equal(properties_of(device).min_sub_group, narrowest[device]);
        assert_in_range(kernel.sub_group, narrowest[device], properties_of(device).max_sub_group);
    }
}

enum { THREADS = 16 };

static yoke_status relay_through(size_t shared_bytes, unsigned *word, unsigned value)
{
    yoke_launch_config config = {YOKE_DIM(1), YOKE_DIM(2), .shared_bytes = shared_bytes};
    unsigned place = (unsigned)(shared_bytes / sizeof value - 1);
    return yoke_launch(kernels.relay, &config, YOKE_ARGS(word, place, value));
}

static size_t most_shared_bytes(void)
{
    return BY_VENDOR(227, 64, 128) * KIB;
}

static void relay_through_own_size(int index, void *words)
{
    for (int turn = 0; turn < THREADS; turn++) {
        size_t bytes = most_shared_bytes() - (size_t)((index + THREADS - turn) % THREADS) * KIB;
        require_ok(relay_through(bytes, (unsigned *)words + index, (unsigned)index));
    }
}

TEST(racing_threads_get_all_the_shared_memory_and_one_byte_more_is_refused)
{
    kernels_compile();
    unsigned *words = new_words(~0U, NULL), found[THREADS];
    run_threads(THREADS, relay_through_own_size, words);
    assert_ok(yoke_copy(found, words, sizeof found, NULL));
    for (unsigned i = 0; i < THREADS; i++)
        assert_int_equal(found[i], i);
    assert_refused(YOKE_RULE_SHARED_MEMORY, most_shared_bytes() + 1, most_shared_bytes(),
                   relay_through(most_shared_bytes() + 1, words, 0));
}

static yoke_status launch_shape(yoke_dim grid, uint64_t block)
{
    yoke_launch_config config = {.grid = grid, .block = YOKE_DIM(block)};
    return yoke_launch(kernels.add, &config, YOKE_ARGS(NULL, 0U, 0U));
}

TEST(a_grid_past_the_vendors_limit_is_refused_before_it_is_narrowed)
{
    kernels_compile();
    const uint64_t most_y = BY_VENDOR(65535, 65536, UINT32_MAX), wraps_to_1 = (1ULL << 32) + 1;
    assert_ok(launch_shape((yoke_dim)YOKE_DIM(1, 65535), 1));
    assert_refused(YOKE_RULE_GRID_Y, most_y + 1, most_y,
                   launch_shape((yoke_dim)YOKE_DIM(1, most_y + 1), 1));
    assert_refused(YOKE_RULE_GRID_Y, wraps_to_1, most_y,
                   launch_shape((yoke_dim)YOKE_DIM(1, wraps_to_1), 1));
    if (vendor() == SIM_AMD)
        assert_refused(YOKE_RULE_AXIS_THREADS, 1ULL << 32, UINT32_MAX,
                       launch_shape((yoke_dim)YOKE_DIM(1 << 22), 1024));
    assert_ok(yoke_device_synchronize(0));
    assert_int_equal(sim_count_kernels(gpu(), 0), 1);
}

enum { LAUNCHES_EACH = 200 };

static void add_own_amount(int index, void *context)
{
    unsigned **words = context;
    for (int i = 0; i < LAUNCHES_EACH; i++) {
        require_ok(launch_on(NULL, kernels.add, words[index], (unsigned)index + 1));
        sched_yield();
    }
}

TEST(threads_that_share_a_kernel_each_launch_their_own_arguments)
{
    kernels_compile();
    unsigned *words[THREADS];
    for (int i = 0; i < THREADS; i++)
        words[i] = new_words(0, NULL);
    run_threads(THREADS, add_own_amount, words);
    for (unsigned i = 0; i < THREADS; i++)
        assert_words(words[i], (i + 1) * LAUNCHES_EACH, NULL);
}

/* The queues here are 4096 commands deep, so no more records than that are ever pending. */
TEST(a_million_records_and_waits_keep_the_events_bounded)
{
    yoke_stream *streams[] = {new_stream(0), new_stream(1)};
    yoke_event *event = new_event(0);
    uint64_t most_events = 0;
    for (int cycle = 0; cycle < 1000000; cycle++) {
        assert_ok(yoke_event_record(event, streams[0]));
        assert_ok(yoke_stream_wait(streams[1], event));
        if (cycle % 1000 == 0) {
            uint64_t events = sim_count_live(gpu(), SIM_EVENT);
            most_events = events > most_events ? events : most_events;
        }
    }
    assert_in_range(most_events, 1, BY_VENDOR(4, 4, 3 * 4096));
    yoke_event_destroy(event);
}

TEST(after_a_kernel_crashes_each_call_gives_the_first_cause_and_clean_up_completes)
{
    kernels_compile();
    yoke_stream *stream = new_stream(1);
    unsigned *words = new_words(0, stream), *healthy = new_words(1, NULL), found;
    yoke_graph *graph;
    assert_ok(yoke_graph_begin(stream));
    assert_ok(launch_on(stream, kernels.add, words, 1));
    assert_ok(yoke_graph_end(stream, &graph));
    sim_crash_next_kernel(gpu(), 1);
    assert_ok(yoke_graph_launch(graph, stream));
    yoke_event *event = recorded_event(stream);

    char cause[512];
    assert_fails(YOKE_ERROR_DEVICE_FAULT, "device 1", yoke_stream_synchronize(stream));
    snprintf(cause, sizeof cause, "%s", yoke_last_error()->message);
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_event_synchronize(event));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, launch_on(stream, kernels.add, words, 1));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_copy(&found, words, sizeof found, stream));
    assert_fails(YOKE_ERROR_DEVICE_FAULT, cause, yoke_device_synchronize(1));

    assert_ok(yoke_free(words));
    yoke_graph_destroy(graph);
    yoke_event_destroy(event);
    yoke_stream_destroy(stream);
    yoke_status elsewhere = launch_on(NULL, kernels.add, healthy, 1);
    yoke_module_destroy(kernels.module);
    if (vendor() == SIM_AMD) { /* HIP gives up on all devices at once */
        assert_int_equal(elsewhere, YOKE_ERROR_DEVICE_FAULT);
        assert_ok(yoke_free(healthy));
        return;
    }
    assert_int_equal(elsewhere, YOKE_OK);
    assert_words(healthy, 2, NULL);
    assert_ok(yoke_free(healthy));
    assert_ok(yoke_device_synchronize(0));
    assert_ok(yoke_memory_trim(0));
    assert_int_equal(memory_of(0).reserved_bytes, 0);
    assert_int_equal(current_device(), 0);
}

TEST(memory_that_is_cached_or_still_in_use_is_given_up_before_the_device_is_called_full)
{
    simulate("memory=64");
    yoke_stream *first = new_stream(0), *second = new_stream(0);
    void *block = new_block(48 * MIB, first), *refused;
    assert_ok(yoke_fill(block, &(char){1}, 1, KIB, first));
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "live", yoke_alloc(48 * MIB, second, &refused));
    assert_ok(yoke_free(block));
    assert_non_null(new_block(56 * MIB, second));
}

SUITE_GROUP(
    devices, NULL, NULL, cmocka_unit_test(counting_describing_and_compiling_create_no_context),
    cmocka_unit_test(work_on_one_device_leaves_no_context_on_another),
    cmocka_unit_test(
        another_devices_memory_is_refused_until_a_guard_or_a_stream_moves_the_launch_there),
    cmocka_unit_test(with_peer_access_a_kernel_reaches_another_devices_memory),
    cmocka_unit_test(devices_that_cannot_be_peers_say_so_and_still_copy),
    cmocka_unit_test(a_streams_priority_reaches_the_driver_within_its_range),
    cmocka_unit_test(each_call_works_as_a_new_threads_first),
    cmocka_unit_test(two_like_devices_cost_one_compile),
    cmocka_unit_test(unlike_devices_each_get_their_own_image_and_sub_group_width),
    cmocka_unit_test(racing_threads_get_all_the_shared_memory_and_one_byte_more_is_refused),
    cmocka_unit_test(a_grid_past_the_vendors_limit_is_refused_before_it_is_narrowed),
    cmocka_unit_test(threads_that_share_a_kernel_each_launch_their_own_arguments),
    cmocka_unit_test(a_million_records_and_waits_keep_the_events_bounded),
    cmocka_unit_test(after_a_kernel_crashes_each_call_gives_the_first_cause_and_clean_up_completes),
    cmocka_unit_test(
        memory_that_is_cached_or_still_in_use_is_given_up_before_the_device_is_called_full))
