/* A plan's static part as macros. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tile/planner.h"

enum {
    MOST_DEFINES = 4 + YOKE_MAX_AXES * (3 + 2 * YOKE_MAX_LEVELS),
    LONGEST_DEFINE = sizeof "PLAN_M_SUB_GROUP_COUNT=18446744073709551615",
    LONGEST_PARAMETERS = YOKE_MAX_AXES * sizeof ", uint64_t PLAN_M_EXTENT",
};
_Static_assert(MOST_DEFINES + 1 <= YK_COUNT(((yoke_defines *)0)->list), "the list is too short");
_Static_assert((MOST_DEFINES + 1) * LONGEST_DEFINE + LONGEST_PARAMETERS <=
                   sizeof((yoke_defines *)0)->text,
               "the text is too short");

__attribute__((format(printf, 2, 3))) static void define(yoke_defines *defines, const char *format,
                                                         ...)
{
    size_t used = 0;
    if (defines->count)
        used = (size_t)(strchr(defines->list[defines->count - 1], '\0') + 1 - defines->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(defines->text + used, sizeof defines->text - used, format, arguments);
    va_end(arguments);
    defines->list[defines->count++] = defines->text + used;
}

static void define_axis(yoke_defines *defines, const yoke_planned_axis *axis, const uint8_t *scopes)
{
    if (!axis->dynamic)
        define(defines, "PLAN_%c_EXTENT=%" PRIu64, axis->label, axis->extent);
    if (!axis->dynamic || axis->leaf)
        define(defines, "PLAN_%c_LEAF=%" PRIu64, axis->label, axis->leaf);
    define(defines, "PLAN_%c_MASKED=%d", axis->label, axis->may_overhang);

    char walk[] = "WALK0";
    for (int level = 0; level < YOKE_MAX_LEVELS; level++) {
        const yoke_planned_cut *cut = &axis->cuts[level];
        if (!cut->tile)
            continue;
        const char *name = scopes[level] == YOKE_SCOPE_BLOCKS       ? "BLOCK"
                           : scopes[level] == YOKE_SCOPE_SUB_GROUPS ? "SUB_GROUP"
                           : scopes[level] == YOKE_SCOPE_THREADS    ? "THREAD"
                                                                    : walk;
        define(defines, "PLAN_%c_%s_TILE=%" PRIu64, axis->label, name, cut->tile);
        if (!axis->dynamic || cut->count)
            define(defines, "PLAN_%c_%s_COUNT=%" PRIu64, axis->label, name, cut->count);
        if (name == walk)
            walk[4]++;
    }
}

yoke_status yoke_plan_defines(const yoke_specialisation *fixed, yoke_defines *defines)
{
    YK_REQUIRE(defines);
    memset(defines, 0, sizeof *defines);
    YK_REQUIRE(fixed);
    int rank = 0;
    while (rank < YOKE_MAX_AXES && yk_is_label(fixed->axes[rank].label))
        rank++;
    if (!rank)
        return YK_FAIL(YOKE_ERROR_INVALID_ARGUMENT,
                       "`fixed` has no axes, so it is from no plan that yoke_plan_make accepted");

    define(defines, "PLAN_SUB_GROUP=%" PRIu64, fixed->sub_group);
    define(defines, "PLAN_SUB_GROUPS=%" PRIu64, fixed->sub_groups);
    define(defines, "PLAN_FILLERS=%" PRIu64, fixed->fillers);
    define(defines, "PLAN_VECTOR=%" PRIu64, fixed->vector_width);
    char parameters[LONGEST_PARAMETERS] = "";
    int length = 0;
    for (const yoke_planned_axis *axis = fixed->axes; axis < fixed->axes + rank; axis++) {
        define_axis(defines, axis, fixed->scopes);
        if (axis->dynamic)
            length += snprintf(parameters + length, sizeof parameters - (size_t)length,
                               ", uint64_t PLAN_%c_EXTENT", axis->label);
    }
    define(defines, "PLAN_PARAMETERS=%s", parameters);
    return YOKE_OK;
}
