/* Compiling and running the dialect's kernels. */
#ifndef TESTS_CONFORMANCE_DIALECT_HARNESS_H
#define TESTS_CONFORMANCE_DIALECT_HARNESS_H

#include "conformance/dialect/dialect_data.h"
#include "conformance/suite.h"
#include "support/random.h"

/* Replaces the module in use. `define` may be NULL. */
void dialect_use(const char *source, const char *define);
int dialect_teardown(void **state);

yoke_kernel *dialect_kernel(const char *name);

/* A copy of `bytes` on the device, which dialect_download brings back and frees. */
void *dialect_upload(const void *data, size_t bytes);
void dialect_download(void *data, void *on_device, size_t bytes);

/* Runs a kernel whose only argument points to a copy of `data`, and copies that back. */
void dialect_run(const char *name, yoke_launch_config config, void *data, size_t bytes);

#endif
