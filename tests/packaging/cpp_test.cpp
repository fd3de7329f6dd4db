#include <array>
#include <string>
#include <vector>

#include <yoke/yoke.hpp>

extern "C" {
#include "support/check.h"
}

static_assert(!std::is_move_constructible_v<yoke::device_guard>);
static_assert(!std::is_move_constructible_v<yoke::multi_stream_guard>);
static_assert(sizeof(yoke::stream_guard) == sizeof(yoke_guard));
static_assert(sizeof(yoke::memory<float>) == sizeof(float *));

static const char source[] = "typedef struct { int scale, offset; } line;\n"
                             "YOKE_KERNEL void apply(YOKE_GLOBAL int *x, line f, float extra) {\n"
                             "    if (x) *x = *x * f.scale + f.offset + (int)extra;\n"
                             "}\n"
                             "YOKE_KERNEL void nothing(void) {}\n";

struct line {
    int scale, offset;
};

struct interruption {};

static int current_device()
{
    int device = -1;
    assert_ok(yoke_device_get(&device));
    return device;
}

static int last_device()
{
    int count = 0;
    assert_ok(yoke_device_count(&count));
    return count - 1;
}

static yoke_stream *current_stream(int device)
{
    yoke_stream *stream = nullptr;
    assert_ok(yoke_stream_get(device, &stream));
    return stream;
}

static uint64_t live_blocks(int device)
{
    yoke_memory_stats stats;
    assert_ok(yoke_memory_describe(device, &stats));
    return stats.live_blocks;
}

static yoke_launch_config one_thread()
{
    yoke_launch_config config{};
    config.grid = config.block = YOKE_DIM(1);
    return config;
}

static yoke::memory<int> upload(int value)
{
    auto x = yoke::alloc<int>(1);
    yoke::check(yoke_copy(x.get(), &value, sizeof value, nullptr));
    return x;
}

static int download(const yoke::memory<int> &x)
{
    int value = 0;
    yoke::check(yoke_copy(&value, x.get(), sizeof value, nullptr));
    return value;
}

template <class Exception, class Work> static Exception thrown_by(Work work)
{
    try {
        work();
    } catch (const Exception &exception) {
        return exception;
    }
    fail_msg("%s", "nothing was thrown");
    abort();
}

TEST(guards_restore_when_an_exception_passes)
{
    int last = last_device();
    yoke::stream stream = yoke::stream_create(last);
    yoke_stream *before = current_stream(last);
    thrown_by<interruption>([&] {
        yoke::device_guard guard(last);
        assert_int_equal(current_device(), last);
        throw interruption();
    });
    assert_int_equal(current_device(), 0);
    thrown_by<interruption>([&] {
        yoke::stream_guard guard(stream.get());
        assert_int_equal(current_device(), last);
        assert_ptr_equal(current_stream(last), stream.get());
        throw interruption();
    });
    assert_int_equal(current_device(), 0);
    assert_ptr_equal(current_stream(last), before);
}

TEST(an_error_keeps_its_details_through_later_failures)
{
    auto error = thrown_by<yoke::error>([] { yoke::device_guard guard(77); });
    assert_int_not_equal(yoke_event_create(0, nullptr), YOKE_OK);
    assert_int_equal(error.status(), YOKE_ERROR_INVALID_DEVICE);
    assert_non_null(strstr(error.what(), "77"));
    assert_string_equal(error.details().message, error.what());
}

TEST(optional_guards_switch_only_while_they_hold_a_value)
{
    int last = last_device();
    yoke::stream stream = yoke::stream_create(last);
    {
        yoke::optional_device_guard guard;
        assert_int_equal(current_device(), 0);
        guard.reset(last);
        assert_int_equal(current_device(), last);
        guard.reset();
        assert_int_equal(current_device(), 0);
        guard.reset(last);
    }
    assert_int_equal(current_device(), 0);

    yoke::optional_stream_guard guard(stream.get());
    assert_ptr_equal(current_stream(YOKE_CURRENT_DEVICE), stream.get());
    guard.reset(std::nullopt);
    assert_int_equal(current_device(), 0);
    assert_ptr_not_equal(current_stream(last), stream.get());
}

TEST(a_multi_stream_guard_sets_each_stream_and_keeps_the_device)
{
    int last = last_device();
    yoke::stream first = yoke::stream_create(0), hidden = yoke::stream_create(last),
                 second = yoke::stream_create(last);
    std::array before{current_stream(0), current_stream(last)};
    {
        yoke::multi_stream_guard guard({first.get(), hidden.get(), second.get()});
        assert_int_equal(current_device(), 0);
        assert_ptr_equal(current_stream(0), last ? first.get() : second.get());
        assert_ptr_equal(current_stream(last), second.get());

        yoke::multi_stream_guard inner(std::vector{hidden.get()});
        assert_ptr_equal(current_stream(last), hidden.get());
    }
    assert_int_equal(current_device(), 0);
    assert_ptr_equal(current_stream(0), before[0]);
    assert_ptr_equal(current_stream(last), before[1]);
}

TEST(memory_is_freed_once_by_its_last_owner)
{
    for (int device : {0, YOKE_PINNED_MEMORY}) {
        uint64_t before = live_blocks(device);
        auto first = device == 0 ? yoke::alloc<double>(8) : yoke::alloc_pinned<double>(8);
        {
            yoke::memory<double> second = std::move(first);
            assert_int_equal(live_blocks(device), before + 1);
        }
        assert_int_equal(live_blocks(device), before);
    }
}

TEST(a_count_whose_size_overflows_is_refused)
{
    auto error = thrown_by<yoke::error>([] { yoke::alloc<double>(SIZE_MAX / sizeof(double) + 2); });
    assert_int_equal(error.status(), YOKE_ERROR_OUT_OF_MEMORY);
}

TEST(a_launch_passes_pointers_structs_and_numbers)
{
    yoke::module module = yoke::module_compile(source);
    yoke_kernel *apply = yoke::module_kernel(module, "apply");
    auto x = upload(5);
    yoke::launch(apply, one_thread(), x.get(), line{2, 3}, 4.0F);
    yoke::launch(apply, one_thread(), nullptr, line{0, 0}, 0.0F);
    yoke::launch(yoke::module_kernel(module, "nothing"), one_thread());
    yoke::launch(yoke::prepared_create(apply, one_thread()), nullptr, YOKE_UNCHECKED(x.get()),
                 line{10, 0}, 1.0F);

    yoke::event done = yoke::event_create();
    yoke::check(yoke_event_record(done.get(), nullptr));
    yoke::check(yoke_event_synchronize(done.get()));
    assert_int_equal(download(x), 171);
}

TEST(a_refused_launch_throws_its_rule)
{
    yoke::module module = yoke::module_compile(source);
    auto error = thrown_by<yoke::error>([&] {
        yoke::launch(yoke::module_kernel(module, "apply"), one_thread(), nullptr, line{}, 1);
    });
    assert_int_equal(error.status(), YOKE_ERROR_LAUNCH_REFUSED);
    assert_int_equal(error.details().rule, YOKE_RULE_ARGUMENT_KIND);
    assert_int_equal(error.details().argument, 2);
}

TEST(a_batch_closes_however_its_work_ends)
{
    yoke::module module = yoke::module_compile(source);
    yoke_kernel *apply = yoke::module_kernel(module, "apply");
    auto x = upload(1);
    auto double_it = [&] { yoke::launch(apply, one_thread(), x.get(), line{2, 0}, 0.0F); };
    yoke::batch(nullptr, double_it);
    thrown_by<interruption>([&] {
        yoke::batch(nullptr, [&] {
            double_it();
            throw interruption();
        });
    });
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "batch", yoke_batch_end(nullptr));
    assert_int_equal(download(x), 4);
}

TEST(a_graph_can_be_recorded_after_an_exception_abandons_one)
{
    yoke::module module = yoke::module_compile(source);
    yoke_kernel *apply = yoke::module_kernel(module, "apply");
    yoke::stream stream = yoke::stream_create();
    yoke::stream_guard guard(stream.get());
    auto x = upload(1);
    auto double_it = [&] { yoke::launch(apply, one_thread(), x.get(), line{2, 0}, 0.0F); };
    thrown_by<interruption>([&] {
        yoke::graph_record(nullptr, [&] {
            double_it();
            throw interruption();
        });
    });

    yoke::graph graph = yoke::graph_record(nullptr, double_it);
    yoke::check(yoke_graph_launch(graph.get(), nullptr));
    yoke::graph_update(graph, 0, apply, one_thread(), x.get(), line{5, 1}, 0.0F);
    yoke::check(yoke_graph_launch(graph.get(), nullptr));
    assert_int_equal(download(x), 11);
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(guards_restore_when_an_exception_passes),
        cmocka_unit_test(an_error_keeps_its_details_through_later_failures),
        cmocka_unit_test(optional_guards_switch_only_while_they_hold_a_value),
        cmocka_unit_test(a_multi_stream_guard_sets_each_stream_and_keeps_the_device),
        cmocka_unit_test(memory_is_freed_once_by_its_last_owner),
        cmocka_unit_test(a_count_whose_size_overflows_is_refused),
        cmocka_unit_test(a_launch_passes_pointers_structs_and_numbers),
        cmocka_unit_test(a_refused_launch_throws_its_rule),
        cmocka_unit_test(a_batch_closes_however_its_work_ends),
        cmocka_unit_test(a_graph_can_be_recorded_after_an_exception_abandons_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
