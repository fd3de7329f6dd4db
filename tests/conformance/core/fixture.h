/* What the tests of the core share. Each starts and must end on device 0 and its default stream. */
#ifndef TESTS_CONFORMANCE_CORE_FIXTURE_H
#define TESTS_CONFORMANCE_CORE_FIXTURE_H

#include "conformance/suite.h"
#include "support/shortcuts.h"

/* One block shape for all, since some drivers compile a kernel again for each. */
enum { BLOCK = 64, WORDS = 256, WORD_BYTES = WORDS * sizeof(unsigned), AMOUNTS = 240 };

typedef struct hidden_words {
    unsigned *address;
    uint64_t first;
    unsigned amount, count;
} hidden_words;

typedef struct amounts {
    unsigned each[AMOUNTS];
} amounts;

typedef struct core_kernels {
    yoke_module *module;
    yoke_kernel *add, *stir, *add_hidden, *add_each, *echo, *mirror, *nothing;
} core_kernels;

extern core_kernels core;

int core_set_up(void **state);
int core_tear_down(void **state);

#define CORE_GROUP(name, ...) SUITE_GROUP(name, NULL, NULL, __VA_ARGS__)
#define CORE_TEST(name) cmocka_unit_test_setup_teardown(name, core_set_up, core_tear_down)

#define needs_two_devices() skip_unless(device_count() > 1, "needs a second device")

/* A module of its own with the kernel `add`, for the caller to destroy. */
yoke_module *new_add_module(yoke_kernel **add);

/* Holds up a stream's later work until gate_open, so that a missing wait shows. One at a time. A
 * driver or a tool may wait for the device at any call, so the gate also gives way by itself: a
 * test may rely on it only where gate_holds says so afterwards. */
void gate_close(yoke_stream *stream);
bool gate_holds(void);
void gate_open(void);

static inline yoke_launch_config over_words(unsigned count, yoke_stream *stream)
{
    return (yoke_launch_config){
        .grid = YOKE_DIM((count + BLOCK - 1) / BLOCK), .block = YOKE_DIM(BLOCK), .stream = stream};
}

static inline yoke_status add_to(unsigned *words, unsigned amount, yoke_stream *stream)
{
    yoke_launch_config config = over_words(WORDS, stream);
    return yoke_launch(core.add, &config, YOKE_ARGS(words, amount, WORDS));
}

/* By a fill, or else an upload. */
void set_words(unsigned *words, unsigned value, yoke_stream *stream);

static inline unsigned *new_words(unsigned value, yoke_stream *stream)
{
    unsigned *words = new_block(WORD_BYTES, stream);
    set_words(words, value, stream);
    return words;
}

static inline unsigned *new_pinned_words(void)
{
    unsigned *words = new_pinned(WORD_BYTES);
    explicit_bzero(words, WORD_BYTES);
    return words;
}

static inline bool words_are(const unsigned *host_words, unsigned value)
{
    for (int i = 0; i < WORDS; i++)
        if (host_words[i] != value)
            return false;
    return true;
}

#define assert_words(words, value, stream)                                                         \
    do {                                                                                           \
        unsigned seen_[WORDS];                                                                     \
        assert_ok(yoke_copy(seen_, words, WORD_BYTES, stream));                                    \
        assert_int_equal(seen_[0], value);                                                         \
        assert_true(words_are(seen_, value));                                                      \
    } while (0)

#endif
