/* A libamdhip64, libhiprtc and libamd_comgr that forward to CUDA, so that the unchanged HIP backend
 * runs on an NVIDIA GPU. That tests its calls and their order, not AMD's runtime. The libraries
 * need only libc at load time, and can be copied to another machine. */
#ifndef TESTS_FORWARDER_FORWARDER_H
#define TESTS_FORWARDER_FORWARDER_H

#include <elf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>
#include <cudaTypedefs.h>

#include "backends/cuda/symbols.h"

/* Its waves are as wide as a warp. */
#define ARCHITECTURE "gfx1100"
#define TARGET_NAME "amdgcn-amd-amdhsa--" ARCHITECTURE
#define SHARED_BYTES 65536

// clang-format off
#define FORWARDED_FUNCTIONS(X) \
    YK_CUDA_REQUIRED(X) \
    X(function_name, cuFuncGetName, 12030, ) \
    X(context_create, cuCtxCreate, 12050, ) \
    X(launch_cooperative, cuLaunchCooperativeKernel, 9000, ) \
    X(capture_begin, cuStreamBeginCapture, 10010, ) \
    X(capture_end, cuStreamEndCapture, 10000, )
// clang-format on

#define DECLARE_FORWARDED(field, symbol, version, parameters) PFN_##symbol##_v##version field;
extern __attribute__((visibility("hidden"))) struct cuda_functions {
    FORWARDED_FUNCTIONS(DECLARE_FORWARDED)
} cu;

/* Loads and initialises the driver once. False without one, or without a device. */
bool cuda_start(void);

/* Of the first device, which is the only one used. */
int cuda_attribute(CUdevice_attribute attribute);

/* What the compiler makes: enough of an AMD code object for the backend's reader, around a cubin.
 * The description has a line for each kernel: its symbol, then each parameter's offset and size. */
enum {
    NOTE_SECTION = 1,
    DESCRIPTION_SECTION,
    CUBIN_SECTION,
    NAME_SECTION,
    SYMBOL_SECTION,
    SECTIONS
};
typedef struct code_object {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTIONS];
} code_object;

/* NULL for real AMD code. */
static inline const char *section_of(const void *image, int index)
{
    code_object object;
    memcpy(&object.header, image, sizeof object.header);
    if (object.header.e_shoff != sizeof object.header || object.header.e_shnum != SECTIONS)
        return NULL;
    memcpy(&object, image, sizeof object);
    return (const char *)image + object.sections[index].sh_offset;
}

/* A test's own part need not survive a lack of memory. */
static inline void *checked(void *allocation)
{
    if (!allocation)
        abort();
    return allocation;
}

#endif
