#include "pocl.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "base/library.h"

yk_pocl_runtime yk_pocl;
const cl_icd_dispatch *yk_cl;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static _Atomic pid_t starter;
static yoke_status start_status;
static yoke_failure start_failure;

yoke_status yk_cpu_no_host_memory(yoke_failure *failure)
{
    yoke_failure_set(failure, YOKE_ERROR_OUT_OF_MEMORY, 0, "out of host memory");
    return YOKE_ERROR_OUT_OF_MEMORY;
}

yoke_status yk_pocl_check(cl_int code, const char *doing, yoke_failure *failure)
{
    if (YK_LIKELY(code == CL_SUCCESS))
        return YOKE_OK;
    yoke_status status =
        code == CL_OUT_OF_HOST_MEMORY ? YOKE_ERROR_OUT_OF_MEMORY : YOKE_ERROR_DRIVER;
    yoke_failure_set(failure, status, code, "PoCL failed to %s: OpenCL error %d", doing, code);
    return status;
}

/* Asks PoCL as an OpenCL loader would. A real loader would also start every GPU vendor's driver. */
static cl_platform_id find_platform(const yk_library *library)
{
    void *(*find_extension)(const char *);
    if (!yk_library_symbol(library, "clGetExtensionFunctionAddress", &find_extension))
        return NULL;
    union {
        void *address;
        cl_int (*call)(cl_uint, cl_platform_id *, cl_uint *);
    } list_platforms = {find_extension("clIcdGetPlatformIDsKHR")};
    cl_platform_id platform = NULL;
    if (list_platforms.address)
        list_platforms.call(1, &platform, NULL);
    return platform;
}

static yoke_status load(yoke_failure *failure)
{
    yk_library library;
    yoke_failure reason;
    if (yk_library_open((const char *[]){"libpocl.so.2", NULL}, &library, &reason) != YOKE_OK)
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0,
                                "%s; install PoCL (pocl-opencl-icd on Debian and Ubuntu)",
                                reason.message);
    yk_pocl.path = library.path;

    cl_platform_id platform = find_platform(&library);
    if (!platform)
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, 0,
                                "%s was not built as an installable OpenCL driver", library.path);
    yk_cl = *(const cl_icd_dispatch **)platform;

    cl_int code = yk_cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &yk_pocl.device, NULL);
    if (code == CL_SUCCESS)
        yk_pocl.context = yk_cl->clCreateContext(NULL, 1, &yk_pocl.device, NULL, NULL, &code);
    if (code != CL_SUCCESS)
        return yoke_failure_set(failure, YOKE_ERROR_NO_ACCELERATOR, code,
                                "%s has no CPU device (OpenCL error %d); check POCL_DEVICES, and "
                                "that POCL_CACHE_DIR or ~/.cache is writable",
                                library.path, code);
    return YOKE_OK;
}

/* PoCL's LLVM takes over most signals as it starts, and they are the host's. PoCL keeps SIGFPE,
 * with which it lets a kernel divide an integer by zero, as a GPU does. */
static void start(void)
{
    struct sigaction hosts[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &hosts[number]);
    starter = getpid();
    start_status = load(&start_failure);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        sigaction(number, NULL, &now);
        if (number != SIGFPE && now.sa_handler != hosts[number].sa_handler)
            sigaction(number, &hosts[number], NULL);
    }
}

bool yk_pocl_is_inherited(void)
{
    return starter && starter != getpid();
}

yoke_status yk_pocl_start(yoke_failure *failure)
{
    /* Compiling starts PoCL without starting the core, which would notice a fork itself. */
    if (yk_pocl_is_inherited())
        return yoke_failure_set(failure, YOKE_ERROR_FORKED, 0,
                                "this process was forked after PoCL started, and cannot use it");
    pthread_once(&started, start);
    if (start_status != YOKE_OK)
        *failure = start_failure;
    return start_status;
}
