/* What one block of the kernel report_lane must report, at whatever sub-group size it had. */
#ifndef TESTS_CONFORMANCE_DIALECT_LANE_CHECKS_H
#define TESTS_CONFORMANCE_DIALECT_LANE_CHECKS_H

#include <math.h>

#include "conformance/dialect/dialect_data.h"

/* The kernel's input. */
void draw_lane_values(lane_report *reports, uint32_t threads);

void check_lane_layout(const lane_report *reports, uint32_t threads);
void check_lane_votes(const lane_report *reports, uint32_t threads);
void check_lane_barrier(const lane_report *reports, uint32_t threads);
void check_lane_sums(const lane_report *reports, uint32_t threads);

#endif
