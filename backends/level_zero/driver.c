#include "backends/level_zero/driver.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/library.h"

#define MAX_DRIVERS 16
#define MAX_HANDLES 256
/* Intel's build 29534. Earlier ones ignore the in-order flag, or honour it only in part. */
#define FIRST_ORDERED_VERSION (0x01030000 + 29534)
#define POLLS_PER_HEALTH_CHECK 1024

yk_ze_driver yk_ze;

static const char *result_name(ze_result_t result)
{
#define NAME(name, value)                                                                          \
    case value:                                                                                    \
        return #name;
    switch (result) {
        YK_ZE_RESULTS(NAME)
    }
    return "an error";
}

static yoke_status status_of(ze_result_t result)
{
    switch (result) {
    case ZE_RESULT_ERROR_DEVICE_LOST:
    case ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET:
        return YOKE_ERROR_DEVICE_FAULT;
    case ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY:
    case ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY:
        return YOKE_ERROR_OUT_OF_MEMORY;
    case ZE_RESULT_ERROR_MODULE_BUILD_FAILURE:
    case ZE_RESULT_ERROR_MODULE_LINK_FAILURE:
    case ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED:
        return YOKE_ERROR_COMPILE;
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
        return YOKE_ERROR_UNSUPPORTED;
    default:
        return YOKE_ERROR_DRIVER;
    }
}

yoke_status yk_ze_fail(ze_result_t result, const char *call, yoke_failure *failure)
{
    return yoke_failure_set(failure, status_of(result), result, "%s gave %s (0x%x)", call,
                            result_name(result), result);
}

yoke_status yk_ze_poll(int device, ze_result_t result, const char *call, bool *done,
                       yoke_failure *failure)
{
    *done = result == ZE_RESULT_SUCCESS;
    if (result != ZE_RESULT_NOT_READY)
        return yk_ze_check(result, call, failure);
    /* Only a long wait notices a hung device, so a caller that polls would poll for ever. Asking
     * takes system calls. */
    yk_ze_device *polled = &yk_ze.devices[device];
    if (++polled->polls % POLLS_PER_HEALTH_CHECK == 0 &&
        yk_ze.zeDeviceGetStatus(polled->handle) == ZE_RESULT_ERROR_DEVICE_LOST)
        return yk_ze_fail(ZE_RESULT_ERROR_DEVICE_LOST, "zeDeviceGetStatus", failure);
    return YOKE_OK;
}

static yoke_status load(yoke_failure *failure)
{
    yk_library loader;
    if (yk_library_open((const char *[]){"libze_loader.so.1", NULL}, &loader, failure)) {
        yoke_failure reason = *failure;
        return YK_ZE_REFUSE(YOKE_ERROR_NO_ACCELERATOR,
                            "no Level Zero loader (package libze1 or level-zero): %s",
                            reason.message);
    }
#define ENTRY(name, ...) {#name, &yk_ze.name},
    static const struct {
        const char *name;
        void *slot;
    } required[] = {YK_ZE_REQUIRED_FUNCTIONS(ENTRY)},
      optional[] = {YK_ZE_OPTIONAL_FUNCTIONS(ENTRY)};
    for (size_t i = 0; i < YK_COUNT(required); i++)
        if (!yk_library_symbol(&loader, required[i].name, required[i].slot))
            return YK_ZE_REFUSE(YOKE_ERROR_NO_ACCELERATOR,
                                "%s lacks %s: yoke needs Level Zero loader 1.16 or later",
                                loader.path, required[i].name);
    for (size_t i = 0; i < YK_COUNT(optional); i++)
        yk_library_symbol(&loader, optional[i].name, optional[i].slot);
    return YOKE_OK;
}

static yoke_status list_drivers(ze_driver_handle_t *drivers, uint32_t *count, yoke_failure *failure)
{
    ze_init_driver_type_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                                         .flags = ZE_INIT_DRIVER_TYPE_FLAG_GPU};
    *count = 0;
    if (yk_ze.zeInitDrivers && !yk_ze.zeInitDrivers(count, NULL, &wanted) && *count) {
        *count = *count < MAX_DRIVERS ? *count : MAX_DRIVERS;
        return YK_ZE(zeInitDrivers, count, drivers, &wanted);
    }
    /* An older loader or driver. The process's first flags bind everyone, so exclude nothing. */
    *count = 0;
    ze_result_t result = yk_ze.zeInit(0);
    if (result == ZE_RESULT_ERROR_UNINITIALIZED || result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
        return YOKE_OK;
    YK_TRY(yk_ze_check(result, "zeInit", failure));
    YK_TRY(YK_ZE(zeDriverGet, count, NULL));
    *count = *count < MAX_DRIVERS ? *count : MAX_DRIVERS;
    return *count ? YK_ZE(zeDriverGet, count, drivers) : YOKE_OK;
}

typedef struct gpu_list {
    ze_driver_handle_t driver;
    ze_device_handle_t handles[MAX_HANDLES];
    int count;
    bool any_discrete;
} gpu_list;

static yoke_status list_gpus(gpu_list *gpus, yoke_failure *failure)
{
    uint32_t count = 0;
    YK_TRY(YK_ZE(zeDeviceGet, gpus->driver, &count, NULL));
    count = count < MAX_HANDLES ? count : MAX_HANDLES;
    if (count)
        YK_TRY(YK_ZE(zeDeviceGet, gpus->driver, &count, gpus->handles));
    for (uint32_t i = 0; i < count && gpus->count < YOKE_MAX_DEVICES; i++) {
        ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
        YK_TRY(YK_ZE(zeDeviceGetProperties, gpus->handles[i], &properties));
        if (properties.type != ZE_DEVICE_TYPE_GPU)
            continue;
        gpus->handles[gpus->count++] = gpus->handles[i];
        gpus->any_discrete |= !(properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED);
    }
    return YOKE_OK;
}

/* Memory and events cannot be shared between drivers, so one serves: the first with a discrete GPU,
 * or else the first with any. */
static yoke_status choose_driver(ze_driver_handle_t given, gpu_list *chosen, yoke_failure *failure)
{
    ze_driver_handle_t drivers[MAX_DRIVERS] = {given};
    uint32_t count = 1;
    if (!given)
        YK_TRY(list_drivers(drivers, &count, failure));
    yoke_status broken = YOKE_OK;
    for (uint32_t i = 0; i < count && !chosen->any_discrete; i++) {
        gpu_list gpus = {.driver = drivers[i]};
        yoke_status status = list_gpus(&gpus, failure);
        if (status)
            broken = status;
        else if (gpus.any_discrete || !chosen->count)
            *chosen = gpus;
    }
    if (chosen->count)
        return YOKE_OK;
    YK_TRY(broken);
    return YK_ZE_REFUSE(
        YOKE_ERROR_NO_ACCELERATOR,
        "Level Zero finds no device that is a GPU: it needs Intel's driver (package "
        "libze-intel-gpu1), access to /dev/dri/renderD*, and a ZE_AFFINITY_MASK "
        "that leaves one");
}

static bool find_extension(const char *name, void *slot)
{
    return !yk_ze.zeDriverGetExtensionFunctionAddress(yk_ze.handle, name, slot);
}

static void find_extensions(void)
{
    void *bare = NULL;
#define FOUND(name, ...) find_extension(#name, &yk_ze.name) &&
    if (YK_ZE_EXTENSION_FUNCTIONS(FOUND) yk_ze.zelLoaderTranslateHandle &&
        !yk_ze.zelLoaderTranslateHandle(ZEL_HANDLE_DRIVER, yk_ze.handle, &bare))
        yk_ze.bare_handle = bare;
}

yoke_status yk_ze_open(const yoke_backend_start *start, yoke_failure *failure)
{
    gpu_list gpus = {0};
    ze_driver_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    YK_TRY(load(failure));
    YK_TRY(choose_driver(start->native_driver, &gpus, failure));
    YK_TRY(YK_ZE(zeDriverGetProperties, gpus.driver, &properties));

    yk_ze.handle = gpus.driver;
    yk_ze.context = start->native_context;
    yk_ze.keeps_order = properties.driverVersion >= FIRST_ORDERED_VERSION;
    yk_ze.devices = calloc((size_t)gpus.count, sizeof *yk_ze.devices);
    if (!yk_ze.devices)
        return YK_ZE_NO_HOST_MEMORY();
    for (int i = 0; i < gpus.count; i++) {
        yk_ze.devices[i].handle = gpus.handles[i];
        YK_TRY(yk_ze_device_read(&yk_ze.devices[i], failure));
    }
    yk_ze.device_count = gpus.count;
    find_extensions();
    return YOKE_OK;
}

yoke_status yk_ze_need_context(yoke_failure *failure)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (YK_LIKELY(yk_ze.context))
        return YOKE_OK;
    const ze_context_desc_t description = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    pthread_mutex_lock(&lock);
    ze_context_handle_t context = yk_ze.context;
    yoke_status status =
        context ? YOKE_OK : YK_ZE(zeContextCreate, yk_ze.handle, &description, &context);
    if (!status)
        yk_ze.context = context;
    pthread_mutex_unlock(&lock);
    return status;
}

int yk_ze_device_index(ze_device_handle_t handle)
{
    for (int i = 0; i < yk_ze.device_count; i++)
        if (yk_ze.devices[i].handle == handle)
            return i;
    ze_device_handle_t parent = NULL;
    if (!handle || yk_ze.zeDeviceGetRootDevice(handle, &parent) || parent == handle)
        return -1;
    return yk_ze_device_index(parent);
}
