#ifndef TESTS_FORWARDER_CODE_OBJECT_H
#define TESTS_FORWARDER_CODE_OBJECT_H

#include <stddef.h>

typedef struct buffer {
    char *bytes;
    size_t size;
} buffer;

/* The kernels and their parameters are read from the PTX. The caller frees the result. */
buffer wrap_cubin(buffer cubin, const char *ptx);

#endif
