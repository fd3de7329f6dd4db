/* Many threads, many events and a lost device, on two simulated GPUs. */
#include <pthread.h>
#include <sched.h>

#include "drivers/gpu/control.h"
#include "support/check.h"

enum { THREADS = 16, LAUNCHES = 500 };

static yoke_module *module;
static yoke_kernel *add;

static int set_up(void **state)
{
    (void)state;
    assert_ok(yoke_module_compile("YOKE_KERNEL void add(YOKE_GLOBAL unsigned *x, unsigned a) {\n"
                                  "    if (yoke_thread_id(0) == 0) *x += a * yoke_block_size(0);\n"
                                  "}",
                                  NULL, &module));
    return (int)yoke_module_kernel(module, "add", &add);
}

typedef struct launcher {
    pthread_t thread;
    unsigned number, *sum;
    yoke_status status;
} launcher;

static void *launch_many(void *context)
{
    launcher *self = context;
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(self->number)};
    self->status = yoke_stream_create(0, 0, &config.stream);
    for (int i = 0; i < LAUNCHES && !self->status; i++)
        self->status = yoke_launch(add, &config, YOKE_ARGS(self->sum, self->number));
    yoke_stream_destroy(config.stream);
    return NULL;
}

TEST(threads_that_share_a_kernel_each_launch_their_own_arguments_and_block)
{
    launcher launchers[THREADS];
    unsigned *sums;
    assert_ok(yoke_alloc_pinned(THREADS * sizeof *sums, (void **)&sums));
    for (unsigned i = 0; i < THREADS; i++) {
        sums[i] = 0;
        launchers[i] = (launcher){.number = i + 1, .sum = &sums[i]};
        assert_int_equal(pthread_create(&launchers[i].thread, NULL, launch_many, &launchers[i]), 0);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(launchers[i].thread, NULL);
    assert_ok(yoke_device_synchronize(0));
    for (unsigned i = 0; i < THREADS; i++) {
        assert_int_equal(launchers[i].status, YOKE_OK);
        assert_int_equal(sums[i], LAUNCHES * (i + 1) * (i + 1));
    }
    assert_ok(yoke_free(sums));
}

TEST(a_million_records_and_waits_keep_the_pools_bounded)
{
    yoke_stream *other;
    yoke_event *event;
    assert_ok(yoke_stream_create(1, 0, &other));
    assert_ok(yoke_event_create(YOKE_EVENT_TIMING, &event));
    for (int i = 0; i < 1000000; i++) {
        assert_ok(yoke_event_record(event, NULL));
        assert_ok(yoke_stream_wait(other, event));
    }
    assert_in_range(sim_count_live(sim_gpu_of(SIM_INTEL), SIM_EVENT), 1, 9000);
    yoke_event_destroy(event);
    yoke_stream_destroy(other);
}

static void double_it(void *number)
{
    *(unsigned *)number *= 2;
}

TEST(callbacks_take_their_turns_while_their_events_are_reused)
{
    const yoke_launch_config one = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    unsigned *number, wanted = 0;
    assert_ok(yoke_alloc_pinned(sizeof *number, (void **)&number));
    *number = 0;
    for (unsigned i = 0; i < 300; i++, wanted *= 2) {
        assert_ok(yoke_launch(add, &one, YOKE_ARGS(number, i)));
        assert_ok(yoke_stream_call(NULL, double_it, number));
        wanted += i;
        if (i % 16 == 0)
            assert_ok(yoke_stream_synchronize(NULL));
    }
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(*number, wanted);
    assert_ok(yoke_free(number));
}

/* Runs alone, where the driver fails every zeEventHostSignal. */
TEST(a_callback_that_cannot_release_its_stream_is_reported)
{
    unsigned number = 1;
    bool done = false;
    yoke_status status = yoke_stream_call(NULL, double_it, &number);
    while (!status && !done && !sched_yield())
        status = yoke_stream_query(NULL, &done);
    assert_fails(YOKE_ERROR_DRIVER, "host callback", status);
    assert_int_equal(number, 2);
}

/* Last, since device 1 does not come back. */
TEST(polling_finds_a_lost_device_and_the_other_goes_on)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1)};
    yoke_status status = YOKE_OK;
    bool done = false;
    void *memory;
    assert_ok(yoke_stream_create(1, 0, &config.stream));
    assert_ok(yoke_alloc(4, config.stream, &memory));
    sim_crash_next_kernel(sim_gpu_of(SIM_INTEL), 2); /* the NPU comes first */
    assert_ok(yoke_launch(add, &config, YOKE_ARGS(memory, 1U)));
    for (int i = 0; i < 10000 && !status && !done; i++)
        status = yoke_stream_query(config.stream, &done);
    assert_fails(YOKE_ERROR_DEVICE_FAULT, "DEVICE_LOST", status);
    yoke_stream_destroy(config.stream);

    config.stream = NULL;
    assert_ok(yoke_alloc(4, NULL, &memory));
    assert_ok(yoke_launch(add, &config, YOKE_ARGS(memory, 1U)));
    assert_ok(yoke_stream_synchronize(NULL));
}

/* Usage: [unsignalled | PATTERN of tests to leave out] */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_that_share_a_kernel_each_launch_their_own_arguments_and_block),
        cmocka_unit_test(callbacks_take_their_turns_while_their_events_are_reused),
        cmocka_unit_test(a_million_records_and_waits_keep_the_pools_bounded),
        cmocka_unit_test(polling_finds_a_lost_device_and_the_other_goes_on),
    };
    const struct CMUnitTest unsignalled[] = {
        cmocka_unit_test(a_callback_that_cannot_release_its_stream_is_reported)};
    if (argc > 1 && strcmp(argv[1], "unsignalled") == 0)
        return cmocka_run_group_tests(unsignalled, NULL, NULL);
    if (argc > 1)
        cmocka_set_skip_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up, NULL);
}
