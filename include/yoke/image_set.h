/* Compiling ahead of time: one source becomes one run of bytes with an image for each target, which
 * yoke_module_load takes. Nothing here needs a GPU or a driver, or chooses the accelerator. */
#ifndef YOKE_IMAGE_SET_H
#define YOKE_IMAGE_SET_H

#include <yoke/module.h>

YOKE_BEGIN_DECLARATIONS

typedef struct yoke_image_set yoke_image_set;

/* Keeps the source and its headers too, to be compiled for a device that no image fits. */
#define YOKE_IMAGE_SET_WITH_SOURCE 1U

/* Compiles for each target, such as "sm_90", "gfx942" or "spirv", without the disk cache. `options`
 * may be NULL. YOKE_ERROR_COMPILE carries the compiler's log; INVALID_ARGUMENT names an unknown
 * target, and UNSUPPORTED a missing compiler. */
YOKE_API yoke_status yoke_image_set_build_sized(const char *source,
                                                const yoke_compile_options *options,
                                                size_t options_size, const char *const *targets,
                                                size_t target_count, unsigned flags,
                                                yoke_image_set **set);
static inline yoke_status yoke_image_set_build(const char *source,
                                               const yoke_compile_options *options,
                                               const char *const *targets, size_t target_count,
                                               unsigned flags, yoke_image_set **set)
{
    return yoke_image_set_build_sized(source, options, sizeof *options, targets, target_count,
                                      flags, set);
}

/* The set owns all that the next four give. */

/* The whole set, to be stored. Later versions of yoke will load it. */
YOKE_API yoke_status yoke_image_set_bytes(const yoke_image_set *set, const void **start,
                                          size_t *bytes);

/* The vendor's own binary for `targets[index]`. */
YOKE_API yoke_status yoke_image_set_image(const yoke_image_set *set, size_t index,
                                          const void **start, size_t *bytes);

/* The path of each header that was read from disk, and NULL past the last. */
YOKE_API const char *yoke_image_set_file(const yoke_image_set *set, size_t index);

/* The compilers' warnings; never NULL. */
YOKE_API const char *yoke_image_set_warnings(const yoke_image_set *set);

YOKE_API void yoke_image_set_destroy(yoke_image_set *set);

YOKE_END_DECLARATIONS

#endif
