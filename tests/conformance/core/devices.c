#include <stdio.h>

#include "conformance/core/fixture.h"

TEST(exactly_one_backend_is_reported_as_chosen)
{
    const char *name;
    int count, chosen = 0;
    assert_ok(yoke_accelerator(&name));
    assert_ok(yoke_backend_count(&count));
    for (int i = 0; i < count; i++) {
        yoke_backend_report report;
        bool is_accelerator;
        assert_ok(yoke_backend_describe(i, &report));
        assert_ok(yoke_backend_is_accelerator(report.name, &is_accelerator));
        assert_int_equal(report.is_accelerator, is_accelerator);
        assert_true(report.reason[0]);
        assert_int_equal(report.chosen, strcmp(report.name, name) == 0);
        if (report.chosen)
            assert_int_equal(report.device_count, device_count());
        chosen += report.chosen;
    }
    assert_int_equal(chosen, 1);
}

TEST(the_choice_cannot_be_changed_afterwards)
{
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", yoke_accelerator_prefer("auto"));
}

static void check_limits(const yoke_device_properties *device)
{
    assert_in_range(device->max_allocation_bytes, MIB, device->memory_bytes);
    assert_true(device->compute_units >= 1);
    assert_in_range(device->min_sub_group, 1, device->max_sub_group);
    assert_true(device->max_block_threads >= BLOCK);
    assert_in_range(device->max_block.x, BLOCK, device->max_block_threads);
    assert_in_range(device->max_block.y, 1, device->max_block_threads);
    assert_in_range(device->max_block.z, 1, device->max_block_threads);
    assert_in_range(device->max_grid.x, UINT16_MAX, UINT32_MAX);
    assert_in_range(device->max_grid.y, UINT16_MAX, UINT32_MAX);
    assert_in_range(device->max_grid.z, UINT16_MAX, UINT32_MAX);
    assert_true(device->max_shared_bytes >= 16 * KIB);
    assert_true(device->max_argument_bytes >= KIB);
    assert_int_equal(device->max_cluster_blocks > 1, !!(device->features & YOKE_FEATURE_CLUSTERS));
}

TEST(every_device_has_names_and_usable_limits)
{
    for (int index = 0; index < device_count(); index++) {
        yoke_device_properties device = properties_of(index);
        assert_in_range(strnlen(device.name, sizeof device.name), 1, sizeof device.name - 1);
        assert_in_range(strnlen(device.target, sizeof device.target), 1, sizeof device.target - 1);
        assert_true(device.architecture[0]);
        check_limits(&device);
    }
}

TEST(devices_can_be_told_apart)
{
    needs_two_devices();
    yoke_device_properties first = properties_of(0), last = properties_of(last_device());
    assert_memory_not_equal(first.uuid, last.uuid, sizeof first.uuid);
}

TEST(an_older_caller_gets_only_the_properties_it_has_room_for)
{
    yoke_device_properties whole = properties_of(0), part, untouched;
    size_t known = offsetof(yoke_device_properties, max_cluster_blocks);
    memset(&part, 0x5a, sizeof part);
    untouched = part;
    yoke_status status = yoke_device_describe_sized(0, &part, known);
    if (status == YOKE_OK)
        assert_memory_equal(&part, &whole, known);
    else
        assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "", status);
    assert_int_equal(part.max_cluster_blocks, untouched.max_cluster_blocks);
}

TEST(a_newer_caller_gets_zero_for_unknown_properties)
{
    struct {
        yoke_device_properties known;
        uint64_t unknown;
    } newer = {.unknown = 7};
    assert_ok(yoke_device_describe_sized(0, &newer.known, sizeof newer));
    assert_int_equal(newer.known.memory_bytes, properties_of(0).memory_bytes);
    assert_int_equal(newer.unknown, 0);
}

static bool in_range(yoke_vendor vendor, uint32_t lowest, uint32_t highest)
{
    bool inside;
    assert_ok(yoke_device_in_range(0, vendor, lowest, highest, &inside));
    return inside;
}

TEST(the_capability_gate_includes_both_bounds)
{
    yoke_device_properties device = properties_of(0);
    uint32_t own = device.capability;
    assert_true(in_range(device.vendor, YOKE_NO_BOUND, YOKE_NO_BOUND));
    assert_true(in_range(device.vendor, own, own));
    assert_true(in_range(device.vendor, own, YOKE_NO_BOUND));
    assert_true(in_range(device.vendor, YOKE_NO_BOUND, own + 1));
    assert_false(in_range(device.vendor, own + 1, YOKE_NO_BOUND));
    if (own > 1)
        assert_false(in_range(device.vendor, YOKE_NO_BOUND, own - 1));
}

TEST(the_capability_gate_never_passes_another_vendor)
{
    yoke_device_properties device = properties_of(0);
    for (yoke_vendor vendor = YOKE_VENDOR_OTHER; vendor <= YOKE_VENDOR_CPU; vendor++)
        assert_int_equal(in_range(vendor, device.capability, YOKE_NO_BOUND),
                         vendor == device.vendor);
}

TEST(each_device_can_be_made_current)
{
    int previous;
    for (int device = last_device(); device >= 0; device--) {
        int before = current_device();
        assert_ok(yoke_device_exchange(device, &previous));
        assert_int_equal(previous, before);
        assert_int_equal(current_device(), device);
        assert_ok(yoke_device_set(YOKE_CURRENT_DEVICE));
        assert_int_equal(current_device(), device);
        yoke_device_properties named = properties_of(device);
        yoke_device_properties current = properties_of(YOKE_CURRENT_DEVICE);
        assert_memory_equal(named.uuid, current.uuid, sizeof named.uuid);
    }
}

TEST(an_index_out_of_range_is_named_with_the_count)
{
    char count[16];
    snprintf(count, sizeof count, "%d", device_count());
    assert_fails(YOKE_ERROR_INVALID_DEVICE, "777", yoke_device_set(777));
    assert_fails(YOKE_ERROR_INVALID_DEVICE, count, yoke_device_set(777));
}

TEST(synchronising_a_device_waits_for_all_its_streams_from_any_device)
{
    yoke_stream *streams[] = {new_stream(last_device()), current_stream(last_device())};
    unsigned *words[] = {new_pinned_words(), new_pinned_words()};
    for (int round = 0; round < 20; round++)
        for (int i = 0; i < 2; i++)
            assert_ok(add_to(words[i], 1, streams[i]));
    assert_ok(yoke_device_synchronize(last_device()));
    for (int i = 0; i < 2; i++) {
        assert_true(words_are(words[i], 20));
        assert_ok(yoke_free(words[i]));
    }
    yoke_stream_destroy(streams[0]);
}

TEST(a_pointer_tells_its_device)
{
    int owner;
    for (int device = 0; device < device_count(); device++) {
        char *block = new_block(1000, current_stream(device));
        assert_ok(yoke_pointer_device(block, &owner));
        assert_int_equal(owner, device);
        assert_ok(yoke_pointer_device(block + 999, &owner));
        assert_int_equal(owner, device);
        assert_ok(yoke_free(block));
    }
    void *pinned = new_pinned(1);
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "host", yoke_pointer_device(pinned, &owner));
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "host", yoke_pointer_device(&owner, &owner));
    assert_ok(yoke_free(pinned));
}

TEST(a_native_device_leads_back_to_its_index)
{
    for (int device = 0; device < device_count(); device++) {
        void *native, *again, *context;
        int found;
        yoke_status status = yoke_device_native(device, &native, NULL);
        skip_unless(status != YOKE_ERROR_UNSUPPORTED, "the backend has no native devices");
        assert_ok(status);
        assert_ok(yoke_device_from_native(native, &found));
        assert_ok(yoke_device_native(found, &again, &context));
        assert_ptr_equal(again, native);
        /* Devices that share one handle all lead to the first of them. */
        assert_in_range(found, 0, device);
    }
}

TEST(ranges_nest_and_an_unmatched_pop_is_refused)
{
    assert_ok(yoke_range_push("outer"));
    assert_ok(yoke_range_push("%s%n"));
    assert_ok(yoke_range_pop());
    assert_ok(yoke_range_pop());
    assert_fails(YOKE_ERROR_INVALID_ARGUMENT, "range", yoke_range_pop());
}

CORE_GROUP(devices, CORE_TEST(exactly_one_backend_is_reported_as_chosen),
           CORE_TEST(the_choice_cannot_be_changed_afterwards),
           CORE_TEST(every_device_has_names_and_usable_limits),
           CORE_TEST(devices_can_be_told_apart),
           CORE_TEST(an_older_caller_gets_only_the_properties_it_has_room_for),
           CORE_TEST(a_newer_caller_gets_zero_for_unknown_properties),
           CORE_TEST(the_capability_gate_includes_both_bounds),
           CORE_TEST(the_capability_gate_never_passes_another_vendor),
           CORE_TEST(each_device_can_be_made_current),
           CORE_TEST(an_index_out_of_range_is_named_with_the_count),
           CORE_TEST(synchronising_a_device_waits_for_all_its_streams_from_any_device),
           CORE_TEST(a_pointer_tells_its_device),
           CORE_TEST(a_native_device_leads_back_to_its_index),
           CORE_TEST(ranges_nest_and_an_unmatched_pop_is_refused))
