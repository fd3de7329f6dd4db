/* What the cache takes from the driver or the host, and what it gives back. */
#include "support/random.h"
#include "unit/core/fixture.h"

TEST(freed_neighbours_merge_in_any_order)
{
    enum { PIECES = 16, PIECE = 2 << 20 };
    start_stepped(0);
    void *whole = new_block((size_t)PIECES * PIECE, NULL), *pieces[PIECES];
    for (uint64_t seed = 0; seed < 20; seed++) {
        assert_ok(yoke_free(whole));
        for (int i = 0; i < PIECES; i++)
            pieces[i] = new_block(PIECE, NULL);
        uint64_t order = seed;
        for (int left = PIECES; left; left--) {
            uint64_t chosen = random_below(&order, (uint64_t)left);
            assert_ok(yoke_free(pieces[chosen]));
            pieces[chosen] = pieces[left - 1];
        }
        assert_ptr_equal(new_block((size_t)PIECES * PIECE, NULL), whole);
    }
    assert_int_equal(stepped_calls(SLOT_ALLOCATE), 1);
}

TEST(a_full_device_is_drained_and_emptied_before_an_allocation_fails)
{
    start_stepped(WITH_EVERYTHING);
    lane lanes[] = {new_lane(0), new_lane(0), new_lane(0)};
    for (size_t i = 0; i < COUNT(lanes); i++) {
        unsigned *word = new_block(300 * MIB, lanes[i].stream);
        assert_ok(add_one(word, lanes[(i + 1) % COUNT(lanes)].stream));
        assert_ok(yoke_free(word));
    }
    yoke_stream_destroy(lanes[1].stream);
    new_block(STEPPED_MEMORY_BYTES, lanes[0].stream);
    assert_int_equal(stepped_alive(KIND_MEMORY), 1);
}

TEST(running_out_gives_asked_live_cached_and_free_bytes)
{
    start_stepped(0);
    void *pointer;
    new_block(800 * MIB, NULL);
    new_block(MIB, NULL);
    char figures[128];
    snprintf(figures, sizeof figures, "%zu bytes asked, %zu live, %zu cached, %zu free", 400 * MIB,
             801 * MIB, MIB, 222 * MIB);
    assert_fails(YOKE_ERROR_OUT_OF_MEMORY, figures, yoke_alloc(400 * MIB, NULL, &pointer));
    assert_int_equal(yoke_last_error()->allowed, 222 * MIB);
}

TEST(memory_stays_bounded_beside_a_stream_that_never_finishes)
{
    start_stepped(0);
    lane owner = new_lane(0), stuck = new_lane(1);
    for (int i = 0; i < 500; i++) {
        void *block = new_block(32 * MIB, owner.stream);
        give_work(stuck.stream);
        assert_ok(yoke_free(block));
    }
    assert_true(memory_of(0).peak_reserved_bytes <= STEPPED_MEMORY_BYTES / 2);
    assert_int_equal(stepped_waits(), 0);
}

typedef struct host_pool {
    size_t lent_bytes, misalignment;
    void *native_stream;
} host_pool;

static void *lend(void *context, int device, size_t bytes, void *native_stream)
{
    host_pool *pool = context;
    assert_int_equal(stepped_context(), device);
    pool->lent_bytes += bytes;
    pool->native_stream = native_stream;
    return (char *)stepped_foreign_memory(device, YOKE_SPACE_DEVICE, bytes + KIB) +
           pool->misalignment;
}

static void take_back(void *context, int device, void *pointer, size_t bytes)
{
    host_pool *pool = context;
    assert_int_equal(stepped_context(), device);
    pool->lent_bytes -= bytes;
    stepped_release_memory((char *)pointer - pool->misalignment);
}

TEST(memory_from_a_source_is_used_like_any_other_and_returns_to_it)
{
    start_stepped(WITH_EVERYTHING);
    host_pool pool = {.misalignment = YOKE_ALIGNMENT};
    lane work = new_lane(2);
    assert_ok(yoke_memory_use_source(&(yoke_memory_source){&pool, lend, take_back}));
    unsigned *small = new_block(sizeof *small, work.stream),
             *large = new_block(30 * MIB, work.stream);
    assert_ptr_equal(pool.native_stream, work.queue);
    assert_int_equal(pool.lent_bytes, memory_of(2).reserved_bytes);
    assert_int_equal(stepped_calls(SLOT_ALLOCATE), 0);
    new_pinned(1);
    assert_int_equal(stepped_calls(SLOT_ALLOCATE), 1);

    assert_ok(yoke_memory_use_source(NULL));
    assert_refused(YOKE_RULE_POINTER_DEVICE, 2, 0, add_one(large + 30 * MIB / 4 - 1, NULL));
    assert_ok(add_one(small, work.stream));
    assert_ok(add_one(large, work.stream));
    assert_ok(yoke_free(small));
    assert_ok(yoke_free(large));
    assert_ok(yoke_memory_trim(2));
    assert_int_equal(pool.lent_bytes, 0);
}

TEST(misaligned_memory_from_a_source_is_refused_and_returned)
{
    start_stepped(WITH_EVERYTHING);
    host_pool pool = {.misalignment = 16};
    void *pointer;
    assert_ok(yoke_memory_use_source(&(yoke_memory_source){&pool, lend, take_back}));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "aligned", yoke_alloc(1, NULL, &pointer));
    assert_int_equal(pool.lent_bytes + memory_of(0).reserved_bytes, 0);
}

static void *take_next(void *next, __attribute__((unused)) int device, size_t bytes,
                       __attribute__((unused)) void *native_stream)
{
    return (*(char **)next += bytes) - bytes;
}

/* Drivers lay the memory of several devices side by side in one address space. */
TEST(a_block_of_another_device_is_refused_though_it_starts_where_this_devices_cache_ends)
{
    start_stepped(0);
    char *next = stepped_foreign_memory(1, YOKE_SPACE_DEVICE, 64 * MIB);
    assert_ok(yoke_memory_use_source(&(yoke_memory_source){&next, take_next, take_back}));
    new_block(1, NULL);
    assert_refused(YOKE_RULE_POINTER_DEVICE, 1, 0, add_one(new_block(4, current_stream(1)), NULL));
}

TEST(every_byte_of_a_block_leads_to_it_and_none_beyond)
{
    enum { BLOCKS = 300 };
    start_stepped(WITH_FILL);
    char *blocks[BLOCKS];
    size_t sizes[BLOCKS];
    uint64_t seed = 5;
    for (int i = 0; i < BLOCKS; i++) {
        sizes[i] = 1 + random_below(&seed, (size_t)2 << random_below(&seed, 23));
        blocks[i] = new_block(sizes[i], NULL);
    }
    for (int i = 0; i < BLOCKS; i += 2)
        assert_ok(yoke_free(blocks[i]));
    for (int i = 0; i < BLOCKS; i++) {
        size_t offset = random_below(&seed, sizes[i]), room = i % 2 ? sizes[i] - offset : 0;
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "",
                     yoke_fill(blocks[i] + offset, "", 1, room + 1, NULL));
        assert_int_equal(yoke_last_error()->allowed, room);
        assert_ok(yoke_fill(blocks[i] + offset, "", 1, room, NULL));
    }
}

UNIT_GROUP(
    allocator, UNIT_TEST(freed_neighbours_merge_in_any_order),
    UNIT_TEST(a_full_device_is_drained_and_emptied_before_an_allocation_fails),
    UNIT_TEST(running_out_gives_asked_live_cached_and_free_bytes),
    UNIT_TEST(memory_stays_bounded_beside_a_stream_that_never_finishes),
    UNIT_TEST(memory_from_a_source_is_used_like_any_other_and_returns_to_it),
    UNIT_TEST(misaligned_memory_from_a_source_is_refused_and_returned),
    UNIT_TEST(a_block_of_another_device_is_refused_though_it_starts_where_this_devices_cache_ends),
    UNIT_TEST(every_byte_of_a_block_leads_to_it_and_none_beyond))
