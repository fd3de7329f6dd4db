/* On a real NVIDIA GPU: yoke accepts exactly the launches that the driver accepts, and its
 * occupancy is the CUDA runtime's. Usage: yoke-against-cuda [SEED] */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <cuda.h>

#include <yoke/yoke.h>

#include "hardware/kernels.h"
#include "support/random.h"

enum { CONFIGS = 1200, OCCUPANCIES = 600, SEARCHES = 100 }; /* for each kernel */
enum { MOST_BLOCKS_RUN = 600000, MAX_KINDS = 64, MAX_ATTRIBUTES = 6 };

#define MUST(call, explain)                                                                        \
    do {                                                                                           \
        int code = (call);                                                                         \
        if (code) {                                                                                \
            fprintf(stderr, "%s: %s\n", #call, explain);                                           \
            exit(EXIT_FAILURE);                                                                    \
        }                                                                                          \
    } while (0)
#define YOKE(call) MUST(call, yoke_last_error()->message)
#define CUDA(call) MUST(call, cudaGetErrorString(code))

static yoke_device_properties device;
static uint64_t seed = 1;
static cudaStream_t stream;
static __typeof__(cuLaunchKernelEx) *driver_launch;
static __typeof__(cuOccupancyMaxActiveClusters) *driver_active_clusters;
static __typeof__(cuFuncSetAttribute) *driver_set_attribute;

typedef struct subject {
    const twins *kernel;
    yoke_kernel *ours;
    cudaFunction_t theirs;
    yoke_kernel_properties properties;
    uint64_t most_shared;
} subject;

/* ---- Configs around the limits ---- */

static bool one_in(uint64_t odds)
{
    return random_below(&seed, odds) == 0;
}

static uint64_t around(uint64_t limit)
{
    return limit + random_below(&seed, 3) - (limit > 0);
}

static uint64_t *any_axis(yoke_dim *dim, const yoke_dim *limits, uint64_t *limit)
{
    uint64_t axis = random_below(&seed, 3);
    *limit = axis == 0 ? limits->x : axis == 1 ? limits->y : limits->z;
    return axis == 0 ? &dim->x : axis == 1 ? &dim->y : &dim->z;
}

static uint64_t volume(const yoke_dim *dim)
{
    return dim->x * dim->y * dim->z;
}

static void push_one_axis(yoke_dim *dim, const yoke_dim *limits)
{
    uint64_t limit, *axis = any_axis(dim, limits, &limit);
    *axis = one_in(8) ? 0 : around(limit);
}

static yoke_dim invent_block(const subject *s)
{
    yoke_dim block = {1, 1, 1};
    if (one_in(6)) {
        push_one_axis(&block, &device.max_block);
    } else if (one_in(3)) {
        uint64_t limit = one_in(3) ? device.max_block_threads : s->properties.max_block_threads;
        block.y += random_below(&seed, 5);
        block.z += random_below(&seed, 3);
        block.x = around(limit / volume(&block));
    } else {
        block.x += random_below(&seed, 160);
    }
    return block;
}

static void invent_cluster(yoke_launch_config *config)
{
    uint64_t limit, *axis;
    config->cluster = (yoke_dim){1 + random_below(&seed, 3), 1 + one_in(3), 1 + one_in(4)};
    if (one_in(3)) {
        config->cluster = (yoke_dim){1, 1, 1};
        axis = any_axis(&config->cluster, &config->cluster, &limit);
        *axis = around(device.max_cluster_blocks);
    }
    config->cluster_policy = (yoke_cluster_policy)random_below(&seed, 3);
    config->grid = config->cluster;
    axis = any_axis(&config->grid, &config->cluster, &limit);
    *axis = limit * (1 + random_below(&seed, 8)) + one_in(4);
}

/* yoke names its limit when it refuses a vast grid, and the driver is tried on both sides of it. */
static void invent_cooperative(const subject *s, yoke_launch_config *config)
{
    config->flags |= YOKE_LAUNCH_COOPERATIVE;
    uint64_t step = config->cluster.x ? config->cluster.x : s->properties.required_cluster.x;
    yoke_launch_config vast = *config;
    yoke_prepared *prepared;
    step += !step;
    vast.grid.x = step << 20;
    if (yoke_prepared_create(s->ours, &vast, &prepared) && !one_in(4) &&
        yoke_last_error()->rule == YOKE_RULE_RESIDENT_BLOCKS)
        config->grid.x =
            step * around(yoke_last_error()->allowed / (step * config->grid.y * config->grid.z));
    yoke_prepared_destroy(prepared);
}

/* Only a grid without attributes is ever huge. */
static yoke_launch_config invent_config(const subject *s)
{
    yoke_launch_config config = {.grid = {2 + 2 * random_below(&seed, 2), 1 + one_in(3), 1},
                                 .block = invent_block(s)};
    if (one_in(3))
        config.shared_bytes = around(one_in(3)   ? 49152 - s->properties.shared_bytes
                                     : one_in(3) ? device.max_shared_bytes
                                                 : s->most_shared);
    if (one_in(3)) {
        push_one_axis(&config.grid, &device.max_grid);
        return config;
    }
    if (one_in(3))
        invent_cluster(&config);
    if (one_in(3))
        invent_cooperative(s, &config);
    if (one_in(8))
        config.flags |= YOKE_LAUNCH_DEPENDENT;
    if (one_in(8))
        config.priority = (int)random_below(&seed, 21) - 10;
    if (one_in(8))
        config.sync_domain = YOKE_SYNC_REMOTE;
    return config;
}

/* Empty blocks come and go at some hundreds a microsecond, however large. */
static bool is_quick(const yoke_launch_config *config)
{
    return volume(&config->grid) <= MOST_BLOCKS_RUN;
}

/* ---- The two verdicts ---- */

static unsigned driver_attributes(const yoke_launch_config *config, CUlaunchAttribute *list)
{
    static const CUclusterSchedulingPolicy policies[] = {
        [YOKE_CLUSTER_SPREAD] = CU_CLUSTER_SCHEDULING_POLICY_SPREAD,
        [YOKE_CLUSTER_BALANCE] = CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING};
    unsigned count = 0;
#define ADD_IF(condition, attribute, ...)                                                          \
    if (condition)                                                                                 \
        list[count++] = (CUlaunchAttribute)                                                        \
        {                                                                                          \
            .id = CU_LAUNCH_ATTRIBUTE_##attribute, .value = { __VA_ARGS__ }                        \
        }
    ADD_IF(config->flags & YOKE_LAUNCH_COOPERATIVE, COOPERATIVE, .cooperative = 1);
    ADD_IF(config->flags & YOKE_LAUNCH_DEPENDENT, PROGRAMMATIC_STREAM_SERIALIZATION,
           .programmaticStreamSerializationAllowed = 1);
    ADD_IF(config->cluster.x, CLUSTER_DIMENSION,
           .clusterDim = {config->cluster.x, config->cluster.y, config->cluster.z});
    ADD_IF(config->cluster_policy, CLUSTER_SCHEDULING_POLICY_PREFERENCE,
           .clusterSchedulingPolicyPreference = policies[config->cluster_policy]);
    ADD_IF(config->priority, PRIORITY, .priority = config->priority);
    ADD_IF(config->sync_domain, MEM_SYNC_DOMAIN, .memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
    return count;
}

static CUlaunchConfig driver_config(const yoke_launch_config *config, CUlaunchAttribute *list)
{
    const yoke_dim *grid = &config->grid, *block = &config->block;
    return (CUlaunchConfig){grid->x,
                            grid->y,
                            grid->z,
                            block->x,
                            block->y,
                            block->z,
                            config->shared_bytes,
                            stream,
                            list,
                            driver_attributes(config, list)};
}

/* The driver takes some cooperative grids with more clusters than it says can be resident. */
static bool has_too_many_clusters(const subject *s, const yoke_launch_config *config)
{
    uint64_t size = volume(config->cluster.x ? &config->cluster : &s->properties.required_cluster);
    yoke_launch_config plain = *config;
    plain.flags = 0;
    CUlaunchAttribute attributes[MAX_ATTRIBUTES];
    CUlaunchConfig launch = driver_config(&plain, attributes);
    int clusters;
    return size && !driver_active_clusters(&clusters, s->theirs, &launch) &&
           volume(&config->grid) > size * (uint64_t)clusters;
}

/* The driver's code, or 0. A huge grid goes into a graph that is instantiated and never run. */
static int driver_verdict(const subject *s, const yoke_launch_config *config)
{
    CUlaunchAttribute attributes[MAX_ATTRIBUTES];
    CUlaunchConfig launch = driver_config(config, attributes);
    void *data = NULL, *arguments[] = {&data};
    if (is_quick(config))
        return (int)driver_launch(&launch, s->theirs, arguments, NULL);

    cudaGraph_t graph = NULL;
    cudaGraphExec_t runnable = NULL;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    int verdict = (int)driver_launch(&launch, s->theirs, arguments, NULL);
    int ended = (int)cudaStreamEndCapture(stream, &graph);
    if (!verdict)
        verdict = ended ? ended : (int)cudaGraphInstantiate(&runnable, graph, 0);
    if (runnable)
        CUDA(cudaGraphExecDestroy(runnable));
    if (graph)
        CUDA(cudaGraphDestroy(graph));
    cudaGetLastError();
    return verdict;
}

/* A config that yoke's rules pass and the driver then turns down counts as a difference. */
static yoke_status yoke_verdict(const subject *s, const yoke_launch_config *config)
{
    if (is_quick(config))
        return yoke_launch(s->ours, config, YOKE_ARGS((float *)NULL));
    yoke_prepared *prepared;
    yoke_status status = yoke_prepared_create(s->ours, config, &prepared);
    yoke_prepared_destroy(prepared);
    return status;
}

/* ---- Comparing ---- */

typedef struct kind {
    yoke_status status;
    yoke_rule rule;
    int driver_code;
    unsigned flags;
    bool clustered;
} kind;

static struct {
    int configs, accepted, occupancies, differences, intended;
    int refusals[64]; /* by rule, where both refuse */
    int kind_count;
    kind kinds[MAX_KINDS];
} tally;

static bool is_new(kind k)
{
    for (const kind *seen = tally.kinds; seen < tally.kinds + tally.kind_count; seen++)
        if (seen->status == k.status && seen->rule == k.rule && seen->flags == k.flags &&
            seen->driver_code == k.driver_code && seen->clustered == k.clustered)
            return false;
    if (tally.kind_count == MAX_KINDS)
        return false;
    tally.kinds[tally.kind_count++] = k;
    return true;
}

static void print_dim(const char *name, const yoke_dim *dim)
{
    printf(" %s %" PRIu64 ",%" PRIu64 ",%" PRIu64, name, dim->x, dim->y, dim->z);
}

static void compare_launch(const subject *s)
{
    yoke_launch_config config = invent_config(s);
    int driver_code = driver_verdict(s, &config);
    yoke_status status = yoke_verdict(s, &config);
    yoke_rule rule = status ? yoke_last_error()->rule : YOKE_RULE_NONE;
    tally.configs++;
    if (status == (driver_code ? YOKE_ERROR_LAUNCH_REFUSED : YOKE_OK)) {
        ++*(status ? &tally.refusals[rule] : &tally.accepted);
        return;
    }
    if (rule == YOKE_RULE_RESIDENT_BLOCKS && has_too_many_clusters(s, &config)) {
        tally.intended++;
        return;
    }
    tally.differences++;
    if (!is_new((kind){status, rule, driver_code, config.flags,
                       config.cluster.x || s->properties.required_cluster.x}))
        return;
    printf("DIFFERENT %s:", s->kernel->name);
    print_dim("grid", &config.grid);
    print_dim("block", &config.block);
    print_dim("cluster", &config.cluster);
    printf(" shared %zu flags %u policy %d priority %d domain %d\n  driver %d, yoke %s %s\n",
           config.shared_bytes, config.flags, config.cluster_policy, config.priority,
           config.sync_domain, driver_code, yoke_status_name(status),
           status ? yoke_last_error()->message : "");
}

/* Counts the comparison, and says whether to print it: only a kernel's first few that differ. */
static bool shows_difference(bool equal, int *shown)
{
    tally.occupancies++;
    tally.differences += !equal;
    return !equal && ++*shown <= 3;
}

static void compare_occupancy(const subject *s, int *shown)
{
    uint64_t threads = one_in(4) ? around(s->properties.max_block_threads)
                                 : 1 + random_below(&seed, device.max_block_threads);
    size_t bytes = one_in(3)   ? 0
                   : one_in(4) ? around(s->most_shared)
                               : random_below(&seed, s->most_shared >> random_below(&seed, 5));
    uint64_t ours;
    int theirs;
    YOKE(yoke_occupancy_blocks(s->ours, 0, threads, bytes, &ours));
    if (cudaOccupancyMaxActiveBlocksPerMultiprocessor(&theirs, s->kernel->for_cuda, (int)threads,
                                                      bytes))
        theirs = 0;
    /* The runtime's calculation leaves out launch bounds, past which no block can run. */
    if (threads > s->properties.max_block_threads)
        theirs = 0;
    if (shows_difference(ours == (uint64_t)theirs, shown))
        printf("DIFFERENT %s: occupancy of %" PRIu64
               " threads, %zu bytes: runtime %d, yoke %" PRIu64 "\n",
               s->kernel->name, threads, bytes, theirs, ours);
}

static size_t bytes_for(uint64_t threads, void *each)
{
    return threads * *(size_t *)each;
}

static void compare_search(const subject *s, int *shown)
{
    size_t each = one_in(2) ? 0 : random_below(&seed, 128);
    yoke_block_search search = {one_in(2) ? 0 : 1 + random_below(&seed, 1100),
                                one_in(2) ? 0 : random_below(&seed, 65536), bytes_for, &each};
    uint64_t threads, grid;
    int their_threads, their_grid;
    YOKE(yoke_occupancy_best_block(s->ours, 0, &search, &threads, &grid));
    CUDA(runtime_best_block(s->kernel->for_cuda, (int)search.max_block_threads, search.shared_bytes,
                            each, &their_threads, &their_grid));
    if (shows_difference(threads == (uint64_t)their_threads && grid == (uint64_t)their_grid, shown))
        printf("DIFFERENT %s: best block up to %" PRIu64 ", %zu + %zu bytes a thread: runtime %d x "
               "%d, yoke %" PRIu64 " x %" PRIu64 "\n",
               s->kernel->name, search.max_block_threads, search.shared_bytes, each, their_grid,
               their_threads, grid, threads);
}

/* The driver's twin gets the largest opt-in that the driver itself grants. */
static uint64_t raise_allowance(cudaFunction_t function)
{
    int granted = 0;
    for (int step = 1 << 20; step; step /= 2)
        if (!driver_set_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                  granted + step))
            granted += step;
    return (uint64_t)granted;
}

static void compare_kernel(const twins *kernel)
{
    subject s = {.kernel = kernel};
    cudaFunction_t ours;
    yoke_module *module;
    CUDA(cudaGetFuncBySymbol(&ours, kernel->for_yoke));
    CUDA(cudaGetFuncBySymbol(&s.theirs, kernel->for_cuda));
    YOKE(yoke_kernel_wrap(0, ours, &module, &s.ours));
    YOKE(yoke_kernel_describe(s.ours, 0, &s.properties));
    s.most_shared = raise_allowance(s.theirs);
    CUDA(cudaFuncSetAttribute(kernel->for_cuda, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              (int)s.most_shared));
    /* The other opt-in that yoke makes for its caller. */
    MUST(driver_set_attribute(s.theirs, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
         "the driver refused");
    printf("%s: %" PRIu64 " registers, up to %" PRIu64 " threads and %" PRIu64 " dynamic bytes\n",
           kernel->name, s.properties.registers, s.properties.max_block_threads, s.most_shared);

    int shown[2] = {0};
    for (int i = 0; i < CONFIGS; i++)
        compare_launch(&s);
    CUDA(cudaDeviceSynchronize());
    for (int i = 0; i < OCCUPANCIES; i++)
        compare_occupancy(&s, &shown[0]);
    for (int i = 0; i < SEARCHES; i++)
        compare_search(&s, &shown[1]);
    yoke_module_destroy(module);
}

/* Through the runtime, so that the program links where there is no driver. */
static void find_in_driver(const char *name, void *function)
{
    CUDA(cudaGetDriverEntryPointByVersion(name, function, 12000, cudaEnableDefault, NULL));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seed = strtoull(argv[1], NULL, 10);
    setvbuf(stdout, NULL, _IOLBF, 0);
    YOKE(yoke_accelerator_prefer("cuda"));
    YOKE(yoke_device_describe(0, &device));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    find_in_driver("cuLaunchKernelEx", &driver_launch);
    find_in_driver("cuOccupancyMaxActiveClusters", &driver_active_clusters);
    find_in_driver("cuFuncSetAttribute", &driver_set_attribute);
    for (int i = 0; i < KERNEL_COUNT; i++)
        compare_kernel(&kernels[i]);

    printf("%s: %d configs, of which both accept %d and both refuse:\n", device.name, tally.configs,
           tally.accepted);
    for (yoke_rule rule = 0; rule < sizeof tally.refusals / sizeof *tally.refusals; rule++)
        if (tally.refusals[rule])
            printf("  %5d %s\n", tally.refusals[rule], yoke_rule_name(rule));
    printf("yoke alone refuses %d with more clusters than can be resident\n", tally.intended);
    printf("%d occupancy answers; %d differences in all\n", tally.occupancies, tally.differences);
    return tally.differences || tally.accepted < tally.configs / 10 ? EXIT_FAILURE : EXIT_SUCCESS;
}
