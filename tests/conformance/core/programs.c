/* Seeded programs over several streams, run in three ways beside a model on the host. */
#include "conformance/core/fixture.h"
#include "support/random.h"

enum { STREAMS = 4, BUFFERS = 2 * STREAMS, STEPS = 60, SEEDS = 4 };

typedef struct buffer {
    unsigned *words;
    int device, last_stream;
    unsigned model[WORDS], seen[WORDS];
} buffer;

typedef struct program {
    yoke_stream *streams[STREAMS];
    buffer buffers[BUFFERS];
    uint64_t seed;
    enum { DIRECT, BATCHED, RECORDED } mode;
} program;

/* Most streams share a device, where they can reach the same memory. */
static int device_of(const program *p, int stream)
{
    return stream == STREAMS - 1 && p->mode != RECORDED ? last_device() : 0;
}

/* Any buffer, or one of the stream's device. Its earlier uses are ordered before this point. */
static buffer *take_buffer(program *p, int stream, bool any_device)
{
    buffer *taken;
    do
        taken = &p->buffers[random_below(&p->seed, BUFFERS)];
    while (!any_device && taken->device != device_of(p, stream));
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

static void check_buffer(program *p, buffer *checked)
{
    assert_ok(
        yoke_copy(checked->seen, checked->words, WORD_BYTES, p->streams[checked->last_stream]));
    assert_memory_equal(checked->seen, checked->model, WORD_BYTES);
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
    } else if (choice == 8 && p->mode != RECORDED) {
        check_buffer(p, take_buffer(p, stream, true));
    } else if (p->mode == BATCHED) {
        assert_ok(yoke_batch_end(p->streams[stream]));
        assert_ok(yoke_batch_begin(p->streams[stream]));
    }
}

static void begin_recording(const program *p)
{
    assert_ok(yoke_graph_begin(p->streams[0]));
    for (int i = 1; i < STREAMS; i++)
        order_streams(p->streams[0], p->streams[i]);
}

static void run_the_recording(program *p)
{
    yoke_graph *graph;
    assert_ok(yoke_graph_end(p->streams[0], &graph));
    assert_ok(yoke_graph_launch(graph, p->streams[1]));
    yoke_graph_destroy(graph);
    for (int i = 0; i < BUFFERS; i++)
        p->buffers[i].last_stream = 1;
}

static void run_program(program *p)
{
    for (int i = 0; i < STREAMS; i++) {
        p->streams[i] = new_stream(device_of(p, i));
        if (p->mode == BATCHED)
            assert_ok(yoke_batch_begin(p->streams[i]));
    }
    for (int i = 0; i < BUFFERS; i++) {
        int stream = i % STREAMS;
        p->buffers[i] =
            (buffer){new_words(0, p->streams[stream]), device_of(p, stream), .last_stream = stream};
    }
    if (p->mode == RECORDED)
        begin_recording(p);
    for (int step = 0; step < STEPS; step++)
        take_a_step(p);
    if (p->mode == RECORDED)
        run_the_recording(p);
    for (int i = 0; i < BUFFERS; i++) {
        check_buffer(p, &p->buffers[i]);
        assert_ok(yoke_free(p->buffers[i].words));
    }
    for (int i = 0; i < STREAMS; i++) {
        if (p->mode == BATCHED)
            assert_ok(yoke_batch_end(p->streams[i]));
        yoke_stream_destroy(p->streams[i]);
    }
}

TEST(random_programs_give_the_same_bits_batched_and_unbatched)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        program direct = {.seed = seed, .mode = DIRECT}, batched = {.seed = seed, .mode = BATCHED};
        run_program(&direct);
        run_program(&batched);
        for (int i = 0; i < BUFFERS; i++)
            assert_memory_equal(batched.buffers[i].seen, direct.buffers[i].seen, WORD_BYTES);
    }
}

TEST(random_programs_recorded_as_graphs_match_their_model)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        run_program(&(program){.seed = seed, .mode = RECORDED});
}

CORE_GROUP(programs, CORE_TEST(random_programs_give_the_same_bits_batched_and_unbatched),
           CORE_TEST(random_programs_recorded_as_graphs_match_their_model))
