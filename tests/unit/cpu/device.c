/* What the conformance suite cannot ask of every backend. Needs three devices. */
#include <semaphore.h>
#include <unistd.h>

#include "backends/cpu/cpu.h"
#include "support/shortcuts.h"

static yoke_failure failure;

static char *allocate(int device, size_t bytes)
{
    void *pointer = NULL;
    assert_int_equal(yk_cpu_memory.allocate(device, YOKE_SPACE_DEVICE, bytes, &pointer, &failure),
                     YOKE_OK);
    return pointer;
}

static int setup(void **state)
{
    (void)state;
    assert_int_equal(device_count(), 3);
    return 0;
}

TEST(memory_is_reachable_from_its_own_device_and_from_enabled_peers)
{
    char *memory = allocate(1, 4096), ordinary = 0;
    assert_int_equal(yk_cpu_memory.locate(memory + 4095).device, 1);
    assert_true(yk_cpu_memory.reachable(1, memory) && yk_cpu_memory.reachable(1, memory + 4096));
    assert_false(yk_cpu_memory.reachable(1, memory + 4097));
    assert_false(yk_cpu_memory.reachable(1, &ordinary));
    assert_false(yk_cpu_memory.reachable(2, memory));

    assert_ok(yoke_peer_enable(2, 1));
    assert_true(yk_cpu_memory.reachable(2, memory));
    assert_false(yk_cpu_memory.reachable(0, memory));
    yk_cpu_memory.release(1, YOKE_SPACE_DEVICE, memory);
    assert_false(yk_cpu_memory.reachable(1, memory));
}

TEST(each_device_runs_out_of_its_own_memory)
{
    size_t all = properties_of(0).memory_bytes;
    char *most = allocate(0, all - MIB), *elsewhere = allocate(1, 2 * MIB);
    void *more = NULL;
    assert_int_equal(yk_cpu_memory.allocate(0, YOKE_SPACE_DEVICE, MIB + 1, &more, &failure),
                     YOKE_ERROR_OUT_OF_MEMORY);
    yk_cpu_memory.release(0, YOKE_SPACE_DEVICE, most);
    yk_cpu_memory.release(1, YOKE_SPACE_DEVICE, elsewhere);

    size_t free_bytes, total_bytes;
    assert_ok(yoke_memory_available(0, &free_bytes, &total_bytes));
    assert_int_equal(free_bytes, all);
}

TEST(registered_ranges_may_touch_but_not_overlap)
{
    static char buffer[300];
    const yoke_memory_table *memory = &yk_cpu_memory;
    assert_int_equal(memory->host_register(0, buffer, 100, &failure), YOKE_OK);
    assert_int_equal(memory->host_register(0, buffer + 99, 9, &failure),
                     YOKE_ERROR_INVALID_ARGUMENT);
    assert_int_equal(memory->host_register(0, buffer + 100, 100, &failure), YOKE_OK);
    assert_true(memory->reachable(2, buffer + 150));
    assert_int_equal(memory->host_unregister(0, buffer + 1, &failure), YOKE_ERROR_INVALID_ARGUMENT);
    assert_int_equal(memory->host_unregister(0, buffer + 100, &failure), YOKE_OK);
    assert_false(memory->reachable(2, buffer + 150));
    assert_int_equal(memory->host_unregister(0, buffer, &failure), YOKE_OK);
}

static cl_command_queue new_queue(cl_context context, cl_command_queue_properties properties)
{
    cl_command_queue queue = yk_cl->clCreateCommandQueue(context, yk_pocl.device, properties, NULL);
    assert_non_null(queue);
    return queue;
}

TEST(a_wrapped_queue_is_busy_while_its_owners_work_waits)
{
    void *context;
    assert_ok(yoke_device_native(0, NULL, &context));
    cl_command_queue queue = new_queue(context, 0);
    yoke_stream *stream;
    assert_ok(yoke_stream_wrap(0, queue, &stream));
    for (int i = 0; i < 100; i++)
        assert_true(stream_is_done(stream));

    cl_event gate = yk_cl->clCreateUserEvent(context, NULL), passed;
    assert_int_equal(yk_cl->clEnqueueMarkerWithWaitList(queue, 1, &gate, &passed), CL_SUCCESS);
    yoke_event *event;
    assert_ok(yoke_event_wrap(0, passed, &event));
    yoke_stream *follower = new_stream(1);
    assert_ok(yoke_stream_wait(follower, event));
    assert_false(stream_is_done(stream) || event_is_done(event) || stream_is_done(follower));

    yk_cl->clSetUserEventStatus(gate, CL_COMPLETE);
    while (!stream_is_done(stream) || !stream_is_done(follower))
        usleep(100);
    assert_true(event_is_done(event));
    yoke_event_destroy(event);
    yoke_stream_destroy(follower);
    yoke_stream_destroy(stream);
    assert_ok(yoke_device_synchronize(0));
    yk_cl->clReleaseEvent(passed);
    yk_cl->clReleaseEvent(gate);
    yk_cl->clReleaseCommandQueue(queue);
}

TEST(a_queue_out_of_order_or_of_another_context_is_refused)
{
    yoke_stream *stream;
    cl_command_queue queue = new_queue(yk_pocl.context, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "out of order", yoke_stream_wrap(0, queue, &stream));
    yk_cl->clReleaseCommandQueue(queue);

    cl_context other = yk_cl->clCreateContext(NULL, 1, &yk_pocl.device, NULL, NULL, NULL);
    queue = new_queue(other, 0);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "context", yoke_stream_wrap(0, queue, &stream));
    yk_cl->clReleaseCommandQueue(queue);
    yk_cl->clReleaseContext(other);
}

static sem_t entered, released;

static void block(void *context)
{
    (void)context;
    sem_post(&entered);
    sem_wait(&released);
}

TEST(more_callbacks_than_cores_can_block_while_other_streams_go_on)
{
    size_t count = properties_of(0).compute_units + 2;
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    for (size_t i = 0; i < count; i++) {
        yoke_stream *stream = new_stream(0);
        assert_ok(yoke_stream_call(stream, block, NULL));
        sem_wait(&entered);
        assert_false(stream_is_done(stream));
        yoke_stream_destroy(stream);
    }
    yoke_event *event = recorded_event(NULL);
    assert_ok(yoke_event_synchronize(event));
    yoke_event_destroy(event);
    for (size_t i = 0; i < count; i++)
        sem_post(&released);
    assert_ok(yoke_device_synchronize(0));
}

/* OpenCL C has a function of that name, which must not hide the kernel. */
static const char at_the_limits[] =
    "typedef struct table { uint8_t bytes[4088]; } table;\n"
    "YOKE_KERNEL void dot(YOKE_GLOBAL int *out, table t, YOKE_DYNAMIC_SHARED(uint8_t, all)) {\n"
    "    all[65535] = t.bytes[4087];\n"
    "    yoke_barrier();\n"
    "    *out = all[65535] + t.bytes[0];\n"
    "}";

TEST(the_limits_can_be_used_in_full_and_a_wrong_struct_is_refused)
{
    yoke_module *module;
    yoke_kernel *dot;
    assert_ok(yoke_module_compile(at_the_limits, NULL, &module));
    assert_ok(yoke_module_kernel(module, "dot", &dot));
    struct {
        uint8_t bytes[4088];
    } table = {{[0] = 1, [4087] = 2}};
    struct {
        uint8_t bytes[4080];
    } shorter = {{0}};
    int *out = new_pinned(sizeof *out);
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(1), .shared_bytes = 65536};

    assert_refused(YOKE_RULE_ARGUMENT_SIZE, 4080, 4088,
                   yoke_launch(dot, &config, YOKE_ARGS(out, shorter)));
    assert_ok(yoke_launch(dot, &config, YOKE_ARGS(out, table)));
    assert_ok(yoke_stream_synchronize(NULL));
    assert_int_equal(*out, 3);

    config.grid = (yoke_dim)YOKE_DIM(1 << 20, 1 << 12);
    assert_fails(YOKE_ERROR_UNSUPPORTED, "4294967296 blocks",
                 yoke_launch(dot, &config, YOKE_ARGS(out, table)));
    assert_ok(yoke_free(out));
    yoke_module_destroy(module);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_reachable_from_its_own_device_and_from_enabled_peers),
        cmocka_unit_test(each_device_runs_out_of_its_own_memory),
        cmocka_unit_test(registered_ranges_may_touch_but_not_overlap),
        cmocka_unit_test(a_wrapped_queue_is_busy_while_its_owners_work_waits),
        cmocka_unit_test(a_queue_out_of_order_or_of_another_context_is_refused),
        cmocka_unit_test(more_callbacks_than_cores_can_block_while_other_streams_go_on),
        cmocka_unit_test(the_limits_can_be_used_in_full_and_a_wrong_struct_is_refused),
    };
    return cmocka_run_group_tests(tests, setup, NULL);
}
