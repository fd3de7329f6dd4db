/* A kernel's parameters as text: a letter for each one's kind, then its size, as in "p8f4s24". A
 * last "d" stands for dynamic shared memory. */
#ifndef YK_CPU_SIGNATURE_H
#define YK_CPU_SIGNATURE_H

#include <yoke/backend.h>

typedef struct yk_cpu_signature {
    yoke_parameter parameters[YOKE_MAX_ARGUMENTS];
    uint32_t count;
    bool has_dynamic_shared;
} yk_cpu_signature;

/* The caller frees the text. NULL without memory. */
char *yk_cpu_signature_text(const yk_cpu_signature *signature);

/* Takes any text. */
bool yk_cpu_signature_parse(const char *text, yk_cpu_signature *signature);

#endif
