#include "device/selection.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/log.h"
#include "device/registry.h"

enum { MAX_WISHES = 32 };

#define EXPLAIN(candidate, ...)                                                                    \
    snprintf((candidate)->reason, sizeof(candidate)->reason, __VA_ARGS__)

static yk_candidate candidates[YK_MAX_BACKENDS];

yk_candidate *yk_candidate_of(const yoke_backend *backend)
{
    yk_candidate *candidate = candidates;
    while (candidate->backend && candidate->backend != backend)
        candidate++;
    candidate->backend = backend;
    return candidate;
}

static yk_candidate *candidate_at(int index)
{
    const yoke_backend *backend = yk_registry_at(index);
    return backend ? yk_candidate_of(backend) : NULL;
}

static yoke_status find_devices(yk_candidate *candidate, yoke_failure *failure)
{
    int count = 0;
    YK_TRY(candidate->backend->open(&candidate->start, &count, failure));
    if (count <= 0)
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0, "it has no device");
    if (count > YOKE_MAX_DEVICES)
        return yoke_failure_set(failure, YOKE_ERROR_UNSUPPORTED, 0,
                                "it has %d devices, and yoke takes %d", count, YOKE_MAX_DEVICES);
    candidate->devices = calloc((size_t)count, sizeof *candidate->devices);
    if (!candidate->devices)
        return yoke_failure_set(failure, YOKE_ERROR_OUT_OF_MEMORY, 0, "out of host memory");
    for (int device = 0; device < count; device++)
        YK_TRY(candidate->backend->guard->device_describe(device, &candidate->devices[device],
                                                          failure));
    candidate->device_count = count;
    return YOKE_OK;
}

static bool has_devices(yk_candidate *candidate)
{
    if (!candidate->tried) {
        yoke_failure failure = {0};
        candidate->tried = true;
        candidate->status = find_devices(candidate, &failure);
        EXPLAIN(candidate, "%s", failure.message);
    }
    return candidate->status == YOKE_OK;
}

/* A backend's own variable was mistyped: running elsewhere would hide that. */
static yoke_status check_settings(const yk_candidate *candidate)
{
    if (candidate->status == YOKE_ERROR_INVALID_ARGUMENT)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%s: %s", candidate->backend->name,
                       candidate->reason);
    return YOKE_OK;
}

static bool is_discrete(const yk_candidate *candidate)
{
    for (int device = 0; device < candidate->device_count; device++)
        if (!(candidate->devices[device].features & YOKE_FEATURE_INTEGRATED))
            return true;
    return false;
}

static yoke_status refuse_tie(yk_candidate *one, yk_candidate *other)
{
    EXPLAIN(one, "it ties with %s; set YOKE_BACKEND to choose", other->backend->name);
    EXPLAIN(other, "it ties with %s; set YOKE_BACKEND to choose", one->backend->name);
    return YK_FAIL(YOKE_ERROR_AMBIGUOUS_ACCELERATOR,
                   "both %s (%s) and %s (%s) have devices, and a process uses one accelerator: set "
                   "YOKE_BACKEND to %s or to %s",
                   one->backend->name, one->devices[0].name, other->backend->name,
                   other->devices[0].name, one->backend->name, other->backend->name);
}

static yoke_status detect(yk_candidate **chosen)
{
    yk_candidate *candidate, *best = NULL, *rival = NULL;
    for (int i = 0; (candidate = candidate_at(i)); i++) {
        if (!candidate->backend->is_accelerator)
            continue;
        if (!has_devices(candidate)) {
            YK_TRY(check_settings(candidate));
            continue;
        }
        if (i < yk_registry_registered_count()) {
            EXPLAIN(candidate, "the program registered it");
            *chosen = candidate;
            return YOKE_OK;
        }
        EXPLAIN(candidate, "%s",
                is_discrete(candidate) ? "it ties with others; set YOKE_BACKEND to choose"
                                       : "its GPUs are integrated, and yield to discrete ones");
        if (!best || is_discrete(candidate) > is_discrete(best))
            best = candidate, rival = NULL;
        else if (!rival && is_discrete(candidate) == is_discrete(best))
            rival = candidate;
    }
    if (rival)
        return refuse_tie(best, rival);
    if (best)
        EXPLAIN(best, "it is the one accelerator with %sdevices",
                is_discrete(best) ? "discrete " : "");
    *chosen = best;
    return YOKE_OK;
}

/* NULL stands for `auto`. All are read first, so that a typing error shows on every machine. */
static yoke_status read_wishes(const char *asker, yk_text list, bool may_load,
                               const yoke_backend **wishes, size_t *count)
{
    yk_text name;
    for (*count = 0; yk_text_next_item(&list, &name); ++*count) {
        if (*count == MAX_WISHES)
            return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT, "%s lists more than %d backends", asker,
                           MAX_WISHES);
        if (yk_text_is(name, yk_text_of("auto")))
            wishes[*count] = NULL;
        else if (may_load && name.start[0] == '/')
            YK_TRY(yk_registry_load(name, &wishes[*count]));
        else
            YK_TRY(yk_registry_find(asker, name, &wishes[*count]));
    }
    if (!*count)
        wishes[(*count)++] = NULL;
    return YOKE_OK;
}

static yoke_status follow_wishes(const char *preferred, yk_candidate **chosen)
{
    /* A set-uid program sees no variable, so it never loads a library that one names. */
    yk_text list = yk_environment_text("YOKE_BACKEND");
    const char *asker = list.length ? "YOKE_BACKEND" : "the program";
    const yoke_backend *wishes[MAX_WISHES];
    size_t count;
    YK_TRY(read_wishes(asker, list.length ? list : yk_text_of(preferred), list.length, wishes,
                       &count));
    for (size_t i = 0; i < count && !*chosen; i++) {
        yk_candidate *candidate = wishes[i] ? yk_candidate_of(wishes[i]) : NULL;
        if (!candidate) {
            YK_TRY(detect(chosen));
        } else if (has_devices(candidate)) {
            EXPLAIN(candidate, "%s names it", asker);
            *chosen = candidate;
        } else {
            YK_TRY(check_settings(candidate));
        }
    }
    return YOKE_OK;
}

static void explain_untried(yk_candidate *candidate, const yk_candidate *chosen, bool failed)
{
    if (failed)
        EXPLAIN(candidate, "not tried, since the choice failed");
    else if (!candidate->backend->is_accelerator)
        EXPLAIN(candidate, "not an accelerator, so used only if YOKE_BACKEND names it");
    else if (chosen)
        EXPLAIN(candidate, "not tried, since %s came first", chosen->backend->name);
    else
        EXPLAIN(candidate, "not tried, since other backends were named");
}

void yk_select_nothing(void)
{
    for (int i = 0; candidate_at(i); i++)
        explain_untried(candidate_at(i), NULL, true);
}

yoke_status yk_select(const char *preferred, const yk_candidate **chosen)
{
    yk_candidate *winner = NULL, *candidate;
    yoke_status status = follow_wishes(preferred, &winner);

    char reasons[YK_MAX_BACKENDS * (sizeof candidate->reason + YK_MAX_BACKEND_NAME + 8)] = "";
    size_t length = 0;
    for (int i = 0; (candidate = candidate_at(i)); i++) {
        if (!candidate->tried)
            explain_untried(candidate, winner, status != YOKE_OK);
        YK_LOG(YOKE_LOG_SELECTION, "%s %s: %s", candidate->backend->name,
               candidate == winner ? "chosen" : "passed over", candidate->reason);
        length += (size_t)snprintf(reasons + length, sizeof reasons - length, "\n  %s: %s",
                                   candidate->backend->name, candidate->reason);
    }
    *chosen = winner;
    if (status == YOKE_OK && !winner)
        return YK_FAIL(YOKE_ERROR_NO_ACCELERATOR, "there is no accelerator:%s", reasons);
    return status;
}
