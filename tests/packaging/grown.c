/* Runs against a library whose growable structs have another size than this program's. Built with
 * -DNEWER_THAN_LIBRARY, the program is the one whose structs end in `added_later`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <yoke/yoke.h>

#define EXPECT(condition) expect(condition, #condition)

static void expect(bool holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "false: %s\nlast error: %s\n", condition, yoke_last_error()->message);
        exit(1);
    }
}

/* Zeroed memory, where touching one byte past the end is a crash. */
static void *before_a_cliff(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(bytes <= page && pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return pages + page - bytes;
}

#define DECLARE(type, name) type *name = before_a_cliff(sizeof(type)) // NOLINT: `type` is a type

static void planning_keeps_to_the_sizes_given(const yoke_device_properties *device)
{
    DECLARE(yoke_tiling, tiling);
    DECLARE(yoke_plan, plan);
    tiling->axes[0] = (yoke_axis){.label = 'N', .extent = 100};
    tiling->levels[0] = (yoke_level){.scope = YOKE_SCOPE_BLOCKS, .cuts = {{'N', 10, 0, 0}}};
    EXPECT(yoke_plan_make(device, tiling, plan) == YOKE_OK && plan->grid.x == 10);
}

static void memory_keeps_to_the_sizes_given(void)
{
    DECLARE(yoke_memory_stats, stats);
    DECLARE(yoke_backend_report, report);
    EXPECT(yoke_memory_describe(0, stats) == YOKE_OK && stats->live_blocks == 1);
    EXPECT(yoke_backend_describe(0, report) == YOKE_OK && report->name);
}

int main(void)
{
    DECLARE(yoke_device_properties, device);
    DECLARE(yoke_compile_options, options);
    DECLARE(yoke_kernel_properties, properties);
    DECLARE(yoke_launch_config, config);
    EXPECT(yoke_device_describe(0, device) == YOKE_OK && device->vendor == YOKE_VENDOR_CPU);

    yoke_module *module;
    yoke_kernel *store;
    options->defines = (const char *[]){"VALUE=42"};
    options->define_count = 1;
    EXPECT(yoke_module_compile("YOKE_KERNEL void store(YOKE_GLOBAL int *x) { *x = VALUE; }",
                               options, &module) == YOKE_OK);
    EXPECT(yoke_module_kernel(module, "store", &store) == YOKE_OK);
    EXPECT(yoke_kernel_describe(store, 0, properties) == YOKE_OK);
    EXPECT(properties->parameter_count == 1);

    void *x;
    int value = 0;
    yoke_prepared *prepared;
    config->grid = config->block = (yoke_dim)YOKE_DIM(1);
    EXPECT(yoke_alloc(sizeof value, NULL, &x) == YOKE_OK);
    EXPECT(yoke_launch_check(device, properties, config) == YOKE_OK);
    EXPECT(yoke_prepared_create(store, config, &prepared) == YOKE_OK);
    EXPECT(yoke_launch(store, config, YOKE_ARGS(x)) == YOKE_OK);
    EXPECT(yoke_copy(&value, x, sizeof value, NULL) == YOKE_OK && value == 42);

    planning_keeps_to_the_sizes_given(device);
    memory_keeps_to_the_sizes_given();

#ifdef NEWER_THAN_LIBRARY
    device->added_later = 1;
    EXPECT(yoke_device_describe(0, device) == YOKE_OK && device->added_later == 0);
    config->added_later = options->added_later = 1;
    EXPECT(yoke_launch(store, config, YOKE_ARGS(x)) == YOKE_ERROR_UNSUPPORTED);
    EXPECT(strstr(yoke_last_error()->message, "newer than this yoke library") != NULL);
    EXPECT(yoke_module_compile("", options, &module) == YOKE_ERROR_UNSUPPORTED);
#endif
    return 0;
}
