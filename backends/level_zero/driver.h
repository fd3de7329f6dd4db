/* The Level Zero loader, the one driver that this backend uses, and its devices and context. */
#ifndef YK_LEVEL_ZERO_DRIVER_H
#define YK_LEVEL_ZERO_DRIVER_H

#include <stdatomic.h>

#include <yoke/backend.h>

#include "backends/level_zero/abi.h"
#include "base/error.h"
#include "base/thread_local.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names */
#define YK_ZE_HANDLE(name) typedef struct _##name *name;
#define YK_ZE_INTEGER(type, name) typedef type name;
#define YK_ZE_CONSTANT(name, value) name = (value),
#define YK_ZE_STRUCT(name, fields)                                                                 \
    typedef struct name {                                                                          \
        fields                                                                                     \
    } name;
#define YK_ZE_FIELD(type, name) __typeof__(type) name;
#define YK_ZE_FUNCTION(name, ...) ze_result_t (*name)(__VA_ARGS__);
/* NOLINTEND(bugprone-macro-parentheses) */

YK_ZE_HANDLES(YK_ZE_HANDLE)
YK_ZE_INTEGERS(YK_ZE_INTEGER)
YK_ZE_STRUCTS(YK_ZE_STRUCT, YK_ZE_FIELD)
enum { YK_ZE_RESULTS(YK_ZE_CONSTANT) YK_ZE_CONSTANTS(YK_ZE_CONSTANT) };

typedef struct yk_ze_device {
    ze_device_handle_t handle;
    yoke_device_properties properties;
    uint32_t queue_group, queue_count;
    uint32_t unit_sub_groups; /* resident on one compute unit */
    uint64_t plain_allocation_bytes;
    uint64_t timer_hertz, timer_mask;
    atomic_uint streams_made, polls;
} yk_ze_device;

/* Filled by yk_ze_open, and constant afterwards but for the context and the counters. */
typedef struct yk_ze_driver {
    YK_ZE_REQUIRED_FUNCTIONS(YK_ZE_FUNCTION)
    YK_ZE_OPTIONAL_FUNCTIONS(YK_ZE_FUNCTION)
    YK_ZE_EXTENSION_FUNCTIONS(YK_ZE_FUNCTION)
    ze_driver_handle_t handle;
    ze_driver_handle_t bare_handle;       /* for the extensions; NULL if any of them is missing */
    _Atomic(ze_context_handle_t) context; /* NULL until first needed */
    bool keeps_order;                     /* its in-order lists can be trusted */
    int device_count;
    yk_ze_device *devices;
} yk_ze_driver;

extern YK_HIDDEN yk_ze_driver yk_ze;

yoke_status yk_ze_open(const yoke_backend_start *start, yoke_failure *failure);

/* Makes sure that yk_ze.context is there. */
yoke_status yk_ze_need_context(yoke_failure *failure);

/* The index of a device or of a sub-device's parent; -1 for one that is not ours. */
int yk_ze_device_index(ze_device_handle_t handle);

/* Fills all of `device` from its handle. */
yoke_status yk_ze_device_read(yk_ze_device *device, yoke_failure *failure);

/* Never returns YOKE_OK. */
__attribute__((cold)) yoke_status yk_ze_fail(ze_result_t result, const char *call,
                                             yoke_failure *failure);

static inline yoke_status yk_ze_check(ze_result_t result, const char *call, yoke_failure *failure)
{
    if (YK_LIKELY(result == ZE_RESULT_SUCCESS))
        return YOKE_OK;
    yoke_status status = yk_ze_fail(result, call, failure);
    return status ? status : YOKE_ERROR_DRIVER; /* for the compiler and the analyser */
}

/* These use the caller's `failure`. */
#define YK_ZE(function, ...) yk_ze_check(yk_ze.function(__VA_ARGS__), #function, failure)
#define YK_ZE_REFUSE(status, ...) (yoke_failure_set(failure, status, 0, __VA_ARGS__), status)
#define YK_ZE_NO_HOST_MEMORY() YK_ZE_REFUSE(YOKE_ERROR_OUT_OF_MEMORY, "out of host memory")

/* Turns the result of a query, or of a wait of zero time, into `done`. */
yoke_status yk_ze_poll(int device, ze_result_t result, const char *call, bool *done,
                       yoke_failure *failure);

#endif
