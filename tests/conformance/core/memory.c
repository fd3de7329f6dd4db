#include "conformance/core/fixture.h"
#include "support/random.h"

TEST(zero_bytes_gives_null_and_null_can_be_freed)
{
    assert_null(new_block(0, NULL));
    assert_null(new_pinned(0));
    assert_ok(yoke_free(NULL));
    assert_ok(yoke_free_on(NULL, NULL));
    assert_ok(yoke_host_register(NULL, 0));
}

TEST(live_blocks_are_aligned_and_never_overlap)
{
    enum { SLOTS = 48 };
    struct {
        void *pointer;
        size_t bytes;
    } slots[SLOTS] = {{0}};
    uint64_t seed = 1;
    for (int step = 0; step < 600; step++) {
        size_t slot = random_below(&seed, SLOTS);
        size_t bytes = 1 + random_below(&seed, (size_t)2 << random_below(&seed, 22));
        assert_ok(yoke_free(slots[slot].pointer));
        void *pointer = slot % 8 ? new_block(bytes, NULL) : new_pinned(bytes);
        assert_int_equal((uintptr_t)pointer % YOKE_ALIGNMENT, 0);
        for (size_t other = 0; other < SLOTS; other++)
            assert_false(other != slot &&
                         overlap(pointer, bytes, slots[other].pointer, slots[other].bytes));
        slots[slot].pointer = pointer;
        slots[slot].bytes = bytes;
    }
    for (int slot = 0; slot < SLOTS; slot++)
        assert_ok(yoke_free(slots[slot].pointer));
}

static void *new_in(int pool, size_t bytes)
{
    return pool == YOKE_PINNED_MEMORY ? new_pinned(bytes) : new_block(bytes, current_stream(pool));
}

static void check_statistics(int pool)
{
    assert_ok(yoke_memory_trim(pool));
    assert_ok(yoke_memory_reset_peaks(pool));
    yoke_memory_stats before = memory_of(pool);
    assert_int_equal(before.peak_live_bytes, before.live_bytes);
    assert_int_equal(before.peak_reserved_bytes, before.reserved_bytes);

    void *large = new_in(pool, 24 * MIB), *small = new_in(pool, KIB);
    yoke_memory_stats during = memory_of(pool);
    assert_int_equal(during.live_blocks, before.live_blocks + 2);
    assert_in_range(during.live_bytes - before.live_bytes, 24 * MIB + KIB, 26 * MIB);
    assert_true(during.reserved_bytes >= during.live_bytes + during.waiting_bytes);
    assert_true(during.driver_allocations > before.driver_allocations);

    assert_ok(yoke_free(large));
    assert_ok(yoke_free(small));
    assert_int_equal(memory_of(pool).live_bytes, before.live_bytes);
    assert_ok(yoke_memory_trim(pool));
    yoke_memory_stats after = memory_of(pool);
    assert_int_equal(after.waiting_bytes, 0);
    assert_int_equal(after.reserved_bytes, before.reserved_bytes);
    assert_int_equal(after.peak_live_bytes, during.live_bytes);
    assert_int_equal(after.peak_reserved_bytes, during.reserved_bytes);
}

TEST(statistics_follow_allocations_frees_and_trims)
{
    check_statistics(last_device());
    check_statistics(YOKE_PINNED_MEMORY);
}

TEST(the_device_reports_free_and_total_memory)
{
    size_t free_bytes, total_bytes;
    assert_ok(yoke_memory_available(last_device(), &free_bytes, &total_bytes));
    assert_in_range(free_bytes, 1, total_bytes);
    assert_in_range(total_bytes, properties_of(last_device()).memory_bytes / 2,
                    properties_of(last_device()).memory_bytes * 2);
}

TEST(running_out_of_memory_gives_the_figures_and_is_survived)
{
    size_t bytes = 4 * properties_of(0).memory_bytes;
    void *pointer = &bytes;
    const char *figures[] = {"live", "cached", "free"};
    for (size_t i = 0; i < COUNT(figures); i++)
        assert_fails(YOKE_ERROR_OUT_OF_MEMORY, figures[i], yoke_alloc(bytes, NULL, &pointer));
    assert_int_equal(yoke_last_error()->asked, bytes);
    assert_null(pointer);
    unsigned *words = new_words(3, NULL);
    assert_words(words, 3, NULL);
    assert_ok(yoke_free(words));
}

static size_t cap_above_reserved(int pool, size_t room)
{
    assert_ok(yoke_memory_trim(pool));
    size_t cap = memory_of(pool).reserved_bytes + room;
    assert_ok(yoke_memory_cap(pool, cap));
    assert_int_equal(memory_of(pool).cap_bytes, cap);
    return cap;
}

TEST(a_cap_refuses_what_would_pass_it_until_it_is_lifted)
{
    void *refused;
    size_t cap = cap_above_reserved(0, 40 * MIB);
    void *first = new_block(30 * MIB, NULL);
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "cap", yoke_alloc(30 * MIB, NULL, &refused));
    assert_true(memory_of(0).reserved_bytes <= cap);
    assert_ok(yoke_memory_cap(0, 0));
    assert_ok(yoke_free(new_block(30 * MIB, NULL)));
    assert_ok(yoke_free(first));

    cap_above_reserved(YOKE_PINNED_MEMORY, 4 * MIB);
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "cap", yoke_alloc_pinned(30 * MIB, &refused));
}

TEST(a_small_cap_still_allows_what_fits)
{
    cap_above_reserved(0, 64 * KIB);
    assert_ok(yoke_free(new_block(32 * KIB, NULL)));
}

TEST(cached_and_waiting_memory_is_released_before_an_allocation_fails)
{
    yoke_stream *streams[] = {new_stream(0), new_stream(0), new_stream(0)};
    size_t cap = cap_above_reserved(0, 48 * MIB);
    for (size_t round = 0; round < 9; round++) {
        yoke_stream *stream = streams[round % COUNT(streams)];
        unsigned *words = new_block((26 + 2 * round) * MIB, stream);
        set_words(words, 0, stream);
        assert_ok(add_to(words, 1, stream));
        assert_ok(round % 2 ? yoke_free(words) : yoke_free_on(words, stream));
        assert_true(memory_of(0).reserved_bytes <= cap);
    }
    for (size_t i = 0; i < COUNT(streams); i++)
        yoke_stream_destroy(streams[i]);
}

TEST(the_cache_of_a_destroyed_stream_is_not_stranded)
{
    cap_above_reserved(0, 40 * MIB);
    for (int round = 0; round < 4; round++) {
        yoke_stream *stream = new_stream(0);
        void *block = new_block(30 * MIB, stream);
        if (round % 2)
            assert_ok(yoke_free(block));
        yoke_stream_destroy(stream);
        if (round % 2 == 0)
            assert_ok(yoke_free(block));
    }
}

/* A block handed out early would get the late stream's addition on top of its new contents. */
TEST(a_freed_block_outlasts_a_use_hidden_in_a_struct_on_another_stream)
{
    yoke_stream *owner = new_stream(0), *late = new_stream(0);
    yoke_launch_config config = over_words(WORDS, late);
    unsigned *freed = new_words(0, owner), *fresh[8];
    order_streams(owner, late);
    gate_close(late);
    hidden_words hidden = {freed, 0, 1000, WORDS};
    assert_ok(yoke_launch(core.add_hidden, &config, YOKE_ARGS(hidden)));
    assert_ok(yoke_free(freed));
    for (size_t i = 0; i < COUNT(fresh); i++) {
        fresh[i] = new_words(5, owner);
        assert_false(fresh[i] == freed && stream_is_done(owner) && gate_holds());
    }
    gate_open();
    assert_ok(yoke_stream_synchronize(late));
    for (size_t i = 0; i < COUNT(fresh); i++) {
        assert_words(fresh[i], 5, owner);
        assert_ok(yoke_free(fresh[i]));
    }
    yoke_stream_destroy(owner);
    yoke_stream_destroy(late);
}

TEST(freed_pinned_memory_outlasts_the_copy_that_reads_it)
{
    yoke_stream *stream = new_stream(last_device());
    unsigned *words = new_words(1, stream), *source = new_pinned_words();
    gate_close(stream);
    assert_ok(yoke_copy(words, source, WORD_BYTES, stream));
    assert_ok(yoke_free(source));
    unsigned *next = new_pinned(WORD_BYTES);
    next[0] = next[WORDS - 1] = 0xff;
    gate_open();
    assert_words(words, 0, stream);
    assert_ok(yoke_free(next));
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

TEST(freeing_anything_but_a_live_block_is_refused_and_changes_nothing)
{
    unsigned *words = new_words(6, NULL), on_the_stack;
    char *pinned = new_pinned(4 * KIB), *freed = new_block(KIB, NULL);
    assert_ok(yoke_free(freed));
    void *wrong[] = {
        freed,     words + 1,          (char *)words + YOKE_ALIGNMENT, pinned + KIB, &on_the_stack,
        (void *)1, (void *)UINTPTR_MAX};
    uint64_t live = memory_of(0).live_bytes;
    for (size_t i = 0; i < COUNT(wrong); i++) {
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "0x", yoke_free(wrong[i]));
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "0x", yoke_free_on(wrong[i], NULL));
    }
    assert_int_equal(memory_of(0).live_bytes, live);
    assert_words(words, 6, NULL);
    assert_ok(yoke_free(words));
    assert_ok(yoke_free_on(pinned, NULL));
}

TEST(a_size_that_overflows_when_rounded_is_refused)
{
    size_t sizes[] = {SIZE_MAX, SIZE_MAX - YOKE_ALIGNMENT, SIZE_MAX - 2 * MIB, SIZE_MAX / 2 + 1};
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        void *pointer = sizes;
        yoke_status status = i % 2 ? yoke_alloc(sizes[i / 2], NULL, &pointer)
                                   : yoke_alloc_pinned(sizes[i / 2], &pointer);
        assert_true(status == YOKE_ERROR_OUT_OF_MEMORY || status == YOKE_ERROR_INVALID_ARGUMENT);
        assert_null(pointer);
    }
}

TEST(more_than_4_gib_in_one_piece_works_or_is_refused)
{
    needs(FILLS);
    unsigned *words, near = 1, far = 2;
    yoke_status status = yoke_alloc(4 * GIB + WORD_BYTES, NULL, (void **)&words);
    skip_unless(status != YOKE_ERROR_OUT_OF_MEMORY, "the device refuses 4 GiB in one piece");
    assert_ok(status);
    yoke_launch_config config = over_words(WORDS, NULL);
    hidden_words beyond = {words, 4 * GIB / sizeof *words, 40, WORDS};
    assert_ok(yoke_fill(words, &near, sizeof near, WORD_BYTES, NULL));
    assert_ok(yoke_fill(words + beyond.first, &far, sizeof far, WORD_BYTES, NULL));
    assert_ok(yoke_launch(core.add_hidden, &config, YOKE_ARGS(beyond)));
    assert_ok(add_to(words + beyond.first, 300, NULL));
    assert_words(words, 1, NULL);
    assert_words(words + beyond.first, 342, NULL);
    assert_ok(yoke_free(words));
    assert_ok(yoke_memory_trim(0));
}

typedef struct request {
    int device;
    size_t bytes;
    void *native_stream;
} request;

static void *note_and_refuse(void *context, int device, size_t bytes, void *native_stream)
{
    *(request *)context = (request){device, bytes, native_stream};
    return NULL;
}

static void spoil_the_note(void *context, int device, void *pointer, size_t bytes)
{
    *(request *)context = (request){~device, bytes, pointer};
}

TEST(a_memory_source_is_asked_in_place_of_the_driver)
{
    static request asked;
    yoke_stream *stream = new_stream(last_device());
    void *from_the_driver = new_block(30 * MIB, stream), *pointer;
    yoke_memory_source source = {&asked, note_and_refuse, spoil_the_note};
    assert_ok(yoke_memory_trim(last_device()));
    assert_ok(yoke_memory_use_source(&source));
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, "", yoke_alloc(30 * MIB, stream, &pointer));
    assert_ok(yoke_free(from_the_driver));
    assert_ok(yoke_memory_trim(last_device()));
    assert_int_equal(asked.device, last_device());
    assert_true(asked.bytes >= 30 * MIB);
    assert_ptr_equal(asked.native_stream, native_of(stream));

    assert_ok(yoke_memory_use_source(NULL));
    assert_ok(yoke_free(new_block(30 * MIB, stream)));
    yoke_stream_destroy(stream);
}

TEST(unregistering_a_buffer_waits_for_the_copies_into_it)
{
    static _Alignas(4096) unsigned buffer[4096];
    yoke_status status = yoke_host_register(buffer, sizeof buffer);
    skip_unless(status != YOKE_ERROR_UNSUPPORTED, "the backend cannot pin a caller's buffer");
    assert_ok(status);
    yoke_stream *stream = new_stream(last_device());
    unsigned *words = new_words(0, stream);
    for (int i = 0; i < 50; i++)
        assert_ok(add_to(words, 1, stream));
    assert_ok(yoke_copy(buffer + 1, words, WORD_BYTES, stream));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_free(buffer));
    assert_ok(yoke_host_unregister(buffer));
    assert_true(words_are(buffer + 1, 50));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_host_unregister(buffer));
    assert_ok(yoke_free(words));
    yoke_stream_destroy(stream);
}

/* Access cannot be taken back, so it goes only from the last device to the one before. */
TEST(peer_access_lets_a_kernel_reach_old_and_new_memory_of_another_device)
{
    needs_two_devices();
    int device = last_device(), peer = device - 1;
    bool possible;
    assert_ok(yoke_peer_possible(device, peer, &possible));
    if (!possible) {
        assert_fails(YOKE_ERROR_UNSUPPORTED, "", yoke_peer_enable(device, peer));
        return;
    }
    yoke_stream *here = current_stream(device), *there = current_stream(peer);
    unsigned *words[2] = {new_words(1, there)};
    assert_ok(yoke_peer_enable(device, peer));
    assert_ok(yoke_peer_enable(device, peer));
    words[1] = new_block(30 * MIB, there);
    assert_ok(yoke_copy(words[1], words[0], WORD_BYTES, there));
    order_streams(there, here);
    for (size_t i = 0; i < COUNT(words); i++) {
        assert_ok(add_to(words[i], 2, here));
        assert_words(words[i], 3, here);
        assert_ok(yoke_free(words[i]));
    }
}

CORE_GROUP(memory, CORE_TEST(zero_bytes_gives_null_and_null_can_be_freed),
           CORE_TEST(live_blocks_are_aligned_and_never_overlap),
           CORE_TEST(statistics_follow_allocations_frees_and_trims),
           CORE_TEST(the_device_reports_free_and_total_memory),
           CORE_TEST(running_out_of_memory_gives_the_figures_and_is_survived),
           CORE_TEST(a_cap_refuses_what_would_pass_it_until_it_is_lifted),
           CORE_TEST(a_small_cap_still_allows_what_fits),
           CORE_TEST(cached_and_waiting_memory_is_released_before_an_allocation_fails),
           CORE_TEST(the_cache_of_a_destroyed_stream_is_not_stranded),
           CORE_TEST(a_freed_block_outlasts_a_use_hidden_in_a_struct_on_another_stream),
           CORE_TEST(freed_pinned_memory_outlasts_the_copy_that_reads_it),
           CORE_TEST(freeing_anything_but_a_live_block_is_refused_and_changes_nothing),
           CORE_TEST(a_size_that_overflows_when_rounded_is_refused),
           CORE_TEST(more_than_4_gib_in_one_piece_works_or_is_refused),
           CORE_TEST(a_memory_source_is_asked_in_place_of_the_driver),
           CORE_TEST(unregistering_a_buffer_waits_for_the_copies_into_it),
           CORE_TEST(peer_access_lets_a_kernel_reach_old_and_new_memory_of_another_device))
