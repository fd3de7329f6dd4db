/* Seeded programs over several streams, run with and without batches beside a model on the host. */
#include "conformance/core/fixture.h"
#include "support/random.h"

enum { STREAMS = 4, BUFFERS = 2 * STREAMS, STEPS = 60, SEEDS = 4 };

typedef struct buffer {
    unsigned *words;
    int device, last_stream;
    unsigned model[WORDS];
} buffer;

typedef struct program {
    yoke_stream *streams[STREAMS];
    buffer buffers[BUFFERS];
    uint64_t seed;
    bool batched;
} program;

/* Most streams share a device, where they can reach the same memory. */
static int device_of(int stream)
{
    return stream == STREAMS - 1 ? last_device() : 0;
}

/* Any buffer, or one of the stream's device. Its earlier uses are ordered before this point. */
static buffer *take_buffer(program *p, int stream, bool any_device)
{
    buffer *taken;
    do
        taken = &p->buffers[random_below(&p->seed, BUFFERS)];
    while (!any_device && taken->device != device_of(stream));
    if (taken->last_stream != stream)
        order_streams(p->streams[taken->last_stream], p->streams[stream]);
    taken->last_stream = stream;
    return taken;
}

static void launch_add_each(buffer *to, unsigned salt, yoke_stream *stream)
{
    yoke_launch_config config = over_words(AMOUNTS, stream);
    amounts given = {{0}};
    given.each[salt % AMOUNTS] = salt;
    to->model[salt % AMOUNTS] += salt;
    assert_ok(yoke_launch(core.add_each, &config, YOKE_ARGS(to->words, given)));
}

static void launch_mirror(buffer *to, unsigned room, yoke_stream *stream)
{
    yoke_launch_config config = over_words(BLOCK, stream);
    config.shared_bytes = room * sizeof(unsigned);
    for (int i = 0; i < BLOCK / 2; i++) {
        unsigned kept = to->model[i];
        to->model[i] = to->model[BLOCK - 1 - i];
        to->model[BLOCK - 1 - i] = kept;
    }
    assert_ok(yoke_launch(core.mirror, &config, YOKE_ARGS(to->words, room)));
}

/* `add` is told of all words, so that only its grid limits it. */
static void launch_one(buffer *to, const buffer *from, uint64_t *seed, yoke_stream *stream)
{
    unsigned salt = (unsigned)random_next(seed), count = BLOCK * (1 + salt % (WORDS / BLOCK));
    yoke_launch_config config = over_words(count, stream);
    uint64_t choice = random_below(seed, 16);
    if (choice == 0) {
        launch_add_each(to, salt, stream);
    } else if (choice == 1) {
        launch_mirror(to, BLOCK + salt % 2048, stream);
    } else if (choice == 2) {
        assert_ok(yoke_launch(core.nothing, &config, YOKE_NO_ARGS));
    } else if (choice < 7) {
        hidden_words hidden = {to->words, 0, salt, count};
        assert_ok(choice % 2 ? yoke_launch(core.add, &config, YOKE_ARGS(to->words, salt, WORDS))
                             : yoke_launch(core.add_hidden, &config, YOKE_ARGS(hidden)));
        for (unsigned i = 0; i < count; i++)
            to->model[i] += salt;
    } else {
        assert_ok(yoke_launch(core.stir, &config, YOKE_ARGS(to->words, from->words, salt, count)));
        for (unsigned i = 0; i < count; i++)
            to->model[i] = to->model[i] * 31 + (from->model[i] >> 1) + salt;
    }
}

/* Some runs repeat one step, so that launches meet their own twins in a chain. */
static void launch_a_run(program *p, int stream)
{
    buffer *pair[] = {take_buffer(p, stream, false), take_buffer(p, stream, false)};
    uint64_t length = 1 + random_below(&p->seed, random_below(&p->seed, 5) ? 24 : 500);
    uint64_t period = (uint64_t)8 << random_below(&p->seed, 7);
    uint64_t first_seed = random_next(&p->seed), seed = first_seed;
    for (uint64_t i = 0; i < length; i++) {
        if (i % period == 0)
            seed = first_seed;
        uint64_t side = random_below(&seed, 2);
        launch_one(pair[side], pair[!side], &seed, p->streams[stream]);
    }
}

static void copy_a_part(program *p, int stream)
{
    buffer *to = take_buffer(p, stream, true), *from = take_buffer(p, stream, true);
    size_t bytes = random_below(&p->seed, WORD_BYTES / 2);
    memcpy(to->model + WORDS / 2, from->model, bytes);
    assert_ok(yoke_copy(to->words + WORDS / 2, from->words, bytes, p->streams[stream]));
}

static void move_a_buffer(program *p, int stream)
{
    buffer *moved = take_buffer(p, stream, false);
    unsigned *old = moved->words;
    moved->words = new_block(WORD_BYTES, p->streams[stream]);
    assert_ok(yoke_copy(moved->words, old, WORD_BYTES, p->streams[stream]));
    assert_ok(random_below(&p->seed, 2) ? yoke_free(old) : yoke_free_on(old, p->streams[stream]));
}

static void check_buffer(program *p, const buffer *checked)
{
    unsigned seen[WORDS];
    assert_ok(yoke_copy(seen, checked->words, sizeof seen, p->streams[checked->last_stream]));
    assert_memory_equal(seen, checked->model, sizeof seen);
}

static void take_a_step(program *p)
{
    int stream = (int)random_below(&p->seed, STREAMS);
    uint64_t choice = random_below(&p->seed, 10);
    if (choice < 5) {
        launch_a_run(p, stream);
    } else if (choice == 5) {
        copy_a_part(p, stream);
    } else if (choice < 8) {
        move_a_buffer(p, stream);
    } else if (choice == 8) {
        check_buffer(p, take_buffer(p, stream, true));
    } else if (p->batched) {
        assert_ok(yoke_batch_end(p->streams[stream]));
        assert_ok(yoke_batch_begin(p->streams[stream]));
    }
}

static void run_program(uint64_t seed, bool batched, unsigned results[BUFFERS][WORDS])
{
    program p = {.seed = seed, .batched = batched};
    for (int i = 0; i < STREAMS; i++) {
        p.streams[i] = new_stream(device_of(i));
        if (batched)
            assert_ok(yoke_batch_begin(p.streams[i]));
    }
    for (int i = 0; i < BUFFERS; i++) {
        int stream = i % STREAMS;
        p.buffers[i] = (buffer){new_words(0, p.streams[stream]), device_of(stream), stream, {0}};
    }
    for (int step = 0; step < STEPS; step++)
        take_a_step(&p);
    for (int i = 0; i < BUFFERS; i++) {
        check_buffer(&p, &p.buffers[i]);
        memcpy(results[i], p.buffers[i].model, WORD_BYTES);
        assert_ok(yoke_free(p.buffers[i].words));
    }
    for (int i = 0; i < STREAMS; i++) {
        if (batched)
            assert_ok(yoke_batch_end(p.streams[i]));
        yoke_stream_destroy(p.streams[i]);
    }
}

TEST(random_programs_give_the_same_bits_batched_and_unbatched)
{
    unsigned unbatched[BUFFERS][WORDS], batched[BUFFERS][WORDS];
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        run_program(seed, false, unbatched);
        run_program(seed, true, batched);
        assert_memory_equal(batched, unbatched, sizeof batched);
    }
}

CORE_GROUP(programs, CORE_TEST(random_programs_give_the_same_bits_batched_and_unbatched))
