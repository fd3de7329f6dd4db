#include "support/stress.h"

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
} stress;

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
    default:
        break;
    }
}

/* Returns the sum of what it added. */
static unsigned add_several_times(stress *all, int slot, unsigned *words, uint64_t *seed)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(WORDS)};
    yoke_prepared *prepared;
    bool batched = random_below(seed, 3);
    unsigned sum = 0;
    require_ok(yoke_prepared_create(all->add, &config, &prepared));
    if (batched)
        require_ok(yoke_batch_begin(NULL));
    for (uint64_t left = 1 + random_below(seed, 40); left; left--) {
        unsigned amount = (unsigned)random_next(seed);
        sum += amount;
        if (amount % 2)
            require_ok(yoke_launch(all->add, &config, YOKE_ARGS(words, amount, WORDS)));
        else
            require_ok(yoke_prepared_launch(prepared, NULL, YOKE_ARGS(words, amount, WORDS)));
        disturb(all, slot, seed);
    }
    yoke_prepared_destroy(prepared);
    if (batched)
        require_ok(yoke_batch_end(NULL));
    return sum;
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

void stress_shared_streams(yoke_kernel *add, int rounds)
{
    stress all = {add, rounds, device_count(), PTHREAD_MUTEX_INITIALIZER, {0}, {0}};
    for (int slot = 0; slot < STREAMS; slot++) {
        all.streams[slot] = new_stream(slot % all.devices);
        all.events[slot] = new_event(0);
    }
    run_threads(THREADS, run_rounds, &all);
    for (int slot = 0; slot < STREAMS; slot++) {
        yoke_event_destroy(all.events[slot]);
        yoke_stream_destroy(all.streams[slot]);
    }
}
