/* The cpu backend's image: source that is known to compile, and its kernels' signatures. It holds
 * no machine code, so it runs on any CPU, and PoCL's own cache makes a second build quick.
 *
 * After a fixed start come strings that each end in a zero byte: the source, then a name and a text
 * for each header, then a name and a signature for each kernel. */
#ifndef YK_CPU_IMAGE_H
#define YK_CPU_IMAGE_H

#include <yoke/backend.h>

/* Pairs of strings, one after another. */
typedef struct yk_cpu_pairs {
    const char *next;
    size_t count;
} yk_cpu_pairs;

typedef struct yk_cpu_image {
    unsigned flags; /* YOKE_COMPILE_* */
    const char *text;
    yk_cpu_pairs headers, kernels;
} yk_cpu_image;

/* Takes the next pair off. False once there is none. */
bool yk_cpu_pairs_next(yk_cpu_pairs *pairs, yoke_header *pair);

/* The caller frees `bytes`. False without memory. */
bool yk_cpu_image_write(const yoke_backend_source *source, const yoke_header *kernels,
                        size_t kernel_count, void **bytes, size_t *size);

/* Takes any bytes, and points `image` into them. */
yoke_status yk_cpu_image_read(const void *bytes, size_t size, yk_cpu_image *image,
                              yoke_failure *failure);

#endif
