/* Reads from SPIR-V what the driver does not tell. Takes any bytes, at any alignment. */
#ifndef YK_LEVEL_ZERO_SPIRV_H
#define YK_LEVEL_ZERO_SPIRV_H

#include <yoke/backend.h>

typedef struct yk_spirv {
    const char *image; /* borrowed */
    uint32_t words, bound;
    uint32_t declarations_end; /* the word at which the first function starts */
    struct yk_spirv_id *ids;
    const char *undefined; /* a function that is imported and is no built-in one, or NULL */
    bool fast_maths;
} yk_spirv;

typedef struct yk_spirv_kernel {
    uint32_t parameter_count;   /* without a last one in local memory */
    yoke_parameter *parameters; /* the caller frees them */
    bool takes_dynamic_shared;
    uint64_t argument_bytes, shared_bytes;
    uint32_t required_block[3]; /* zero for none */
    uint64_t hinted_threads;
} yk_spirv_kernel;

/* INVALID_ARGUMENT for damage; UNSUPPORTED for SPIR-V that holds no 64-bit kernels. */
yoke_status yk_spirv_read(const void *image, size_t bytes, yk_spirv *spirv, yoke_failure *failure);
void yk_spirv_release(yk_spirv *spirv);

void yk_spirv_each_kernel(const yk_spirv *spirv, void (*found)(void *context, const char *name),
                          void *context);

/* INVALID_ARGUMENT if there is none of that name; UNSUPPORTED if yoke cannot give its arguments. */
yoke_status yk_spirv_find_kernel(const yk_spirv *spirv, const char *name, yk_spirv_kernel *kernel,
                                 yoke_failure *failure);

#endif
