/* Plays a kernel on the host for seeded random tilings. The kernel knows only what a real one is
 * handed: the plan's static part, its extents and its indices. */
#include "support/random.h"
#include "unit/planning/devices.h"

enum { RANK = 3, MAX_EXTENT = 32, OPERANDS = 2, SUB_GROUP = 4, TILINGS = 3000 };

typedef struct trial {
    yoke_tiling tiling;
    yoke_operand operands[OPERANDS];
    yoke_plan plan;
    int worker[YOKE_MAX_LEVELS][RANK]; /* of the thread being played */
    uint8_t visits[MAX_EXTENT][MAX_EXTENT][MAX_EXTENT];
} trial;

/* A tile, and where the tiles around it and the space end. */
typedef struct box {
    uint64_t start[RANK], size[RANK], end[RANK];
} box;

static bool is_masked_out(const trial *t, const box *b, const uint64_t *at)
{
    for (int axis = 0; axis < RANK; axis++)
        if (t->plan.fixed.axes[axis].may_overhang && at[axis] >= b->end[axis])
            return true;
    return false;
}

/* A vector is masked by its first element alone. */
static void access_vector(trial *t, const uint64_t *at)
{
    uint64_t width = t->plan.fixed.vector_width;
    assert_true(at[0] < t->plan.extents[0] && at[1] < t->plan.extents[1]);
    assert_true(at[2] + width <= t->plan.extents[2]);
    for (const yoke_operand *operand = t->operands; operand < t->operands + OPERANDS; operand++) {
        uint64_t address = (uintptr_t)operand->pointer, bytes = width * operand->element_bytes;
        for (int axis = 0; axis < RANK; axis++)
            address += at[axis] * (uint64_t)operand->axes[axis].stride * operand->element_bytes;
        assert_true(address % bytes == 0 && bytes <= 16);
        assert_true(width == 1 || operand->axes[2].stride == 1);
    }
    for (uint64_t i = 0; i < width; i++)
        t->visits[at[0]][at[1]][at[2] + i]++;
}

static void play_leaf(trial *t, const box *b)
{
    const uint64_t *leaf = t->plan.leaf;
    for (uint64_t i = 0; i < leaf[0]; i++)
        for (uint64_t j = 0; j < leaf[1]; j++)
            for (uint64_t k = 0; k < leaf[2]; k += t->plan.fixed.vector_width) {
                uint64_t at[RANK] = {b->start[0] + i, b->start[1] + j, b->start[2] + k};
                if (!is_masked_out(t, b, at))
                    access_vector(t, at);
            }
}

static uint64_t workers_of(const trial *t, int level, int axis)
{
    const yoke_planned_cut *cut = &t->plan.fixed.axes[axis].cuts[level];
    return cut->count ? cut->count : (t->plan.extents[axis] + cut->tile - 1) / cut->tile;
}

static void play(trial *t, int level, int index, box b)
{
    if (!t->plan.fixed.scopes[level]) {
        play_leaf(t, &b);
        return;
    }
    const yoke_cut *cut = &t->tiling.levels[level].cuts[index];
    if (!cut->axis) {
        play(t, level + 1, 0, b);
        return;
    }
    int axis = cut->axis - 'A';
    uint64_t tile = t->plan.fixed.axes[axis].cuts[level].tile, workers = workers_of(t, level, axis);
    bool walks = t->plan.fixed.scopes[level] == YOKE_SCOPE_WALK;
    uint64_t first = walks ? 0 : (uint64_t)t->worker[level][axis];
    uint64_t last = walks               ? workers
                    : cut->shared_among ? (b.size[axis] + tile - 1) / tile
                                        : first + 1;
    for (uint64_t i = first; i < last; i += walks ? 1 : workers) {
        box inner = b;
        inner.start[axis] += i * tile;
        inner.size[axis] = tile;
        if (inner.start[axis] + tile < b.end[axis])
            inner.end[axis] = inner.start[axis] + tile;
        play(t, level, index + 1, inner);
    }
}

/* `indices` are block x, y, z, the sub-group and the thread. False for a thread with no work. */
static bool place_thread(trial *t, uint64_t *indices)
{
    for (int level = 0; t->plan.fixed.scopes[level]; level++) {
        int scope = t->plan.fixed.scopes[level], grid_axis = 0;
        const yoke_cut *cut = t->tiling.levels[level].cuts;
        for (; scope != YOKE_SCOPE_WALK && cut->axis; cut++) {
            int axis = cut->axis - 'A';
            uint64_t *index = scope == YOKE_SCOPE_THREADS      ? &indices[4]
                              : scope == YOKE_SCOPE_SUB_GROUPS ? &indices[3]
                              : t->tiling.axes[axis].batch     ? &indices[2]
                                                               : &indices[grid_axis++];
            t->worker[level][axis] = (int)(*index % workers_of(t, level, axis));
            *index /= workers_of(t, level, axis);
        }
    }
    assert_int_equal(indices[0] | indices[1] | indices[2] | indices[3], 0);
    return indices[4] == 0;
}

static void play_grid(trial *t)
{
    const yoke_plan *p = &t->plan;
    const uint64_t sizes[] = {p->grid.x, p->grid.y, p->grid.z, p->block.y, p->block.x};
    uint64_t threads = sizes[0] * sizes[1] * sizes[2] * sizes[3] * sizes[4];
    box space = {0};
    for (int axis = 0; axis < RANK; axis++)
        space.size[axis] = space.end[axis] = p->extents[axis];
    for (uint64_t thread = 0; thread < threads; thread++) {
        uint64_t indices[COUNT(sizes)], rest = thread;
        for (size_t i = 0; i < COUNT(sizes); rest /= sizes[i++])
            indices[i] = rest % sizes[i];
        if (place_thread(t, indices))
            play(t, 0, 0, space);
    }
}

/* Mostly a power of two, since only those give vectors. */
static uint64_t random_size(uint64_t *seed, uint64_t most)
{
    uint64_t size = 1 + random_below(seed, most);
    return random_below(seed, 4) ? UINT64_C(1) << (63 - __builtin_clzll(size)) : size;
}

static void invent_level(uint64_t *seed, yoke_level *level, uint64_t *left)
{
    bool threads = level->scope == YOKE_SCOPE_THREADS;
    uint64_t first = random_below(seed, RANK), count = threads ? 1 : 1 + random_below(seed, RANK);
    for (uint64_t i = 0; i < count; i++) {
        uint64_t axis = (first + i) % RANK, kind = random_below(seed, 6);
        yoke_cut cut = {(char)('A' + axis), .tile = random_size(seed, left[axis] + 1)};
        if (threads && kind < 3) {
            cut.count = SUB_GROUP;
            cut.tile = (left[axis] + SUB_GROUP - 1) / SUB_GROUP;
        } else if (threads || (kind == 0 && level->scope != YOKE_SCOPE_WALK)) {
            cut.shared_among = threads ? SUB_GROUP : 1 + random_below(seed, 3);
        } else if (kind == 1) {
            cut.count = (left[axis] + cut.tile - 1) / cut.tile + random_below(seed, 2);
        }
        level->cuts[i] = cut;
        left[axis] = cut.tile;
    }
}

static yoke_operand invent_operand(uint64_t *seed, const yoke_axis *axes)
{
    yoke_operand operand = {.element_bytes = UINT64_C(1) << random_below(seed, 4)};
    uint64_t offset = random_below(seed, 4) ? 0 : random_below(seed, 8);
    operand.pointer = (const void *)(uintptr_t)(0x1000000 + offset * operand.element_bytes);
    int64_t stride = random_below(seed, 10) ? 1 : 2;
    for (int axis = RANK - 1; axis >= 0; axis--) {
        bool reversed = !random_below(seed, 12);
        operand.axes[axis] =
            (yoke_operand_axis){axes[axis].label, axes[axis].extent, reversed ? -stride : stride};
        stride *= (int64_t)axes[axis].extent;
        stride += random_below(seed, 4) ? 0 : (int64_t)random_below(seed, 5);
    }
    return operand;
}

static void invent(uint64_t *seed, trial *t)
{
    static const yoke_scope scopes[] = {YOKE_SCOPE_WALK, YOKE_SCOPE_BLOCKS, YOKE_SCOPE_WALK,
                                        YOKE_SCOPE_SUB_GROUPS, YOKE_SCOPE_THREADS};
    memset(t, 0, sizeof *t);
    uint64_t left[RANK];
    for (int axis = 0; axis < RANK; axis++) {
        left[axis] = random_size(seed, axis == 2 ? MAX_EXTENT : 8);
        t->tiling.axes[axis] = (yoke_axis){(char)('A' + axis), !random_below(seed, 3),
                                           !random_below(seed, 5), left[axis]};
    }
    yoke_level *level = t->tiling.levels;
    for (size_t i = 0; i < COUNT(scopes); i++)
        if (random_below(seed, 2)) {
            level->scope = scopes[i];
            invent_level(seed, level++, left);
        }
    for (int i = 0; i < OPERANDS; i++)
        t->operands[i] = invent_operand(seed, t->tiling.axes);
    t->tiling.operands = t->operands;
    t->tiling.operand_count = OPERANDS;
}

TEST(every_element_is_covered_once_by_aligned_accesses_within_bounds)
{
    static trial t;
    yoke_device_properties device = device_with_sub_group(SUB_GROUP);
    device.max_block.y = device.max_block_threads = 1 << 20;
    uint64_t seed = 1;
    int with_vectors = 0, with_masks = 0;
    for (int i = 0; i < TILINGS; i++) {
        invent(&seed, &t);
        assert_ok(yoke_plan_make(&device, &t.tiling, &t.plan));
        play_grid(&t);
        for (uint64_t a = 0; a < t.plan.extents[0]; a++)
            for (uint64_t b = 0; b < t.plan.extents[1]; b++)
                for (uint64_t c = 0; c < t.plan.extents[2]; c++)
                    assert_int_equal(t.visits[a][b][c], 1);
        with_vectors += t.plan.fixed.vector_width > 1;
        with_masks += t.plan.overhangs[0] || t.plan.overhangs[1] || t.plan.overhangs[2];
    }
    assert_in_range(with_vectors, TILINGS / 20, TILINGS);
    assert_in_range(with_masks, TILINGS / 4, TILINGS * 3 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_element_is_covered_once_by_aligned_accesses_within_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
