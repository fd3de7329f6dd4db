/* Threads allocate, use and free at random while the devices lag at random. Each owner stamps its
 * block in stream order, so a use that finds another stamp has met the block's next owner. */
#include "support/random.h"
#include "unit/core/fixture.h"

enum { THREADS = 4, SLOTS = 12, STEPS = 4000, STREAMS_PER_DEVICE = 3 };

typedef struct allocation {
    uint64_t *start, stamp;
    size_t words;
    int device;
    yoke_event *stamped;
    int sole_user; /* the stream that every use was on, or -1 */
} allocation;

/* The first stream of a device is shared by all threads, and the last is another library's. */
typedef struct actor {
    uint64_t seed, last_stamp;
    yoke_stream *streams[STEPPED_DEVICES][STREAMS_PER_DEVICE];
    stepped_queue *foreign[STEPPED_DEVICES];
    allocation slots[SLOTS];
} actor;

static yoke_stream *shared_streams[STEPPED_DEVICES];
static uint64_t first_seed;

/* Under the backend's lock. */
static long uses, spoilt_uses;

static void write_stamp(const stepped_call *call)
{
    *(uint64_t *)call->pointer = call->value;
}

static void check_stamp(const stepped_call *call)
{
    uses++;
    spoilt_uses += *(const uint64_t *)call->pointer != call->value;
}

/* The pointer travels inside a struct, or past yoke altogether. */
static void touch_both_ends(const actor *me, const allocation *block, int stream, bool natively,
                            void (*function)(const stepped_call *))
{
    yoke_launch_config config = on(me->streams[block->device][stream]);
    for (size_t end = 0; end < 2; end++) {
        stepped_call call = {function, block->start + end * (block->words - 1), block->stamp};
        if (natively) {
            require_ok(yoke_batch_flush(config.stream));
            stepped_enqueue(me->foreign[block->device], call);
        } else {
            require_ok(yoke_launch(kernels.call, &config, YOKE_ARGS(call)));
        }
    }
}

/* Few sizes, so that a block's next owner stamps the same places. */
static void allocate(actor *me, allocation *block)
{
    static const size_t sizes[] = {256, 256, 512, 4 * KIB, MIB, 2 * MIB, 12 * MIB};
    size_t bytes = sizes[random_below(&me->seed, COUNT(sizes))];
    int stream = (int)random_below(&me->seed, STREAMS_PER_DEVICE);
    *block = (allocation){.stamp = ++me->last_stamp,
                          .words = bytes / sizeof *block->start,
                          .device = (int)random_below(&me->seed, STEPPED_DEVICES),
                          .sole_user = stream};
    yoke_stream *owner = me->streams[block->device][stream];
    if (random_below(&me->seed, 8))
        require_ok(yoke_alloc(bytes, owner, (void **)&block->start));
    else
        require_ok(yoke_alloc_pinned(bytes, (void **)&block->start));
    touch_both_ends(me, block, stream, false, write_stamp);
    require_ok(yoke_event_create(0, &block->stamped));
    require_ok(yoke_event_record(block->stamped, owner));
}

static void use(actor *me, allocation *block)
{
    int stream = (int)random_below(&me->seed, STREAMS_PER_DEVICE);
    bool natively = stream == STREAMS_PER_DEVICE - 1;
    /* Waiting on the host leaves yoke no sign that the stream is in use. */
    require_ok(natively ? yoke_event_synchronize(block->stamped)
                        : yoke_stream_wait(me->streams[block->device][stream], block->stamped));
    touch_both_ends(me, block, stream, natively, check_stamp);
    if (stream != block->sole_user)
        block->sole_user = -1;
}

static void release(actor *me, allocation *block)
{
    if (block->sole_user >= 0 && random_below(&me->seed, 2))
        require_ok(yoke_free_on(block->start, me->streams[block->device][block->sole_user]));
    else
        require_ok(yoke_free(block->start));
    yoke_event_destroy(block->stamped);
    block->start = NULL;
}

static void open_streams(actor *me, int device)
{
    me->streams[device][0] = shared_streams[device];
    require_ok(yoke_stream_create(device, 0, &me->streams[device][1]));
    require_ok(yoke_stream_wrap(device, me->foreign[device], &me->streams[device][2]));
    for (int stream = 0; stream < STREAMS_PER_DEVICE; stream++)
        require_ok(yoke_batch_begin(me->streams[device][stream]));
}

static void close_streams(actor *me, int device)
{
    require_ok(yoke_batch_end(me->streams[device][0]));
    yoke_stream_destroy(me->streams[device][1]);
    yoke_stream_destroy(me->streams[device][2]);
    for (int slot = 0; slot < SLOTS; slot++)
        me->slots[slot].sole_user = -1;
}

static void take_a_step(actor *me)
{
    allocation *block = &me->slots[random_below(&me->seed, SLOTS)];
    int device = (int)random_below(&me->seed, STEPPED_DEVICES);
    uint64_t choice = random_below(&me->seed, 400);
    if (choice == 0) {
        require_ok(yoke_memory_trim(device));
    } else if (choice == 1) {
        require_ok(yoke_device_synchronize(device));
    } else if (choice < 6) {
        close_streams(me, device);
        open_streams(me, device);
    } else if (choice < 120) {
        stepped_run_some(random_next(&me->seed), 1 + (int)random_below(&me->seed, 16));
    } else if (!block->start) {
        allocate(me, block);
    } else {
        use(me, block);
        if (choice % 2)
            release(me, block);
    }
}

static void act(int index, __attribute__((unused)) void *context)
{
    actor me = {.seed = first_seed * THREADS + (uint64_t)index,
                .last_stamp = (uint64_t)index << 32};
    for (int device = 0; device < STEPPED_DEVICES; device++) {
        me.foreign[device] = stepped_foreign_queue(device);
        open_streams(&me, device);
    }
    for (int step = 0; step < STEPS; step++)
        take_a_step(&me);
    for (int slot = 0; slot < SLOTS; slot++)
        if (me.slots[slot].start)
            release(&me, &me.slots[slot]);
    for (int device = 0; device < STEPPED_DEVICES; device++)
        close_streams(&me, device);
}

typedef struct run {
    unsigned offers;
    int threads;
    const char *cache;
} run;

static void run_model(const void *context)
{
    const run *given = context;
    setenv("YOKE_MEMORY_CACHE", given->cache, 1);
    start_stepped(given->offers);
    for (int device = 0; device < STEPPED_DEVICES; device++)
        shared_streams[device] = device % 2 ? new_stream(device) : current_stream(device);
    run_threads(given->threads, act, NULL);
    settle();
    assert_true(uses > (long)given->threads * STEPS / 2);
    assert_int_equal(spoilt_uses, 0);
    assert_int_equal(stepped_alive(KIND_MEMORY) + stepped_alive(KIND_GRAPH), 0);
    assert_int_equal(stepped_alive(KIND_STREAM), STEPPED_DEVICES);
}

TEST(no_block_is_reused_before_its_last_use)
{
    static const run runs[] = {
        {0, 1, "1"},       {WITH_EVERYTHING, 1, "1"},   {WITH_EVERYTHING, 1, "0"},
        {0, THREADS, "1"}, {WITH_CHAINS, THREADS, "1"}, {WITH_EVERYTHING, THREADS, "1"}};
    for (first_seed = 0; first_seed < COUNT(runs); first_seed++)
        in_child(run_model, &runs[first_seed]);
}

UNIT_GROUP(model, UNIT_TEST(no_block_is_reused_before_its_last_use))
