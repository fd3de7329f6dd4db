/* yoke releases things lazily. So that the leak checker sees only what it would never release, this
 * has it finish as the program ends. Registered when devices are first listed, it runs after the
 * program's later exit handlers, and before the checker's. */
#include <dlfcn.h>
#include <stdlib.h>

#include <yoke/memory.h>

#include "drivers/level_zero/face.h"

/* The program's own copy, shared or static. */
#define YOKE_FUNCTION(name) __extension__(__typeof__(name) *) dlsym(RTLD_DEFAULT, #name)

static void settle(void)
{
    __typeof__(yoke_device_count) *device_count = YOKE_FUNCTION(yoke_device_count);
    __typeof__(yoke_device_synchronize) *synchronize = YOKE_FUNCTION(yoke_device_synchronize);
    __typeof__(yoke_memory_trim) *trim = YOKE_FUNCTION(yoke_memory_trim);
    int count;
    if (!device_count || !synchronize || !trim || device_count(&count))
        return;
    for (int device = 0; device < count; device++)
        synchronize(device);
    for (int device = 0; device < count; device++)
        trim(device);
    trim(YOKE_PINNED_MEMORY);
}

void face_settle_at_exit(void)
{
    static bool registered;
    if (!registered && getenv("ZEL_ENABLE_BASIC_LEAK_CHECKER"))
        atexit(settle);
    registered = true;
}
