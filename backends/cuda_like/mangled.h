/* What a kernel's symbol, mangled by the Itanium C++ ABI, says about it. Takes any bytes. */
#ifndef YK_CUDA_LIKE_MANGLED_H
#define YK_CUDA_LIKE_MANGLED_H

#include "base/environment.h"

#define YK_SOURCE_NAME_BYTES 1024

typedef struct yk_signature {
    size_t count;
    yoke_parameter parameters[YOKE_MAX_ARGUMENTS + 1]; /* one may be dynamic shared memory */
} yk_signature;

/* Such as "ns::add", without template arguments. False if the symbol is not mangled. */
bool yk_mangled_source_name(yk_text symbol, char name[YK_SOURCE_NAME_BYTES]);

/* False for a symbol that is not mangled, or that holds expressions, lambdas or pack expansions.
 * Enums are mangled like structs: both come back as YOKE_KIND_STRUCT of size 0. */
bool yk_mangled_signature(yk_text symbol, yk_signature *signature);

#endif
