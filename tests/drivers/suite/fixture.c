#include "drivers/suite/fixture.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers.kernel.h"

test_kernels kernels;

sim_vendor vendor(void)
{
    const char *backend = getenv("YOKE_BACKEND");
    if (backend && strcmp(backend, "cuda") == 0)
        return SIM_NVIDIA;
    return backend && strcmp(backend, "hip") == 0 ? SIM_AMD : SIM_INTEL;
}

void simulate(const char *settings)
{
    setenv(BY_VENDOR("YOKE_SIM_NVIDIA", "YOKE_SIM_AMD", "YOKE_SIM_INTEL"), settings, 1);
}

sim_gpu *gpu(void)
{
    return sim_gpu_of(vendor());
}

const char *kernel_source(void)
{
    return drivers_kernel;
}

yoke_status kernels_find(test_kernels *found)
{
    yoke_status status = yoke_module_kernel(found->module, "add", &found->add);
    if (status == YOKE_OK)
        status = yoke_module_kernel(found->module, "scale", &found->scale);
    return status == YOKE_OK ? yoke_module_kernel(found->module, "relay", &found->relay) : status;
}

void kernels_compile(void)
{
    assert_ok(yoke_module_compile(kernel_source(), NULL, &kernels.module));
    assert_ok(kernels_find(&kernels));
}

yoke_status launch_on(yoke_stream *stream, yoke_kernel *kernel, unsigned *words, unsigned operand)
{
    yoke_launch_config config = {.grid = YOKE_DIM(1), .block = YOKE_DIM(WORDS), .stream = stream};
    return yoke_launch(kernel, &config, YOKE_ARGS(words, operand, (unsigned)WORDS));
}

unsigned *new_words(unsigned value, yoke_stream *stream)
{
    unsigned *words = new_block(WORDS_BYTES, stream);
    assert_ok(yoke_fill(words, &value, sizeof value, WORDS_BYTES, stream));
    return words;
}

void assert_words(const unsigned *words, unsigned value, yoke_stream *stream)
{
    unsigned found[WORDS];
    assert_ok(yoke_copy(found, words, sizeof found, stream));
    for (size_t i = 0; i < WORDS; i++)
        assert_int_equal(found[i], value);
}

bool has_opened(const char *name)
{
    for (int i = 0; yoke_library_path(i); i++)
        if (strstr(basename(yoke_library_path(i)), name))
            return true;
    return false;
}

const char *reason_for(const char *backend)
{
    yoke_backend_report report;
    int index = 0;
    do
        assert_ok(yoke_backend_describe(index++, &report));
    while (strcmp(report.name, backend) != 0);
    return report.reason;
}

int run_child(void (*body)(void), char **output)
{
    int status, log = memfd_create("output", 0);
    assert_true(log >= 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        /* A failed assertion must end the child, and not return it to cmocka. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        dup2(log, STDOUT_FILENO);
        dup2(log, STDERR_FILENO);
        body();
        exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    size_t bytes = (size_t)lseek(log, 0, SEEK_END);
    *output = calloc(bytes + 1, 1);
    assert_int_equal(pread(log, *output, bytes, 0), bytes);
    close(log);
    return status;
}

void assert_child_ends_silently(void (*body)(void))
{
    char *output;
    int status = run_child(body, &output);
    assert_string_equal(output, "");
    assert_int_equal(status, 0);
    free(output);
}
