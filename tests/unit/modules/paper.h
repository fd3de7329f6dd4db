/* A backend whose compiler only copies, so that tests can read what it was given and count calls.
 *
 * Devices 0 and 1 have the target paper_a, and device 2 has paper_b. An image is its target, a
 * newline, the source and the headers; one for paper_any fits all, but less well. Each
 * `kernel NAME;` in it is a kernel. Source with `broken` in it does not compile. */
#ifndef TESTS_UNIT_MODULES_PAPER_H
#define TESTS_UNIT_MODULES_PAPER_H

#include <stdatomic.h>

#include "support/check.h"

enum { PAPER_DEVICES = 3, PAPER_PARAMETERS = 2 };

typedef struct paper_state {
    atomic_int compiles, loads[PAPER_DEVICES], modules, functions;
    atomic_int wrong_devices; /* calls made without their device current */
    _Atomic(const char *) last_loaded;

    const char *compiler; /* a library that compiling opens */
    void (*while_compiling)(const char *text, const char *target);
    uint64_t sub_group;
    bool hides_kernels;
} paper_state;

extern paper_state paper;

/* Registers it, and starts nothing. */
void paper_register(void);

#endif
