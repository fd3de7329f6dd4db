/* Expands the backends' lists into assertions about the vendors' own declarations. */
#ifndef TESTS_ABI_CUDA_LIKE_COMPARE_H
#define TESTS_ABI_CUDA_LIKE_COMPARE_H

#include "backends/cuda_like/abi.h"

#undef VENDOR
#define VENDOR(type) type

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and declarators
#define SAME_TYPE(ours, theirs, name)                                                              \
    _Static_assert(__builtin_types_compatible_p(ours, theirs), "the prototype of " name);
#define SAME_FUNCTION(result, field, symbol, parameters)                                           \
    SAME_TYPE(result(*) parameters, __typeof__(&symbol), #symbol)

/* Some constants are handles, which a compiler folds to integers only when asked like this. */
#define FOLDED(expression) (__builtin_constant_p(expression) ? (expression) : 0)
#define SAME_VALUE(ours, theirs, name)                                                             \
    __extension__ _Static_assert(FOLDED((intptr_t)(ours) == (intptr_t)(theirs)),                   \
                                 "the value of " name);
#define SAME_CONSTANT(name, value) SAME_VALUE(yk_##name, name, #name)

/* An array's declarator names the element past its end, which compares the lengths too. */
#define MEMBER(type, member) (((type *)0)->member)
#define SAME_FIELD(name, type, member)                                                             \
    _Static_assert(offsetof(yk_##name, member) == offsetof(name, member) &&                        \
                       sizeof MEMBER(yk_##name, member) == sizeof MEMBER(name, member) &&          \
                       __builtin_classify_type(MEMBER(yk_##name, member)) ==                       \
                           __builtin_classify_type(MEMBER(name, member)),                          \
                   "the field " #name "." #member);
#define ANY_GAP(name, bytes)
#define SAME_STRUCT(keyword, name)                                                                 \
    _Static_assert(sizeof(yk_##name) == sizeof(name) && _Alignof(yk_##name) == _Alignof(name),     \
                   "the size of " #name);                                                          \
    YK_FIELDS_##name(SAME_FIELD, ANY_GAP, name)
// NOLINTEND(bugprone-macro-parentheses)

#endif
