#include "support/threads.h"
#include "conformance/core/fixture.h"
#include "support/stress.h"

typedef struct made_elsewhere {
    yoke_stream *stream;
    yoke_event *event;
    yoke_prepared *prepared;
    unsigned *words, *spare;
    int call;
    bool past_the_last;
} made_elsewhere;

static void do_nothing(__attribute__((unused)) void *context) {}

static yoke_status make_call(made_elsewhere *it)
{
    static void *pointer;
    unsigned host[WORDS];
    size_t bytes;
    int device;
    bool done;
    int call = it->call;
#define CALL(...)                                                                                  \
    if (call-- == 0)                                                                               \
    return __VA_ARGS__
    CALL(add_to(it->words, 1, it->stream));
    CALL(yoke_prepared_launch(it->prepared, it->stream, YOKE_ARGS(it->words, 1, WORDS)));
    CALL(yoke_launch(core.nothing,
                     &(yoke_launch_config){YOKE_DIM(1), YOKE_DIM(BLOCK), .stream = NULL}, NULL, 0));
    CALL(yoke_copy(host, it->words, sizeof host, it->stream));
    CALL(yoke_copy_2d(it->spare, 8, it->words, 8, 4, 4, it->stream));
    if (suite_offers(FILLS))
        CALL(yoke_fill(it->spare, "", 1, WORD_BYTES, it->stream));
    CALL(yoke_free_on(it->spare, it->stream));
    CALL(yoke_memory_trim(last_device()));
    CALL(yoke_alloc(3 * MIB, it->stream, &pointer));
    CALL(yoke_pointer_device(pointer, &device));
    CALL(yoke_free(pointer));
    CALL(yoke_alloc_pinned(3 * MIB, &pointer));
    CALL(yoke_free(pointer));
    CALL(yoke_memory_trim(YOKE_PINNED_MEMORY));
    CALL(yoke_memory_available(YOKE_CURRENT_DEVICE, &bytes, &bytes));
    CALL(yoke_event_record(it->event, it->stream));
    CALL(yoke_event_query(it->event, &done));
    CALL(yoke_stream_wait(NULL, it->event));
    CALL(yoke_event_synchronize(it->event));
    if (suite_offers(TIMING_EVENTS))
        CALL(yoke_event_elapsed(it->event, it->event, &(double){0}));
    if (suite_offers(HOST_CALLBACKS))
        CALL(yoke_stream_call(it->stream, do_nothing, NULL));
    CALL(yoke_stream_query(it->stream, &done));
    CALL(yoke_stream_native(NULL, &pointer));
    CALL(yoke_batch_flush(NULL));
    CALL(yoke_stream_synchronize(it->stream));
    CALL(yoke_device_synchronize(YOKE_CURRENT_DEVICE));
    CALL(yoke_stream_create(YOKE_CURRENT_DEVICE, 0, (yoke_stream **)&pointer));
    CALL((yoke_stream_destroy(pointer), YOKE_OK));
#undef CALL
    it->past_the_last = true;
    return YOKE_OK;
}

static void call_first(__attribute__((unused)) int index, void *it)
{
    int device;
    require_ok(make_call(it));
    require_ok(yoke_device_get(&device));
    require(device == 0);
}

TEST(any_call_can_be_the_first_of_a_thread)
{
    made_elsewhere it = {.stream = new_stream(last_device()),
                         .event = new_event(suite_offers(TIMING_EVENTS) ? YOKE_EVENT_TIMING : 0)};
    yoke_launch_config config = over_words(WORDS, it.stream);
    it.words = new_words(0, it.stream);
    it.spare = new_words(0, it.stream);
    assert_ok(yoke_prepared_create(core.add, &config, &it.prepared));
    for (; !it.past_the_last; it.call++)
        run_threads(1, call_first, &it);
    assert_words(it.words, 2, it.stream);
    assert_ok(yoke_free(it.words));
    yoke_prepared_destroy(it.prepared);
    yoke_event_destroy(it.event);
    yoke_stream_destroy(it.stream);
}

static void look_and_change(__attribute__((unused)) int index, void *default_stream)
{
    yoke_stream *stream;
    int device;
    require(yoke_last_error()->status == YOKE_OK && yoke_last_error()->message);
    require_ok(yoke_device_get(&device));
    require_ok(yoke_stream_get(YOKE_CURRENT_DEVICE, &stream));
    require(device == 0 && stream == default_stream);
    require_ok(yoke_device_set(0));
    require(yoke_free(&device) == YOKE_ERROR_INVALID_ARGUMENT);
}

TEST(the_device_the_stream_and_the_last_error_belong_to_a_thread)
{
    yoke_stream *default_stream = current_stream(0), *own = new_stream(last_device());
    yoke_guard guard;
    assert_ok(yoke_guard_stream(&guard, own));
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "", yoke_device_set(-7));
    run_threads(1, look_and_change, default_stream);
    assert_int_equal(yoke_last_error()->status, YOKE_ERROR_INVALID_DEVICE);
    assert_int_equal(current_device(), last_device());
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), own);
    yoke_guard_leave(&guard);
    yoke_stream_destroy(own);
}

/* Each thread's first launch races to load the module and to raise its shared memory. */
static void mirror_own_words(int index, void *mirror)
{
    yoke_device_properties device;
    yoke_launch_config config = over_words(BLOCK, NULL);
    unsigned *words;
    require_ok(yoke_device_describe(0, &device));
    require_ok(yoke_stream_create(0, 0, &config.stream));
    require_ok(yoke_alloc_pinned(WORD_BYTES, (void **)&words));
    for (unsigned i = 0; i < BLOCK; i++)
        words[i] = index * BLOCK + i;
    config.shared_bytes = device.max_shared_bytes / 17 * (index + 1);
    unsigned room = (unsigned)(config.shared_bytes / sizeof *words);
    for (int i = 0; i < 21; i++)
        require_ok(yoke_launch(mirror, &config, YOKE_ARGS(words, room)));
    require_ok(yoke_stream_synchronize(config.stream));
    for (unsigned i = 0; i < BLOCK; i++)
        require(words[BLOCK - 1 - i] == index * BLOCK + i);
    require_ok(yoke_free(words));
    yoke_stream_destroy(config.stream);
}

TEST(threads_that_share_a_kernel_each_get_their_own_arguments_and_shared_memory)
{
    yoke_kernel *add, *mirror;
    yoke_module *module = new_add_module(&add);
    assert_ok(yoke_module_kernel(module, "mirror", &mirror));
    run_threads(16, mirror_own_words, mirror);
    yoke_module_destroy(module);
}

static void copy_there_and_back(int index, __attribute__((unused)) void *context)
{
    size_t bytes = 9 * MIB + index;
    unsigned char *host = malloc(2 * bytes), *block;
    yoke_stream *stream;
    if (!host)
        abort();
    for (size_t page = 0; page < bytes; page += KIB)
        memset(host + page, (int)(page / KIB % 251 + index), KIB);
    require_ok(yoke_stream_create(0, 0, &stream));
    require_ok(yoke_alloc(bytes, stream, (void **)&block));
    require_ok(yoke_copy(block, host, bytes, stream));
    require_ok(yoke_copy(host + bytes, block, bytes, stream));
    require(memcmp(host, host + bytes, bytes) == 0);
    require_ok(yoke_free(block));
    yoke_stream_destroy(stream);
    free(host);
}

TEST(large_copies_from_several_threads_do_not_mix)
{
    run_threads(4, copy_there_and_back, NULL);
}

TEST(sixteen_threads_share_streams_on_all_devices)
{
    needs(FILLS);
    stress_shared_streams(core.add, 12);
}

CORE_GROUP(threads, CORE_TEST(any_call_can_be_the_first_of_a_thread),
           CORE_TEST(the_device_the_stream_and_the_last_error_belong_to_a_thread),
           CORE_TEST(threads_that_share_a_kernel_each_get_their_own_arguments_and_shared_memory),
           CORE_TEST(large_copies_from_several_threads_do_not_mix),
           CORE_TEST(sixteen_threads_share_streams_on_all_devices))
