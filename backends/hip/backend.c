/* Opening libamdhip64, and reporting its failures. */
#include "backends/hip/driver.h"

#define VERSION(major, minor) ((major)*10000000 + (minor)*100000)

yk_hip_driver yk_hip;
_Atomic(const char *) yk_hip_path;

#define LIST(result, field, symbol, parameters) {#symbol, &driver.field, 0},
static const yk_symbol versioning[] = {YK_HIP_VERSION(LIST){0}};
static const yk_symbol required[] = {YK_HIP_REQUIRED(LIST){0}};
static const yk_symbol graphs[] = {YK_HIP_GRAPHS(LIST){0}};
static const yk_symbol optional[] = {YK_HIP_OPTIONAL(LIST){0}};

void yk_hip_forget(gpu_result result)
{
    if (driver.error_peek() == result)
        driver.error_take();
}

/* ROCm 7 gives some crashes the codes of ordinary mistakes. But after a crash every call fails
 * alike, even one that cannot fail otherwise. */
static yoke_status status_of(gpu_result result)
{
    int device;
    if (!yk_hip_path || driver.device_get(&device) != result)
        return yk_gpu_status(result);
    yk_hip_forget(result);
    return YOKE_ERROR_DEVICE_FAULT;
}

yoke_status yk_hip_fail(gpu_result result, const void *field, yoke_failure *failure)
{
    const char *call = yk_symbols_name(required, field);
    return yoke_failure_set(failure, status_of(result), result, "%s failed: %s (%s, %u)",
                            call ? call : yk_symbols_name(graphs, field),
                            driver.error_string(result), driver.error_name(result), result);
}

/* Before ROCm 6.3, a graph's user objects cannot be relied on to last as long as its executables.
 */
static yoke_status refuse_to_keep(void *stream, gpu_callback release, void *context,
                                  yoke_failure *failure)
{
    (void)stream, (void)release, (void)context;
    return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                            "work on a stream that is being captured needs ROCm 6.3 or later");
}

static yoke_status load(yk_library *library, yoke_failure *failure)
{
    /* PyTorch's own copy may have no number. ROCm 5 is found only to be refused by name. */
    static const char *const names[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                                        "libamdhip64.so.5", NULL};
    yoke_failure reason;
    if (yk_toolkit_open(&gpu_toolkit, NULL, names, library, &reason) != YOKE_OK)
        return yoke_failure_set(
            failure, YOKE_ERROR_NO_ACCELERATOR, 0,
            "no HIP runtime is installed, or ROCM_PATH does not lead to it (%s)", reason.message);
    YK_TRY(yk_symbols_load(library, versioning, failure));
    int version = 0;
    gpu_result result = driver.version(&version); /* may fail without a device */
    if (result == GPU_SUCCESS && (version < VERSION(6, 0) || version >= VERSION(8, 0)))
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0,
                                "%s is HIP %d.%d, and yoke needs ROCm 6 or 7", library->path,
                                version / VERSION(1, 0), version % VERSION(1, 0) / VERSION(0, 1));
    if (yk_symbols_load(library, required, &reason) != YOKE_OK)
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0, "%s: yoke needs ROCm 6 or 7",
                                reason.message);
    gpu_succeeded(result);
    if (version < VERSION(6, 3))
        yk_hip_guard.capture_keep = refuse_to_keep;
    driver.captures_cooperative_launches = version >= VERSION(7, 0);
    if (yk_symbols_load(library, graphs, &reason) != YOKE_OK)
        yk_hip_graph.create = NULL;
    yk_symbols_load(library, optional, &reason);
    return YOKE_OK;
}

static yoke_status count_devices(const yk_library *library, int *count, yoke_failure *failure)
{
    const void *call = &driver.init;
    gpu_result result = driver.init(0);
    if (result == GPU_SUCCESS) {
        call = &driver.device_count;
        result = driver.device_count(count);
    }
    if (gpu_succeeded(result) && *count > 0)
        return YOKE_OK;
    if (result != GPU_SUCCESS && result != GPU_NO_DEVICE && result != GPU_INVALID_DEVICE)
        return gpu_fail(result, call, failure);
    return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, result,
                            "%s found no device; it needs access to /dev/kfd, and "
                            "HIP_VISIBLE_DEVICES or CUDA_VISIBLE_DEVICES can hide them",
                            library->path);
}

static yoke_status open_runtime(const yoke_backend_start *start, int *device_count,
                                yoke_failure *failure)
{
    (void)start;
    yk_library library;
    int count = 0;
    if (load(&library, failure) != YOKE_OK || count_devices(&library, &count, failure) != YOKE_OK)
        return YOKE_ERROR_NO_ACCELERATOR;
    yk_hip_path = library.path;
    *device_count = count < YOKE_MAX_DEVICES ? count : YOKE_MAX_DEVICES;
    return YOKE_OK;
}

static const char *const range_libraries[] = {
    "librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4", NULL};
#define RANGE_PUSH "roctxRangePushA"
#define RANGE_POP "roctxRangePop"
#include "backends/cuda_like/slots/ranges.h"

const yoke_backend yk_hip_backend = {
    .size = sizeof(yoke_backend),
    .version = YOKE_BACKEND_VERSION,
    .name = "hip",
    .aliases = "rocm,amd",
    .is_accelerator = true,
    .open = open_runtime,
    .guard = &yk_hip_guard,
    .event = &yk_hip_event,
    .memory = &yk_hip_memory,
    .launch = &yk_hip_launch,
    .compiler = &yk_hip_compiler,
    .graph = &yk_hip_graph,
    .range_push = range_push,
    .range_pop = range_pop,
};
