#include <yoke/accelerator.h>

#include "base/crew.h"
#include "base/sized.h"
#include "device/accelerator.h"
#include "device/registry.h"
#include "device/selection.h"

yoke_status yoke_accelerator(const char **name)
{
    YK_OUTPUT(name);
    YK_TRY(yk_start());
    *name = yk.backend->name;
    return YOKE_OK;
}

yoke_status yoke_accelerator_prefer(const char *backends)
{
    YK_REQUIRE(backends);
    YK_TRY(yk_choice_lock());
    yoke_status status = yk_choice_prefer(backends);
    yk_choice_unlock();
    return status;
}

yoke_status yoke_backend_register(const yoke_backend *backend)
{
    YK_REQUIRE(backend);
    YK_TRY(yk_choice_lock());
    yoke_status status = yk_registry_add(backend);
    yk_choice_unlock();
    return status;
}

yoke_status yoke_backend_use_context(const char *backend, void *native_driver, void *native_context)
{
    YK_REQUIRE(backend);
    YK_REQUIRE(native_driver);
    YK_REQUIRE(native_context);
    const yoke_backend *found;
    YK_TRY(yk_registry_find("the call", yk_text_of(backend), &found));
    if (!found->takes_context)
        return YK_FAIL(YOKE_ERROR_UNSUPPORTED, "the %s backend takes no context from its host",
                       found->name);
    YK_TRY(yk_choice_lock());
    yk_candidate_of(found)->start = (yoke_backend_start){native_driver, native_context};
    yk_choice_unlock();
    return YOKE_OK;
}

yoke_status yoke_backend_is_accelerator(const char *backend, bool *is_accelerator)
{
    YK_OUTPUT(is_accelerator);
    YK_REQUIRE(backend);
    const yoke_backend *found;
    YK_TRY(yk_registry_find("the call", yk_text_of(backend), &found));
    *is_accelerator = found->is_accelerator;
    return YOKE_OK;
}

yoke_status yoke_backend_count(int *count)
{
    YK_OUTPUT(count);
    yk_earlier_error earlier = yk_error_set_aside();
    yoke_status status = yk_start();
    YK_TRY(yk_error_conclude(&earlier, status == YOKE_ERROR_FORKED ? status : YOKE_OK));
    while (yk_registry_at(*count))
        ++*count;
    return YOKE_OK;
}

yoke_status yoke_backend_describe_sized(int index, yoke_backend_report *report, size_t report_size)
{
    YK_REQUIRE(report);
    YK_TRY(yk_sized_clear(report, report_size));
    int count;
    YK_TRY(yoke_backend_count(&count));
    const yoke_backend *backend = yk_registry_at(index);
    if (!backend)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, (uint64_t)index, (uint64_t)count,
                             "there is no backend %d: there are %d, numbered from 0", index, count);
    const yk_candidate *candidate = yk_candidate_of(backend);
    yoke_backend_report ours = {
        .name = backend->name,
        .reason = candidate->reason,
        .device_count = candidate->device_count,
        .is_accelerator = backend->is_accelerator,
        .chosen = backend == yk.backend,
    };
    yk_sized_write(report, report_size, &ours, sizeof ours);
    return YOKE_OK;
}

yoke_status yoke_limit_threads(unsigned threads)
{
    if (threads > YOKE_MAX_THREADS)
        return YK_FAIL_LIMIT(YOKE_ERROR_INVALID_ARGUMENT, threads, YOKE_MAX_THREADS,
                             "yoke can use %d threads, not %u", YOKE_MAX_THREADS, threads);
    yk_crew_limit(threads, false);
    return YOKE_OK;
}
