#include "conformance/core/fixture.h"

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "core.kernel.h"

enum { GATE_SECONDS = 1 };

core_kernels core;

static yoke_stream *default_stream;
static uint64_t blocks_before;

static struct {
    sem_t opened, left;
    atomic_bool holds;
    bool in_use;
} gate;

static uint64_t live_blocks(void)
{
    uint64_t blocks = memory_of(YOKE_PINNED_MEMORY).live_blocks;
    for (int device = 0; device < device_count(); device++)
        blocks += memory_of(device).live_blocks;
    return blocks;
}

yoke_module *new_add_module(yoke_kernel **add)
{
    yoke_module *module;
    yoke_compile_options options = {.file_name = "core.kernel"};
    assert_ok(yoke_module_compile(core_kernel, &options, &module));
    assert_ok(yoke_module_kernel(module, "add", add));
    return module;
}

void set_words(unsigned *words, unsigned value, yoke_stream *stream)
{
    unsigned host[WORDS];
    for (int i = 0; i < WORDS; i++)
        host[i] = value;
    assert_ok(suite_offers(FILLS) ? yoke_fill(words, &value, sizeof value, WORD_BYTES, stream)
                                  : yoke_copy(words, host, sizeof host, stream));
}

static void release_kernels(void)
{
    yoke_module_destroy(core.module);
}

static void compile_kernels(void)
{
    core.module = new_add_module(&core.add);
    assert_int_equal(atexit(release_kernels), 0);
    assert_ok(yoke_module_kernel(core.module, "stir", &core.stir));
    assert_ok(yoke_module_kernel(core.module, "add_hidden", &core.add_hidden));
    assert_ok(yoke_module_kernel(core.module, "add_each", &core.add_each));
    assert_ok(yoke_module_kernel(core.module, "echo", &core.echo));
    assert_ok(yoke_module_kernel(core.module, "mirror", &core.mirror));
    assert_ok(yoke_module_kernel(core.module, "nothing", &core.nothing));
}

int core_set_up(__attribute__((unused)) void **state)
{
    assert_ok(yoke_device_set(0));
    if (!core.module)
        compile_kernels();
    default_stream = current_stream(0);
    blocks_before = live_blocks();
    return 0;
}

/* Undoes what a failed test may have left first, so that one failure stays one. */
int core_tear_down(__attribute__((unused)) void **state)
{
    yoke_stream *left_current;
    gate_open();
    yoke_graph_end(default_stream, NULL);
    yoke_follow_host(NULL);
    assert_ok(yoke_memory_use_source(NULL));
    assert_ok(yoke_memory_cap(0, 0));
    assert_ok(yoke_memory_cap(YOKE_PINNED_MEMORY, 0));
    assert_ok(yoke_stream_exchange(default_stream, &left_current));
    for (int device = 0; device < device_count(); device++)
        assert_ok(yoke_device_synchronize(device));

    assert_ptr_equal(left_current, default_stream);
    assert_int_equal(current_device(), 0);
    assert_int_equal(live_blocks(), blocks_before);
    return 0;
}

static void wait_at_gate(__attribute__((unused)) void *context)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += GATE_SECONDS;
    while (sem_timedwait(&gate.opened, &deadline) != 0 && errno == EINTR)
        continue;
    gate.holds = false;
    sem_post(&gate.left);
}

void gate_close(yoke_stream *stream)
{
    assert_false(gate.in_use);
    if (!suite_offers(HOST_CALLBACKS))
        return;
    sem_init(&gate.opened, 0, 0);
    sem_init(&gate.left, 0, 0);
    gate.holds = true;
    assert_ok(yoke_stream_call(stream, wait_at_gate, NULL));
    gate.in_use = true;
}

bool gate_holds(void)
{
    return gate.holds;
}

void gate_open(void)
{
    if (!gate.in_use)
        return;
    sem_post(&gate.opened);
    while (sem_wait(&gate.left) != 0)
        continue;
    gate.in_use = false;
}
