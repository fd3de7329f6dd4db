/* Limits to plan and check against, of no real card. */
#ifndef TESTS_UNIT_PLANNING_DEVICES_H
#define TESTS_UNIT_PLANNING_DEVICES_H

#include "support/check.h"

static inline yoke_device_properties device_with_sub_group(uint64_t size)
{
    return (yoke_device_properties){
        .name = "a paper GPU",
        .compute_units = 10,
        .max_unit_threads = 2048,
        .min_sub_group = size,
        .max_sub_group = size,
        .load_bytes = 16,
        .max_grid = {INT32_MAX, 65535, 65535},
        .max_block = {1024, 1024, 64},
        .max_block_threads = 1024,
        .max_shared_bytes = 232448,
        .reserved_shared_bytes = 1024,
        .max_argument_bytes = 4096,
    };
}

#endif
