#include "support/stress.h"

#include <stdatomic.h>

#include "support/random.h"
#include "support/shortcuts.h"
#include "support/threads.h"

enum { THREADS = 16, STREAMS = 6, WORDS = 64 };

typedef struct stress {
    yoke_kernel *add;
    int rounds, devices;
    pthread_mutex_t lock; /* only so that no thread picks up a handle after its destruction */
    yoke_stream *streams[STREAMS];
    yoke_event *events[STREAMS]; /* each is recorded and waited for by all threads at once */
    /* Run from any stream and updated by all. Its runs follow one another, so it counts them. */
    struct counter {
        yoke_graph *graph;
        unsigned *words;
        atomic_uint runs;
    } counters[STREAMS];
} stress;

static const yoke_launch_config one_block = {.grid = YOKE_DIM(1), .block = YOKE_DIM(WORDS)};

/* Other threads may be inside a guard or a batch on the stream that goes. */
static void replace_stream(stress *all, int slot)
{
    yoke_stream *fresh;
    require_ok(yoke_stream_create(slot % all->devices, 0, &fresh));
    pthread_mutex_lock(&all->lock);
    yoke_stream *old = all->streams[slot];
    all->streams[slot] = fresh;
    pthread_mutex_unlock(&all->lock);
    yoke_stream_destroy(old);
}

static void disturb(stress *all, int slot, uint64_t *seed)
{
    int other = (int)random_below(seed, STREAMS);
    struct counter *counter = &all->counters[slot % all->devices];
    bool done;
    yoke_guard guard;
    switch (random_below(seed, 60)) {
    case 0:
        require_ok(yoke_event_record(all->events[slot], NULL));
        break;
    case 1:
        require_ok(yoke_stream_wait(NULL, all->events[other]));
        break;
    case 2:
        require_ok(yoke_event_query(all->events[other], &done));
        require_ok(yoke_stream_query(NULL, &done));
        break;
    case 3:
        require_ok(yoke_guard_device(&guard, other % all->devices));
        yoke_guard_leave(&guard);
        break;
    case 4:
        require_ok(yoke_batch_flush(NULL));
        break;
    case 5:
        require_ok(yoke_graph_launch(counter->graph, NULL));
        counter->runs++;
        break;
    case 6:
        require_ok(yoke_graph_update(counter->graph, 0, all->add, &one_block,
                                     YOKE_ARGS(counter->words, 1, WORDS)));
        break;
    default:
        break;
    }
}

/* Returns the sum of what it added. */
static unsigned add_several_times(stress *all, int slot, unsigned *words, uint64_t *seed)
{
    yoke_prepared *prepared;
    bool batched = random_below(seed, 3);
    unsigned sum = 0;
    require_ok(yoke_prepared_create(all->add, &one_block, &prepared));
    if (batched)
        require_ok(yoke_batch_begin(NULL));
    for (uint64_t left = 1 + random_below(seed, 40); left; left--) {
        unsigned amount = (unsigned)random_next(seed);
        sum += amount;
        if (amount % 2)
            require_ok(yoke_launch(all->add, &one_block, YOKE_ARGS(words, amount, WORDS)));
        else
            require_ok(yoke_prepared_launch(prepared, NULL, YOKE_ARGS(words, amount, WORDS)));
        disturb(all, slot, seed);
    }
    yoke_prepared_destroy(prepared);
    if (batched)
        require_ok(yoke_batch_end(NULL));
    return sum;
}

/* On a stream of its own, since a recording would take other threads' work too. */
static yoke_status record_addition(yoke_kernel *add, int device, unsigned *words,
                                   yoke_graph **graph)
{
    yoke_launch_config config = one_block;
    yoke_status status = yoke_stream_create(device, 0, &config.stream);
    if (status == YOKE_OK)
        status = yoke_graph_begin(config.stream);
    if (status == YOKE_OK)
        status = yoke_launch(add, &config, YOKE_ARGS(words, 1, WORDS));
    if (status == YOKE_OK)
        status = yoke_graph_end(config.stream, graph);
    yoke_stream_destroy(config.stream);
    return status;
}

/* Half of the blocks are freed while in use, and would spoil the sum of whoever got them early. */
static void work_on_stream(stress *all, int slot, uint64_t *seed)
{
    YOKE_SCOPED_GUARD(guard);
    pthread_mutex_lock(&all->lock);
    yoke_status entered = yoke_guard_stream(&guard, all->streams[slot]);
    pthread_mutex_unlock(&all->lock);
    require_ok(entered);

    unsigned *words, seen[WORDS], first = (unsigned)random_next(seed);
    require_ok(yoke_alloc(sizeof seen << random_below(seed, 14), NULL, (void **)&words));
    require_ok(yoke_fill(words, &first, sizeof first, sizeof seen, NULL));
    unsigned sum = add_several_times(all, slot, words, seed);
    if (random_below(seed, 4) == 0) {
        yoke_graph *graph;
        require_ok(record_addition(all->add, YOKE_CURRENT_DEVICE, words, &graph));
        require_ok(yoke_graph_launch(graph, NULL));
        yoke_graph_destroy(graph);
        sum++;
    }
    if (random_below(seed, 2)) {
        require_ok(yoke_copy(seen, words, sizeof seen, NULL));
        for (int i = 0; i < WORDS; i++)
            require(seen[i] == first + sum);
    }
    require_ok(random_below(seed, 2) ? yoke_free(words) : yoke_free_on(words, NULL));
}

static void run_rounds(int index, void *context)
{
    stress *all = context;
    uint64_t seed = (uint64_t)index;
    int home = index % all->devices, device;
    require_ok(yoke_device_set(home));
    for (int round = 0; round < all->rounds; round++) {
        int slot = (int)random_below(&seed, STREAMS);
        work_on_stream(all, slot, &seed);
        uint64_t choice = random_below(&seed, 24);
        if (choice < 3)
            replace_stream(all, slot);
        else if (choice == 3)
            require_ok(yoke_memory_trim(slot % all->devices));
        else if (choice == 4)
            require_ok(yoke_device_synchronize(slot % all->devices));
        require_ok(yoke_device_get(&device));
        require(device == home);
    }
}

static void open_counter(stress *all, int device)
{
    struct counter *counter = &all->counters[device];
    counter->words = new_block(sizeof(unsigned[WORDS]), all->streams[device]);
    assert_ok(yoke_fill(counter->words, "", 1, sizeof(unsigned[WORDS]), all->streams[device]));
    assert_ok(yoke_stream_synchronize(all->streams[device]));
    assert_ok(record_addition(all->add, device, counter->words, &counter->graph));
}

static void close_counter(stress *all, int device)
{
    struct counter *counter = &all->counters[device];
    unsigned runs;
    yoke_graph_destroy(counter->graph);
    assert_ok(yoke_device_synchronize(device));
    assert_ok(yoke_copy(&runs, counter->words, sizeof runs, all->streams[device]));
    assert_int_equal(runs, counter->runs);
    assert_ok(yoke_free(counter->words));
}

void stress_shared_streams(yoke_kernel *add, int rounds)
{
    int devices = device_count() < STREAMS ? device_count() : STREAMS;
    stress all = {add, rounds, devices, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int slot = 0; slot < STREAMS; slot++) {
        all.streams[slot] = new_stream(slot % all.devices);
        all.events[slot] = new_event(0);
    }
    for (int device = 0; device < devices; device++)
        open_counter(&all, device);
    run_threads(THREADS, run_rounds, &all);
    for (int device = 0; device < devices; device++)
        close_counter(&all, device);
    for (int slot = 0; slot < STREAMS; slot++) {
        yoke_event_destroy(all.events[slot]);
        yoke_stream_destroy(all.streams[slot]);
    }
}
