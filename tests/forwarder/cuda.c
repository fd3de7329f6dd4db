#include <dlfcn.h>
#include <pthread.h>

#include "forwarder.h"

struct cuda_functions cu;
static bool started;

static void start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    PFN_cuGetProcAddress_v12000 look_up = __extension__(PFN_cuGetProcAddress_v12000)(
        library ? dlsym(library, "cuGetProcAddress_v2") : NULL);
    void *address = NULL;
#define LOOK_UP(field, symbol, version, parameters)                                                \
    if (!look_up ||                                                                                \
        look_up(#symbol, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) || !address)  \
        return;                                                                                    \
    memcpy(&cu.field, &address, sizeof address);
    FORWARDED_FUNCTIONS(LOOK_UP)
    started = cu.init(0) == CUDA_SUCCESS;
}

bool cuda_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return started;
}

int cuda_attribute(CUdevice_attribute attribute)
{
    int value = 0;
    cu.device_attribute(&value, attribute, 0);
    return value;
}
