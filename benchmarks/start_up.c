/* Start-up, timed in new processes: this program again, with "first-result" and a side. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"
#include "measure.h"
#include "small.kernel.h"

enum { ROUNDS = 3, THREADS = 256, BYTES = THREADS * sizeof(uint32_t) };

typedef struct timings {
    double kernel, first_result;
    bool loaded_compiler;
} timings;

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

void reach_first_result(const char *side)
{
    timings taken = {0};
    double start = nanoseconds_now();
    MUST((strcmp(side, "yoke") == 0 ? compute_with_yoke(&taken) : compute_with_driver()) != 7);
    taken.first_result = nanoseconds_now() - start;
    MUST(fwrite(&taken, sizeof taken, 1, stdout) != 1);
}

static timings in_new_process(const char *side, const char *cache)
{
    int ends[2];
    MUST(setenv("YOKE_CACHE_DIR", cache, 1));
    /* NVRTC has a cache of its own, which would hide the cost of compiling from both sides. */
    MUST(setenv("CUDA_CACHE_DISABLE", "1", 1));
    MUST(pipe(ends));
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execl("/proc/self/exe", "yoke-bench", "first-result", side, NULL);
        _exit(1);
    }
    close(ends[1]);
    timings taken;
    MUST(read(ends[0], &taken, sizeof taken) != sizeof taken);
    close(ends[0]);
    waitpid(child, NULL, 0);
    return taken;
}

void measure_start_up(void)
{
    double compiled[ROUNDS], cached[ROUNDS], ours[ROUNDS], theirs[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        char cache[] = "cache-XXXXXX";
        char *path = mkdtemp(cache) ? realpath(cache, NULL) : NULL;
        MUST(!path);
        timings first = in_new_process("yoke", path), second = in_new_process("yoke", path);
        MUST(!first.loaded_compiler || second.loaded_compiler);
        compiled[round] = first.kernel / 1e3;
        cached[round] = second.kernel / 1e3;
        ours[round] = first.first_result / 1e6;
        theirs[round] = in_new_process("driver", path).first_result / 1e6;
        free(path);
    }
    report("a second process's kernel, NVRTC not loaded", "compiling it", median(cached, ROUNDS),
           median(compiled, ROUNDS), "us", 20);
    report("start-up to first result, compiling", "the driver and NVRTC", median(ours, ROUNDS),
           median(theirs, ROUNDS), "ms", 1 / 1.05);
}
