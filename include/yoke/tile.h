/* Plans a launch from how a problem is cut up: the grid, the block, the axes that need masks and
 * the widest vector access. Planning is arithmetic over a device's limits: it needs no accelerator
 * and takes no heap memory. Each fixed-size list below ends at its first zeroed entry. */
#ifndef YOKE_TILE_H
#define YOKE_TILE_H

#include <yoke/launch.h>

YOKE_BEGIN_DECLARATIONS

#define YOKE_MAX_AXES 6
#define YOKE_MAX_LEVELS 8

/* ---- What the kernel's author says ---- */

typedef struct yoke_axis {
    char label;   /* an ASCII letter, by which cuts and operands name the axis */
    bool dynamic; /* its extent is an argument of the kernel, and not compiled in */
    bool batch;   /* its blocks go to grid z */
    uint64_t extent;
} yoke_axis;

typedef enum yoke_scope {
    YOKE_SCOPE_NONE,
    YOKE_SCOPE_WALK, /* in sequence; the only scope that several levels may have */
    YOKE_SCOPE_BLOCKS,
    YOKE_SCOPE_SUB_GROUPS,
    YOKE_SCOPE_THREADS
} yoke_scope;

/* Without `count` or `shared_among`, there is a worker for each tile. */
typedef struct yoke_cut {
    char axis;
    uint64_t tile;
    uint64_t count;        /* this many workers with a tile each, which must cover the extent */
    uint64_t shared_among; /* this many workers, who share all the tiles; not on a walk */
} yoke_cut;

/* One loop of the nest. Axes that it does not name pass through. */
typedef struct yoke_level {
    yoke_scope scope;
    uint32_t fillers; /* on a walk: more sub-groups, which only load data */
    yoke_cut cuts[YOKE_MAX_AXES];
} yoke_level;

typedef struct yoke_operand_axis {
    char axis;
    uint64_t extent; /* at least the axis's own, or 1 where the operand is broadcast */
    int64_t stride;  /* in elements */
} yoke_operand_axis;

typedef struct yoke_operand {
    const void *pointer; /* only its alignment is looked at */
    uint64_t element_bytes;
    yoke_operand_axis axes[YOKE_MAX_AXES]; /* coarsest first */
} yoke_operand;

typedef struct yoke_tiling {
    yoke_axis axes[YOKE_MAX_AXES];
    yoke_level levels[YOKE_MAX_LEVELS]; /* outermost first */
    const yoke_operand *operands;       /* those that the kernel accesses in vectors */
    size_t operand_count;
    uint64_t sub_group;         /* a size that the device has; 0 for its widest */
    yoke_dim grid;              /* in place of the planned one; all zero for none */
    size_t shared_bytes;        /* dynamic */
    size_t static_shared_bytes; /* that the kernel will declare */
    uint64_t flags;             /* YOKE_LAUNCH_* */
} yoke_tiling;

/* ---- What the planner answers. Axes and levels keep the tiling's order. ---- */

typedef struct yoke_planned_cut {
    uint64_t tile;  /* 0 if the level does not name the axis */
    uint64_t count; /* workers, or a walk's steps; 0 if that follows from a dynamic extent */
} yoke_planned_cut;

typedef struct yoke_planned_axis {
    char label;
    bool dynamic;
    bool may_overhang; /* now or at another dynamic extent: the kernel must mask it */
    bool reserved[5];
    uint64_t extent, leaf; /* 0 if it follows from a dynamic extent */
    yoke_planned_cut cuts[YOKE_MAX_LEVELS];
} yoke_planned_axis;

/* The part of a plan that is compiled into its kernel. It has no padding, so it can be hashed: two
 * plans share a kernel when memcmp finds these equal. */
typedef struct yoke_specialisation {
    uint64_t sub_group;           /* block x */
    uint64_t sub_groups, fillers; /* together, block y */
    uint64_t vector_width;        /* in elements, along the operands' innermost axis */
    uint8_t scopes[YOKE_MAX_LEVELS];
    yoke_planned_axis axes[YOKE_MAX_AXES];
} yoke_specialisation;

typedef struct yoke_plan {
    yoke_dim grid, block;
    size_t shared_bytes;
    unsigned flags;
    bool overhangs[YOKE_MAX_AXES]; /* at these extents */
    uint64_t extents[YOKE_MAX_AXES];
    uint64_t leaf[YOKE_MAX_AXES]; /* what the last level leaves */
    yoke_specialisation fixed;
} yoke_plan;

/* INVALID_ARGUMENT says what is malformed. UNSUPPORTED if the tiling does not suit the device: its
 * threads come to neither 1 nor the sub-group size, or it has fillers and the device no hardware
 * barriers. LAUNCH_REFUSED if the result breaks a launch rule. */
YOKE_API yoke_status yoke_plan_make_sized(const yoke_device_properties *device, size_t device_size,
                                          const yoke_tiling *tiling, size_t tiling_size,
                                          yoke_plan *plan, size_t plan_size);
static inline yoke_status yoke_plan_make(const yoke_device_properties *device,
                                         const yoke_tiling *tiling, yoke_plan *plan)
{
    return yoke_plan_make_sized(device, sizeof *device, tiling, sizeof *tiling, plan, sizeof *plan);
}

/* ---- Handing a plan to a kernel ---- */

/* `list` and `count` are for yoke_compile_options. They point into `text`: copy none of it. */
typedef struct yoke_defines {
    size_t count;
    const char *list[128];
    char text[6144];
} yoke_defines;

/* The PLAN_* macros of docs/tiling.md. */
YOKE_API yoke_status yoke_plan_defines(const yoke_specialisation *fixed, yoke_defines *defines);

/* Launches with the plan's shape. The dynamic extents follow `args`, each a uint64_t, where the
 * kernel's parameters end in PLAN_PARAMETERS. */
YOKE_API yoke_status yoke_plan_launch_sized(yoke_kernel *kernel, const yoke_plan *plan,
                                            size_t plan_size, yoke_stream *stream,
                                            const yoke_arg *args, size_t count);
static inline yoke_status yoke_plan_launch(yoke_kernel *kernel, const yoke_plan *plan,
                                           yoke_stream *stream, const yoke_arg *args, size_t count)
{
    return yoke_plan_launch_sized(kernel, plan, sizeof *plan, stream, args, count);
}

YOKE_END_DECLARATIONS

#endif
