#include "conformance/dialect/lane_checks.h"

#include "support/check.h"
#include "support/random.h"

/* Of many magnitudes, so that the order of a sum shows in its result. */
void draw_lane_values(lane_report *reports, uint32_t threads)
{
    uint64_t seed = threads;
    for (uint32_t rank = 0; rank < threads; rank++) {
        float fraction = (float)random_below(&seed, 2000001) / 1e6F - 1;
        reports[rank] = (lane_report){.value = ldexpf(fraction, (int)random_below(&seed, 12))};
    }
}

void check_lane_layout(const lane_report *reports, uint32_t threads)
{
    for (uint32_t rank = 0; rank < threads; rank++) {
        const lane_report *report = &reports[rank];
        uint32_t size = reports[0].size;
        assert_in_range(size, 1, 64);
        assert_int_equal(report->size, size);
        assert_int_equal(report->id, rank / size);
        assert_int_equal(report->lane, rank % size);
        assert_int_equal(report->count, (threads + size - 1) / size);
        assert_int_equal(report->lanes, report->id < threads / size ? size : threads % size);
    }
}

void check_lane_votes(const lane_report *reports, uint32_t threads)
{
    for (const lane_report *report = reports; report < reports + threads; report++) {
        const lane_report *first = report - report->lane;
        uint64_t ballot = 0;
        for (uint32_t lane = 0; lane < report->lanes; lane++)
            ballot |= (uint64_t)(first[lane].value > 0) << lane;
        assert_int_equal(report->ballot, ballot);
        assert_true(report->any_one && report->all_every);
        assert_false(report->any_none || report->all_but_one);
    }
}

void check_lane_barrier(const lane_report *reports, uint32_t threads)
{
    for (uint32_t rank = 0; rank < threads; rank++) {
        uint32_t lane = reports[rank].lane, next = (lane + 1) % reports[rank].lanes;
        assert_int_equal(reports[rank].through_shared, rank - lane + next);
    }
}

static float pairwise_sum(const lane_report *reports, uint32_t count)
{
    if (count <= 1)
        return reports->value;
    uint32_t left = 1;
    while (2 * left < count)
        left *= 2;
    return pairwise_sum(reports, left) + pairwise_sum(reports + left, count - left);
}

void check_lane_sums(const lane_report *reports, uint32_t threads)
{
    for (const lane_report *report = reports; report < reports + threads; report++) {
        float sub_group_sum = pairwise_sum(report - report->lane, report->lanes);
        float block_sum = pairwise_sum(reports, threads);
        assert_memory_equal(&report->sub_group_sum, &sub_group_sum, sizeof(float));
        assert_memory_equal(&report->block_sum, &block_sum, sizeof(float));
    }
}
