/* "serial": a whole backend that needs only the installed backend.h. It compiles kernels with the
 * system's C++ compiler, and runs them on the calling thread before the launch returns.
 *
 * docs/backends.md says what it lacks. */
#ifndef SERIAL_H
#define SERIAL_H

#include <yoke/backend.h>

/* Pass its result to yoke_backend_register, or put this library's path in YOKE_BACKEND. */
YOKE_API yoke_backend_entry_function yoke_backend_entry;

extern const yoke_memory_table serial_memory;
extern const yoke_launch_table serial_launch;
extern const yoke_compiler_table serial_compiler;

enum { SERIAL_MAX_THREADS = 1024, SERIAL_SHARED_BYTES = 48 << 10 };

/* A macro, because the code that is compiled with each kernel needs the same text. */
#define SERIAL_TYPES                                                                               \
    typedef struct serial_thread {                                                                 \
        uint32_t thread[3];                                                                        \
        uint32_t block[3];                                                                         \
        uint32_t block_size[3];                                                                    \
        uint32_t grid_size[3];                                                                     \
        void *shared;                                                                              \
        void (*barrier)(void);                                                                     \
    } serial_thread;                                                                               \
    typedef struct serial_kernel {                                                                 \
        void (*run)(const serial_thread *now, void **arguments);                                   \
        uint32_t parameter_count;                                                                  \
        yoke_parameter parameters[YOKE_MAX_ARGUMENTS + 1];                                         \
    } serial_kernel;
SERIAL_TYPES

/* Before a kernel's name, this is the symbol of its serial_kernel. */
#define SERIAL_SYMBOL "serial_kernel_"

#define SERIAL_NO_MEMORY() yoke_failure_set(failure, YOKE_ERROR_OUT_OF_MEMORY, 0, "out of memory")

#endif
