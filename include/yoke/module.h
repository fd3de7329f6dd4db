/* Modules of device code, and the kernels in them. One handle serves every device: code is compiled
 * once per target, and loaded on a device at its first use there. */
#ifndef YOKE_MODULE_H
#define YOKE_MODULE_H

#include <yoke/argument.h>
#include <yoke/device.h>

YOKE_BEGIN_DECLARATIONS

typedef struct yoke_module yoke_module;
typedef struct yoke_kernel yoke_kernel;

typedef enum yoke_language {
    YOKE_LANGUAGE_DIALECT, /* kernel.h, which is included for you */
    YOKE_LANGUAGE_CPP      /* plain CUDA or HIP C++ */
} yoke_language;

#define YOKE_COMPILE_FAST_MATH 1U
#define YOKE_COMPILE_LINE_INFO 2U

/* Anything larger is INVALID_ARGUMENT. */
#define YOKE_MAX_SOURCE_BYTES ((size_t)64 << 20) /* with all its headers */
#define YOKE_MAX_SOURCE_ITEMS 8192               /* headers included; items in any one list */
#define YOKE_MAX_IMAGE_BYTES ((size_t)1 << 30)

typedef struct yoke_header {
    const char *name, *text;
} yoke_header;

/* `#include "name"` looks beside the including header first; then both forms look in `headers`, and
 * then in `include_folders`. Everything is copied by the call, headers in folders too, unless C++
 * has an #include of a macro: then the compiler reads the folders, and nothing is cached. */
typedef struct yoke_compile_options {
    const char *file_name; /* for the compiler's messages */
    yoke_language language;
    unsigned flags;             /* YOKE_COMPILE_* */
    const char *const *defines; /* "NAME" or "NAME=value" */
    size_t define_count;
    const yoke_header *headers;
    size_t header_count;
    const char *const *include_folders;
    size_t include_folder_count;
    const char *const *expressions; /* template kernels to instantiate, such as "scale<float>" */
    size_t expression_count;
} yoke_compile_options;

/* Compiles for the current device's target now, and for others when they first need it; creates no
 * context. `options` may be NULL. YOKE_ERROR_COMPILE carries the compiler's log. */
YOKE_API yoke_status yoke_module_compile_sized(const char *source,
                                               const yoke_compile_options *options,
                                               size_t options_size, yoke_module **module);
static inline yoke_status
yoke_module_compile(const char *source, const yoke_compile_options *options, yoke_module **module)
{
    return yoke_module_compile_sized(source, options, sizeof *options, module);
}

/* Copies an image set from `yoke compile`, or one vendor binary: PTX, cubin, fatbin, an AMD code
 * object or offload bundle, SPIR-V. INVALID_ARGUMENT if it is damaged; UNSUPPORTED, naming what it
 * has and what the device needs, if nothing in it fits any device. */
YOKE_API yoke_status yoke_module_load(const void *image, size_t bytes, yoke_module **module);

/* Compiles and loads on a device now, with the kernels looked up so far, so that their first launch
 * there does not. */
YOKE_API yoke_status yoke_module_preload(yoke_module *module, int device);

/* A kernel by its name or one of the options' expressions. The module owns it. Creates no context,
 * unless only the driver can read the image. INVALID_ARGUMENT lists the kernels that there are. */
YOKE_API yoke_status yoke_module_kernel(yoke_module *module, const char *name,
                                        yoke_kernel **kernel);

/* A module-level variable's copy on one device. `bytes` may be NULL. UNSUPPORTED where the vendor
 * has none. */
YOKE_API yoke_status yoke_module_variable(yoke_module *module, const char *name, int device,
                                          void **pointer, size_t *bytes);

/* A function that someone else loaded on `device` and keeps loaded: a CUfunction, hipFunction_t or
 * ze_kernel_handle_t. It runs on that device only. The caller destroys `module`. Batches may name
 * the function even after that, until yoke_memory_trim of the device. */
YOKE_API yoke_status yoke_kernel_wrap(int device, void *native, yoke_module **module,
                                      yoke_kernel **kernel);

/* A __global__ function that nvcc or hipcc compiled into the program, on any device. On CUDA
 * `resolve` is the program's own cudaGetFuncBySymbol, since each copy of the CUDA runtime knows
 * only its own kernels; on HIP it is NULL. The symbol is looked up at its first use on each
 * device. The caller destroys `module`. */
typedef int yoke_symbol_resolver(void **native, const void *symbol);
YOKE_API yoke_status yoke_kernel_wrap_symbol(const void *symbol, yoke_symbol_resolver *resolve,
                                             yoke_module **module, yoke_kernel **kernel);

/* Never waits. Work in flight, held in a batch or kept in a graph still runs. */
YOKE_API void yoke_module_destroy(yoke_module *module);

/* A kernel as loaded on one device. Zero means none, or not known. */
typedef struct yoke_kernel_properties {
    uint64_t max_block_threads;
    uint64_t registers;    /* for each thread */
    uint64_t stack_bytes;  /* for each thread */
    uint64_t shared_bytes; /* static */
    uint64_t sub_group;
    uint64_t argument_bytes; /* with padding */
    yoke_dim required_block, required_cluster;
    uint64_t parameter_count;
    bool parameters_known; /* false: the count, too, is unknown, and arguments cannot be compared */
    bool reserved[7];
} yoke_kernel_properties;

typedef struct yoke_parameter {
    uint32_t size; /* 0 if not known */
    uint32_t kind; /* a yoke_kind */
} yoke_parameter;

/* Both load the kernel on that device. Asking for a parameter gives UNSUPPORTED unless
 * `parameters_known`, and INVALID_ARGUMENT past the last. */
YOKE_API yoke_status yoke_kernel_describe_sized(yoke_kernel *kernel, int device,
                                                yoke_kernel_properties *properties,
                                                size_t properties_size);
static inline yoke_status yoke_kernel_describe(yoke_kernel *kernel, int device,
                                               yoke_kernel_properties *properties)
{
    return yoke_kernel_describe_sized(kernel, device, properties, sizeof *properties);
}
YOKE_API yoke_status yoke_kernel_parameter(yoke_kernel *kernel, int device, size_t index,
                                           yoke_parameter *parameter);

YOKE_END_DECLARATIONS

#endif
