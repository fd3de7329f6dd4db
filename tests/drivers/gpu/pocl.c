/* Runs kernels on PoCL, whose CPU device follows any host pointer. Programs are built once and
 * kept, since a build costs far more than the rest of a test. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "drivers/gpu/internal.h"

#define MUST(call)                                                                                 \
    do {                                                                                           \
        cl_int code_ = (call);                                                                     \
        SIM_REQUIRE(code_ == CL_SUCCESS, "PoCL gave %d for %s", code_, #call);                     \
    } while (0)

// clang-format off
#define FUNCTIONS(X) \
    X(BuildProgram) X(CreateCommandQueueWithProperties) X(CreateContext) X(CreateKernel) \
    X(CreateProgramWithIL) X(CreateProgramWithSource) X(EnqueueNDRangeKernel) X(Finish) \
    X(GetDeviceIDs) X(GetKernelArgInfo) X(GetKernelInfo) X(GetKernelWorkGroupInfo) \
    X(GetPlatformIDs) X(GetProgramBuildInfo) X(SetKernelArg) X(SetKernelArgSVMPointer)
// clang-format on

static struct {
#define FIELD(name) __typeof__(cl##name) *name; /* NOLINT(bugprone-macro-parentheses): a name */
    FUNCTIONS(FIELD)
    __typeof__(uselocale) *uselocale;
} cl;

typedef struct pocl_kernel {
    sim_kernel kernel;
    cl_kernel native;
    struct pocl_kernel *next;
} pocl_kernel;

typedef struct program {
    sim_language language;
    char *code;
    size_t bytes;
    cl_program native; /* NULL until a build has been tried */
    char *log;
    pocl_kernel *kernels;
    struct program *next;
} program;

struct sim_module {
    program *program;
    int users;
};

static program *programs;
static cl_device_id cpu;
static cl_context context;
static cl_command_queue commands;

static void find(void *library, const char *name, void *slot)
{
    void *address = dlsym(library, name);
    SIM_REQUIRE(address, "%s lacks %s", OPENCL_LIBRARY, name);
    memcpy(slot, &address, sizeof address);
}

/* PoCL gets a namespace of its own, with a second C library: its LLVM cannot share one with
 * hipRTC's, and the sanitizers then leave it alone. */
static void load_pocl(void)
{
    void *library = dlmopen(LM_ID_NEWLM, OPENCL_LIBRARY, RTLD_NOW);
    SIM_REQUIRE(library, "%s", dlerror());
#define FIND(name) find(library, "cl" #name, &cl.name);
    FUNCTIONS(FIND)
    find(library, "uselocale", &cl.uselocale);

    /* A later setenv in the test would free the array that both libraries now point to. */
    static char **volatile variables; /* where a leak checker can see it */
    char ***its_environ;
    size_t count = 0;
    while (environ[count])
        count++;
    find(library, "environ", &its_environ);
    *its_environ = variables = sim_duplicate(environ, (count + 1) * sizeof *environ);
}

/* The second C library did not start this thread, so it has no locale for it yet. */
static void enter_pocl(void)
{
    cl.uselocale(LC_GLOBAL_LOCALE);
}

static void start_pocl(void)
{
    cl_platform_id platform;
    cl_int code;
    load_pocl();
    enter_pocl();
    MUST(cl.GetPlatformIDs(1, &platform, NULL));
    MUST(cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL));
    context = cl.CreateContext(NULL, 1, &cpu, NULL, NULL, &code);
    MUST(code);
    commands = cl.CreateCommandQueueWithProperties(context, cpu, NULL, &code);
    MUST(code);
}

sim_module *sim_module_load(sim_language language, const void *code, size_t bytes)
{
    program *known = programs;
    while (known && (known->bytes != bytes || (bytes && memcmp(known->code, code, bytes) != 0)))
        known = known->next;
    if (!known) {
        program added = {language, sim_duplicate(code, bytes), bytes, .next = programs};
        known = programs = sim_duplicate(&added, sizeof added);
    }
    return sim_duplicate(&(sim_module){known, 0}, sizeof(sim_module));
}

void sim_module_use(sim_module *module, int change)
{
    module->users += change;
}

void sim_module_unload(sim_module *module)
{
    SIM_REQUIRE(module->users == 0, "a module is unloaded while queued work runs its kernels");
    free(module);
}

const char *sim_module_build(sim_module *module)
{
    program *p = module->program;
    if (!context)
        start_pocl();
    enter_pocl();
    if (p->native)
        return p->log;

    cl_int code;
    size_t bytes;
    const char *text = p->code;
    p->native = p->language == SIM_SPIRV
                    ? cl.CreateProgramWithIL(context, p->code, p->bytes, &code)
                    : cl.CreateProgramWithSource(context, 1, &text, NULL, &code);
    if (!p->native)
        return "PoCL does not take this code";
    const char *options =
        p->language == SIM_SPIRV ? "-cl-kernel-arg-info" : "-cl-kernel-arg-info -cl-std=CL3.0 -w";
    if (cl.BuildProgram(p->native, 1, &cpu, options, NULL, NULL) != CL_SUCCESS) {
        MUST(cl.GetProgramBuildInfo(p->native, cpu, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes));
        p->log = sim_new(bytes + 1);
        MUST(cl.GetProgramBuildInfo(p->native, cpu, CL_PROGRAM_BUILD_LOG, bytes, p->log, NULL));
        return p->log;
    }
    return NULL;
}

static sim_kernel describe(cl_kernel native, const char *name)
{
    cl_uint count;
    cl_ulong shared;
    size_t block[3];
    MUST(cl.GetKernelInfo(native, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    MUST(cl.GetKernelWorkGroupInfo(native, cpu, CL_KERNEL_LOCAL_MEM_SIZE, sizeof shared, &shared,
                                   NULL));
    MUST(cl.GetKernelWorkGroupInfo(native, cpu, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof block,
                                   block, NULL));
    sim_parameter *parameters = sim_new(count * sizeof *parameters);
    for (cl_uint i = 0; i < count; i++) {
        cl_kernel_arg_address_qualifier space;
        MUST(cl.GetKernelArgInfo(native, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                                 NULL));
        if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
            parameters[i] = space == CL_KERNEL_ARG_ADDRESS_LOCAL ? SIM_LOCAL : SIM_POINTER;
    }
    return (sim_kernel){sim_duplicate(name, strlen(name)),
                        count,
                        parameters,
                        {(uint32_t)block[0], (uint32_t)block[1], (uint32_t)block[2]},
                        shared};
}

const sim_kernel *sim_module_kernel(sim_module *module, const char *name)
{
    program *p = module->program;
    for (const pocl_kernel *known = p->kernels; known; known = known->next)
        if (strcmp(known->kernel.name, name) == 0)
            return &known->kernel;
    cl_kernel native = sim_module_build(module) ? NULL : cl.CreateKernel(p->native, name, NULL);
    if (!native)
        return NULL;
    pocl_kernel added = {describe(native, name), native, p->kernels};
    p->kernels = sim_duplicate(&added, sizeof added);
    return &p->kernels->kernel;
}

static cl_int set_argument(const pocl_kernel *kernel, cl_uint index, const sim_argument *argument)
{
    void *pointer = NULL;
    switch (kernel->kernel.parameters[index]) {
    case SIM_POINTER:
        if (argument->value)
            memcpy(&pointer, argument->value, sizeof pointer);
        return cl.SetKernelArgSVMPointer(kernel->native, index, pointer);
    case SIM_LOCAL:
        return cl.SetKernelArg(kernel->native, index, argument->bytes ? argument->bytes : 1, NULL);
    default:
        return cl.SetKernelArg(kernel->native, index, argument->bytes, argument->value);
    }
}

void sim_kernel_run(const sim_kernel *kernel, const uint32_t grid[3], const uint32_t block[3],
                    const sim_argument *arguments)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    const pocl_kernel *own = (const pocl_kernel *)kernel;
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = block[axis];
        global[axis] = local[axis] * grid[axis];
    }
    enter_pocl();
    pthread_mutex_lock(&one_at_a_time);
    for (cl_uint i = 0; i < kernel->parameter_count; i++)
        SIM_REQUIRE(set_argument(own, i, &arguments[i]) == CL_SUCCESS,
                    "argument %u of %s cannot have %zu bytes", i, kernel->name, arguments[i].bytes);
    MUST(cl.EnqueueNDRangeKernel(commands, own->native, 3, NULL, global, local, 0, NULL, NULL));
    MUST(cl.Finish(commands));
    pthread_mutex_unlock(&one_at_a_time);
}
