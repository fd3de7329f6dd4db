#include <yoke/occupancy.h>

#include <inttypes.h>

#include "base/sized.h"
#include "device/current.h"
#include "kernel/function.h"
#include "kernel/rules.h"

/* Large enough to hide latency, and small enough that several fit a compute unit. */
enum { USUAL_BLOCK_THREADS = 256 };

typedef struct subject {
    yk_function *function;
    yk_launch_limits limits;
} subject;

static yoke_status load(yoke_kernel *kernel, int device, subject *s)
{
    YK_TRY(yk_start());
    YK_TRY(yk_device_resolve(&device));
    YK_TRY(yk_kernel_on(kernel, device, &s->function));
    s->limits = (yk_launch_limits){&yk.devices[device], &s->function->loaded.properties,
                                   s->function->name, device};
    return YOKE_OK;
}

/* The lower of a figure and a limit that is 0 for none. */
static uint64_t at_most(uint64_t figure, uint64_t limit)
{
    return limit && limit < figure ? limit : figure;
}

static uint64_t most_threads(const subject *s)
{
    return at_most(s->limits.device->max_block_threads, s->limits.kernel->max_block_threads);
}

static uint64_t sub_group_size(const subject *s)
{
    uint64_t size = s->limits.kernel->sub_group;
    size = size ? size : s->limits.device->max_sub_group;
    return size ? size : 1;
}

static yoke_status resident_blocks(const subject *s, uint64_t threads, size_t shared_bytes,
                                   uint64_t *blocks)
{
    *blocks = 0;
    if (threads > most_threads(s) ||
        shared_bytes > yk_rules_dynamic_shared(s->limits.device, s->limits.kernel))
        return YOKE_OK;
    if (!yk.launch.function_occupancy)
        return YK_LACKS("occupancy figures");
    /* A driver answers 0 for shared memory that the function has not been allowed yet. */
    YK_TRY(yk_function_reserve_shared(s->function, shared_bytes));
    int device = s->function->device;
    YK_BIND_BLOCK(device);
    yoke_failure failure;
    uint32_t answer;
    YK_TRY(yk_checked(device,
                      yk.launch.function_occupancy(s->function->loaded.handle, (uint32_t)threads,
                                                   shared_bytes, &answer, &failure),
                      &failure));
    *blocks = answer;
    return YOKE_OK;
}

yoke_status yoke_occupancy_blocks(yoke_kernel *kernel, int device, uint64_t block_threads,
                                  size_t shared_bytes, uint64_t *blocks)
{
    YK_OUTPUT(blocks);
    YK_REQUIRE(kernel);
    if (!block_threads)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "a block needs at least 1 thread");
    subject s;
    YK_TRY(load(kernel, device, &s));
    uint64_t required = yk_dim_volume(&s.limits.kernel->required_block);
    if (required && block_threads != required)
        return YOKE_OK;
    return resident_blocks(&s, block_threads, shared_bytes, blocks);
}

static size_t shared_bytes_of(const yoke_block_search *search, uint64_t threads)
{
    size_t more = search->shared_bytes_for ? search->shared_bytes_for(threads, search->context) : 0;
    return more > SIZE_MAX - search->shared_bytes ? SIZE_MAX : search->shared_bytes + more;
}

/* Tries the limit, then each multiple of the sub-group size below it, as vendors' runtimes do. */
static yoke_status search_blocks(const subject *s, const yoke_block_search *search,
                                 uint64_t *best_threads, uint64_t *best_blocks)
{
    uint64_t required = yk_dim_volume(&s->limits.kernel->required_block);
    uint64_t first = required ? required : at_most(most_threads(s), search->max_block_threads);
    if (at_most(first, search->max_block_threads) < first)
        return YK_REFUSE(YOKE_RULE_REQUIRED_BLOCK, -1, search->max_block_threads, required,
                         "the search allows blocks of %" PRIu64 " threads, and \"%s\" was compiled "
                         "for %" PRIu64,
                         search->max_block_threads, s->limits.kernel_name, required);

    uint64_t width = sub_group_size(s), full = s->limits.device->max_unit_threads;
    size_t bytes = 0;
    for (uint64_t threads = first; threads; threads = (threads - 1) / width * width) {
        uint64_t blocks;
        bytes = shared_bytes_of(search, threads);
        YK_TRY(resident_blocks(s, threads, bytes, &blocks));
        if (threads * blocks > *best_threads * *best_blocks) {
            *best_threads = threads;
            *best_blocks = blocks;
        }
        if (required || (full && threads * blocks == full))
            break;
    }
    if (*best_blocks)
        return YOKE_OK;
    uint64_t allowed = yk_rules_dynamic_shared(s->limits.device, s->limits.kernel);
    return YK_REFUSE(bytes > allowed ? YOKE_RULE_SHARED_MEMORY : YOKE_RULE_RESIDENT_BLOCKS, -1,
                     bytes, allowed,
                     "no block of \"%s\" can run on device %d: the smallest takes %zu bytes of "
                     "dynamic shared memory, and %" PRIu64 " are allowed",
                     s->limits.kernel_name, s->limits.device_index, bytes, allowed);
}

yoke_status yoke_occupancy_best_block_sized(yoke_kernel *kernel, int device,
                                            const yoke_block_search *search, size_t search_size,
                                            uint64_t *block_threads, uint64_t *grid_blocks)
{
    YK_OUTPUT(block_threads);
    YK_OUTPUT(grid_blocks);
    YK_REQUIRE(kernel);
    yoke_block_search ours = {0};
    if (search)
        YK_TRY(yk_sized_read(&ours, sizeof ours, search, search_size));
    subject s;
    uint64_t threads = 0, blocks = 0;
    YK_TRY(load(kernel, device, &s));
    YK_TRY(search_blocks(&s, &ours, &threads, &blocks));
    *block_threads = threads;
    *grid_blocks = blocks * s.limits.device->compute_units;
    return YOKE_OK;
}

/* Doubles one axis of a block until it reaches `wanted` or a limit. */
static void widen(yoke_dim *block, uint64_t *axis, uint64_t wanted, uint64_t axis_limit,
                  uint64_t thread_limit)
{
    while (*axis < wanted && *axis * 2 <= axis_limit && yk_dim_volume(block) * 2 <= thread_limit)
        *axis *= 2;
}

static yoke_dim choose_block(const subject *s, const yoke_dim *problem)
{
    if (s->limits.kernel->required_block.x)
        return s->limits.kernel->required_block;
    const yoke_dim *limit = &s->limits.device->max_block, *grid = &s->limits.device->max_grid;
    uint64_t most = most_threads(s), usual = at_most(USUAL_BLOCK_THREADS, most);
    yoke_dim block = {1, 1, 1};
    /* First what keeps the grid within its limits. */
    widen(&block, &block.z, yk_tiles_over(problem->z, grid->z), limit->z, most);
    widen(&block, &block.y, yk_tiles_over(problem->y, grid->y), limit->y, most);
    widen(&block, &block.x, yk_tiles_over(problem->x, grid->x), limit->x, most);
    /* Then a sub-group along x, where memory is contiguous, and the rest wherever there is work. */
    widen(&block, &block.x, at_most(problem->x, sub_group_size(s)), limit->x, usual);
    widen(&block, &block.y, problem->y, limit->y, usual);
    widen(&block, &block.z, problem->z, limit->z, usual);
    widen(&block, &block.x, problem->x, limit->x, usual);
    return block;
}

/* Zero blocks or clusters are left for the rules to refuse. */
static uint64_t blocks_over(uint64_t extent, uint64_t block, uint64_t cluster)
{
    uint64_t blocks = block ? yk_tiles_over(extent, block) : 1;
    return cluster ? yk_saturating_product(yk_tiles_over(blocks, cluster), cluster) : blocks;
}

yoke_status yoke_launch_cover_sized(yoke_kernel *kernel, const yoke_dim *problem,
                                    yoke_launch_config *config, size_t config_size)
{
    YK_REQUIRE(kernel);
    YK_REQUIRE(problem);
    YK_REQUIRE(config);
    yoke_launch_config ours;
    int device;
    subject s;
    YK_TRY(yk_sized_read(&ours, sizeof ours, config, config_size));
    YK_TRY(yoke_stream_device(ours.stream, &device));
    YK_TRY(load(kernel, device, &s));

    if (!yk_dim_is_given(&ours.block))
        ours.block = choose_block(&s, problem);
    const yoke_dim *cluster =
        yk_dim_is_given(&ours.cluster) ? &ours.cluster : &s.limits.kernel->required_cluster;
    ours.grid = (yoke_dim){blocks_over(problem->x, ours.block.x, cluster->x),
                           blocks_over(problem->y, ours.block.y, cluster->y),
                           blocks_over(problem->z, ours.block.z, cluster->z)};
    YK_TRY(yk_rules_check_config(&s.limits, &ours));
    yk_sized_write(config, config_size, &ours, sizeof ours);
    return YOKE_OK;
}
