/* Just enough of C's lexer to find the headers that source names. Lines end in LF alone. */
#ifndef YK_KERNEL_MODULES_SCAN_H
#define YK_KERNEL_MODULES_SCAN_H

#include "base/environment.h"

typedef struct yk_scanner {
    const char *at;
    bool inside_line;
} yk_scanner;

typedef struct yk_mention {
    const char *keyword; /* an #include's `include`; NULL for a __has_include */
    yk_text name;        /* between its quotes or brackets; NULL for a macro or an #include_next */
    bool quoted;
} yk_mention;

/* Finds the next one outside comments and strings, whatever #if it is under. */
bool yk_scan_mention(yk_scanner *scanner, yk_mention *mention);

/* The end of the identifier at `at`, which is `at` if there is none. */
const char *yk_scan_identifier(const char *at);

/* The newline or zero that ends this line, past any that a comment or backslash hides. */
const char *yk_scan_line(const char *at);

#endif
