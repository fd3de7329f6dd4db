/* PoCL, and the one OpenCL device and context behind every device that this backend presents. */
#ifndef YK_CPU_POCL_H
#define YK_CPU_POCL_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <yoke/backend.h>

#define YK_CPU_TARGET "cpu"

typedef struct yk_pocl_runtime {
    cl_device_id device;
    cl_context context;
    const char *path;
} yk_pocl_runtime;

/* Valid once yk_pocl_start has succeeded. */
extern yk_pocl_runtime yk_pocl;
extern const cl_icd_dispatch *yk_cl;

/* Loads PoCL at the first call. NO_ACCELERATOR, naming the package, if it cannot. */
yoke_status yk_pocl_start(yoke_failure *failure);

/* Whether this process was forked after PoCL started, and so lacks its threads. */
bool yk_pocl_is_inherited(void);

/* OpenCL's result as a status. `doing` follows "PoCL failed to". */
yoke_status yk_pocl_check(cl_int code, const char *doing, yoke_failure *failure);

yoke_status yk_cpu_no_host_memory(yoke_failure *failure);

#endif
