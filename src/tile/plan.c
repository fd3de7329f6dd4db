/* One pass over a tiling's levels, from the real extents down to the leaf. */
#include <inttypes.h>
#include <limits.h>

#include "base/sized.h"
#include "kernel/rules.h"
#include "tile/planner.h"

typedef struct pass {
    const yoke_tiling *tiling;
    yoke_plan *plan; /* whose `leaf` is what the levels so far have left */
    uint64_t grid[3], threads;
    int grid_axes;
    unsigned scopes_seen, axes_cut; /* bit sets */
} pass;

static const char *const scope_names[] = {
    [YOKE_SCOPE_BLOCKS] = "blocks",
    [YOKE_SCOPE_SUB_GROUPS] = "sub-groups",
    [YOKE_SCOPE_THREADS] = "threads",
};

static yoke_status read_axes(const yoke_tiling *tiling, yoke_plan *plan)
{
    for (int i = 0; i < YOKE_MAX_AXES; i++) {
        const yoke_axis *axis = &tiling->axes[i];
        if (i > 0 && !axis->label && !axis->extent)
            break;
        if (!yk_is_label(axis->label))
            return YK_MALFORMED("axis %d needs a letter as its label", i);
        if (yk_find_axis(&plan->fixed, axis->label) >= 0)
            return YK_MALFORMED("two axes have the label %c", axis->label);
        yoke_planned_axis *planned = &plan->fixed.axes[i];
        planned->label = axis->label;
        planned->dynamic = axis->dynamic;
        planned->extent = planned->leaf = axis->dynamic ? 0 : axis->extent;
        plan->extents[i] = plan->leaf[i] = axis->extent;
    }
    return YOKE_OK;
}

static yoke_status check_cut(const pass *p, int level, const yoke_cut *cut, int axis)
{
    if (p->plan->fixed.axes[axis].cuts[level].tile)
        return YK_MALFORMED("level %d names axis %c twice", level, cut->axis);
    if (!cut->tile)
        return YK_MALFORMED("level %d cuts axis %c in tiles of 0", level, cut->axis);
    if (cut->shared_among && cut->count)
        return YK_MALFORMED("level %d gives axis %c both `count` and `shared_among`", level,
                            cut->axis);
    if (cut->shared_among && p->tiling->levels[level].scope == YOKE_SCOPE_WALK)
        return YK_MALFORMED("level %d is a walk, which has no workers to share axis %c among",
                            level, cut->axis);
    return YOKE_OK;
}

static yoke_status add_workers(pass *p, int level, int axis, uint64_t workers)
{
    uint64_t *total;
    switch (p->tiling->levels[level].scope) {
    case YOKE_SCOPE_BLOCKS:
        if (!p->tiling->axes[axis].batch && p->grid_axes == 3)
            return YK_MALFORMED("level %d needs more than three grid axes; batch axes can share z",
                                level);
        total = &p->grid[p->tiling->axes[axis].batch ? 2 : p->grid_axes++];
        break;
    case YOKE_SCOPE_SUB_GROUPS:
        total = &p->plan->fixed.sub_groups;
        break;
    case YOKE_SCOPE_THREADS:
        total = &p->threads;
        break;
    default:
        return YOKE_OK;
    }
    *total = yk_saturating_product(*total, workers);
    return YOKE_OK;
}

static yoke_status apply_cut(pass *p, int level, const yoke_cut *cut)
{
    yoke_plan *plan = p->plan;
    int axis = cut->axis ? yk_find_axis(&plan->fixed, cut->axis) : -1;
    if (axis < 0)
        return YK_MALFORMED("level %d cuts '%c', which is no axis of the tiling", level,
                            yk_printable_label(cut->axis));
    YK_TRY(check_cut(p, level, cut, axis));

    uint64_t extent = plan->leaf[axis], span;
    uint64_t tiles = cut->count ? cut->count : yk_tiles_over(extent, cut->tile);
    if (__builtin_mul_overflow(tiles, cut->tile, &span))
        return YK_MALFORMED("the tiles of level %d along %c span more than 64 bits can count",
                            level, cut->axis);
    if (span < extent)
        return YK_MALFORMED("level %d covers %" PRIu64 " of the %" PRIu64 " elements along %c",
                            level, span, extent, cut->axis);

    yoke_planned_axis *planned = &plan->fixed.axes[axis];
    bool extent_varies = planned->dynamic && !(p->axes_cut & 1U << axis);
    bool count_varies = extent_varies && !cut->count && !cut->shared_among;
    uint64_t workers = cut->shared_among ? cut->shared_among : tiles;
    plan->overhangs[axis] |= span != extent;
    planned->may_overhang |= span != extent || (extent_varies && (cut->tile > 1 || cut->count));
    planned->cuts[level] = (yoke_planned_cut){cut->tile, count_varies ? 0 : workers};
    planned->leaf = plan->leaf[axis] = cut->tile;
    p->axes_cut |= 1U << axis;
    return add_workers(p, level, axis, workers);
}

static yoke_status apply_level(pass *p, int index)
{
    const yoke_level *level = &p->tiling->levels[index];
    if (level->scope < YOKE_SCOPE_WALK || level->scope > YOKE_SCOPE_THREADS)
        return YK_MALFORMED("level %d needs a scope, and has %d", index, (int)level->scope);
    if (level->scope != YOKE_SCOPE_WALK) {
        if (p->scopes_seen & 1U << level->scope)
            return YK_MALFORMED("level %d is the second over %s", index, scope_names[level->scope]);
        if (level->fillers)
            return YK_MALFORMED("level %d has fillers, which only a walk can", index);
    }
    p->scopes_seen |= 1U << level->scope;
    p->plan->fixed.scopes[index] = (uint8_t)level->scope;
    p->plan->fixed.fillers += level->fillers;
    for (int i = 0; i < YOKE_MAX_AXES && (level->cuts[i].axis || level->cuts[i].tile); i++)
        YK_TRY(apply_cut(p, index, &level->cuts[i]));
    return YOKE_OK;
}

#define UNSUITED(asked, allowed, ...)                                                              \
    YK_FAIL_LIMIT(YOKE_ERROR_UNSUPPORTED, asked, allowed, "plan refused: " __VA_ARGS__)

static yoke_status shape_block(const pass *p, const yoke_device_properties *device)
{
    yoke_specialisation *fixed = &p->plan->fixed;
    uint64_t lowest = device->min_sub_group, highest = device->max_sub_group;
    uint64_t width = p->tiling->sub_group ? p->tiling->sub_group : highest;
    if (width < lowest || width > highest || (width & (width - 1)))
        return UNSUITED(width, width < lowest ? lowest : highest,
                        "the sub-group size is %" PRIu64 ", and %.255s has powers of two from "
                        "%" PRIu64 " to %" PRIu64,
                        width, device->name, lowest, highest);
    if (p->threads != 1 && p->threads != width)
        return UNSUITED(p->threads, width,
                        "the threads come to %" PRIu64 ", and a sub-group on %.255s has %" PRIu64,
                        p->threads, device->name, width);
    if (fixed->fillers && !(device->features & YOKE_FEATURE_HARDWARE_BARRIERS))
        return UNSUITED(fixed->fillers, 0, "fillers need hardware barriers, and %.255s has none",
                        device->name);
    uint64_t rows;
    if (__builtin_add_overflow(fixed->sub_groups, fixed->fillers, &rows))
        rows = UINT64_MAX;
    fixed->sub_group = width;
    p->plan->block = (yoke_dim){width, rows, 1};
    return YOKE_OK;
}

/* `plan` arrives zeroed. */
static yoke_status make(const yoke_device_properties *device, const yoke_tiling *tiling,
                        yoke_plan *plan)
{
    if (tiling->flags > UINT_MAX)
        return YK_MALFORMED("unknown launch flags 0x%" PRIx64, tiling->flags);
    pass p = {.tiling = tiling, .plan = plan, .grid = {1, 1, 1}, .threads = 1};
    plan->fixed.sub_groups = 1;
    YK_TRY(read_axes(tiling, plan));
    for (int i = 0; i < YOKE_MAX_LEVELS; i++) {
        if (!tiling->levels[i].scope && !tiling->levels[i].cuts[0].axis)
            break;
        YK_TRY(apply_level(&p, i));
    }
    YK_TRY(yk_plan_vectors(tiling, device->load_bytes, plan));
    YK_TRY(shape_block(&p, device));
    plan->grid =
        yk_dim_is_given(&tiling->grid) ? tiling->grid : (yoke_dim){p.grid[0], p.grid[1], p.grid[2]};
    plan->shared_bytes = tiling->shared_bytes;
    plan->flags = (unsigned)tiling->flags;

    yoke_kernel_properties kernel = {.shared_bytes = tiling->static_shared_bytes};
    yoke_launch_config config = yk_plan_config(plan);
    return yk_rules_check_unloaded(device, &kernel, &config);
}

/* For a caller built against other headers than the library. */
__attribute__((cold, noinline)) static yoke_status
make_from_copies(const void *their_device, size_t device_size, const void *their_tiling,
                 size_t tiling_size, void *their_plan, size_t plan_size)
{
    yoke_device_properties device;
    yoke_tiling tiling;
    yoke_plan plan = {0};
    YK_TRY(yk_sized_read(&device, sizeof device, their_device, device_size));
    YK_TRY(yk_sized_read(&tiling, sizeof tiling, their_tiling, tiling_size));
    YK_TRY(make(&device, &tiling, &plan));
    yk_sized_write(their_plan, plan_size, &plan, sizeof plan);
    return YOKE_OK;
}

yoke_status yoke_plan_make_sized(const yoke_device_properties *device, size_t device_size,
                                 const yoke_tiling *tiling, size_t tiling_size, yoke_plan *plan,
                                 size_t plan_size)
{
    YK_REQUIRE(plan);
    YK_TRY(yk_sized_clear(plan, plan_size));
    YK_REQUIRE(device);
    YK_REQUIRE(tiling);
    if (device_size != sizeof *device || tiling_size != sizeof *tiling || plan_size != sizeof *plan)
        return make_from_copies(device, device_size, tiling, tiling_size, plan, plan_size);
    yoke_status status = make(device, tiling, plan);
    if (status != YOKE_OK)
        *plan = (yoke_plan){0};
    return status;
}
