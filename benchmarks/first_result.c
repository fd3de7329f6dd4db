/* From a new process to one result, with "yoke" or "driver" as its argument. */
#include "first_result.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"
#include "measure.h"
#include "small.kernel.h"

enum { THREADS = 256, BYTES = THREADS * sizeof(uint32_t) };

static int is_nvrtc(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(library->dlpi_name, "nvrtc") != NULL;
}

static uint32_t compute_with_yoke(timings *taken)
{
    uint32_t *x, result;
    yoke_module *module;
    yoke_kernel *kernel;
    MUST(yoke_accelerator_prefer("cuda"));
    MUST(yoke_alloc(BYTES, NULL, (void **)&x));
    MUST(yoke_fill(x, &(uint32_t){1}, sizeof *x, BYTES, NULL));
    double start = nanoseconds_now();
    MUST(yoke_module_compile(small_kernel, NULL, &module));
    MUST(yoke_module_kernel(module, "scale", &kernel));
    MUST(yoke_module_preload(module, 0));
    taken->kernel = nanoseconds_now() - start;
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(THREADS)};
    MUST(yoke_launch(kernel, &config, YOKE_ARGS(x, x, x, 4U)));
    MUST(yoke_copy(&result, x, sizeof result, NULL));
    taken->loaded_compiler = dl_iterate_phdr(is_nvrtc, NULL);
    return result;
}

static uint32_t compute_with_driver(void)
{
    CUdeviceptr x;
    uint32_t result;
    driver_start();
    MUST(cuMemAlloc(&x, BYTES));
    MUST(cuMemsetD32(x, 1, THREADS));
    MUST(cuLaunchKernel(driver_kernel(driver_compile(small_kernel), "scale"), 1, 1, 1, THREADS, 1,
                        1, 0, NULL, (void *[]){&x, &x, &x, &(uint32_t){4}}, NULL));
    MUST(cuMemcpyDtoH(&result, x, sizeof result));
    return result;
}

int main(int argc, char **argv)
{
    const char *side = argv[argc - 1];
    timings taken = {0};
    double start = nanoseconds_now();
    MUST((strcmp(side, "yoke") == 0 ? compute_with_yoke(&taken) : compute_with_driver()) != 7);
    taken.first_result = nanoseconds_now() - start;
    MUST(fwrite(&taken, sizeof taken, 1, stdout) != 1);
    return 0;
}
