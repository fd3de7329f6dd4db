/* Holds the backend's lists against the real headers. It passes by compiling. */
#include <stddef.h>

#include <level_zero/loader/ze_loader.h>
#include <level_zero/ze_api.h>

#include "backends/level_zero/abi.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types and names */
#define SAME_TYPE(name, theirs, ...)                                                               \
    _Static_assert(__builtin_types_compatible_p(theirs, __VA_ARGS__), #name " has another type");

#define HANDLE(name) SAME_TYPE(name, name, struct _##name *)
YK_ZE_HANDLES(HANDLE)

#define INTEGER(type, name) SAME_TYPE(name, name, type)
YK_ZE_INTEGERS(INTEGER)

#define CONSTANT(name, value) _Static_assert(name == (value), #name " has another value");
YK_ZE_RESULTS(CONSTANT)
YK_ZE_CONSTANTS(CONSTANT)

#define FUNCTION(name, ...) SAME_TYPE(name, __typeof__(&name), ze_result_t (*)(__VA_ARGS__))
YK_ZE_REQUIRED_FUNCTIONS(FUNCTION)
YK_ZE_OPTIONAL_FUNCTIONS(FUNCTION)

#define DEFINE_STRUCT(name, fields)                                                                \
    struct our_##name {                                                                            \
        fields                                                                                     \
    };
#define DEFINE_FIELD(type, name) __typeof__(type) name;
YK_ZE_STRUCTS(DEFINE_STRUCT, DEFINE_FIELD)

#define STRUCT(name, fields)                                                                       \
    {                                                                                              \
        typedef name theirs;                                                                       \
        typedef struct our_##name ours;                                                            \
        _Static_assert(sizeof(ours) == sizeof(theirs), #name " has another size");                 \
        fields                                                                                     \
    }
#define FIELD(type, name)                                                                          \
    SAME_TYPE(name, __typeof__(((theirs *)NULL)->name), type)                                      \
    _Static_assert(offsetof(ours, name) == offsetof(theirs, name), #name " lies elsewhere");
/* NOLINTEND(bugprone-macro-parentheses) */

int main(void)
{
    YK_ZE_STRUCTS(STRUCT, FIELD)
    return 0;
}
