/* What the tests on simulated drivers share. YOKE_BACKEND names the face under test. */
#ifndef TESTS_DRIVERS_SUITE_FIXTURE_H
#define TESTS_DRIVERS_SUITE_FIXTURE_H

#include "conformance/suite.h"
#include "drivers/gpu/control.h"
#include "support/shortcuts.h"
#include "support/threads.h"

enum { WORDS = 64, WORDS_BYTES = WORDS * sizeof(unsigned) };

sim_vendor vendor(void);
#define BY_VENDOR(nvidia, amd, intel)                                                              \
    (vendor() == SIM_NVIDIA ? (nvidia) : vendor() == SIM_AMD ? (amd) : (intel))

/* Before the first use of yoke or gpu(). */
void simulate(const char *settings);
sim_gpu *gpu(void);

typedef struct test_kernels {
    yoke_module *module;
    yoke_kernel *add, *scale, *relay;
} test_kernels;

extern test_kernels kernels;
const char *kernel_source(void);
yoke_status kernels_find(test_kernels *found); /* in found->module */
void kernels_compile(void);

/* `add` or `scale`, on WORDS words. */
yoke_status launch_on(yoke_stream *stream, yoke_kernel *kernel, unsigned *words, unsigned operand);
unsigned *new_words(unsigned value, yoke_stream *stream);
void assert_words(const unsigned *words, unsigned value, yoke_stream *stream);

/* Whether yoke has opened a library with this in its file's name. */
bool has_opened(const char *name);
const char *reason_for(const char *backend);

/* Runs `body` in a child, and returns its wait status and, for the caller to free, what it printed.
 */
int run_child(void (*body)(void), char **output);
void assert_child_ends_silently(void (*body)(void));

#endif
