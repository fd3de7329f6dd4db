/* YOKE_* variables as people type them. A set-uid program sees none. Backends may use this file. */
#ifndef YK_BASE_ENVIRONMENT_H
#define YK_BASE_ENVIRONMENT_H

#include <yoke/backend.h>

typedef struct yk_text {
    const char *start;
    size_t length;
} yk_text;

/* Without the spaces, and any one pair of quotes, around it. */
yk_text yk_text_trim(yk_text text);

/* Equal but for letter case, and - for _. */
bool yk_text_is(yk_text text, yk_text name);

/* Takes the next item, trimmed, off a list with commas between. False once the list is empty. */
bool yk_text_next_item(yk_text *list, yk_text *item);

yk_text yk_text_of(const char *string);

/* Trimmed, and of length 0 if it is unset or blank. */
yk_text yk_environment_text(const char *name);

/* Both leave `value` alone if the variable is unset, and give INVALID_ARGUMENT, naming the variable
 * and what it takes, for anything they do not understand. */
yoke_status yk_environment_switch(const char *name, bool *value, yoke_failure *failure);
yoke_status yk_environment_number(const char *name, uint64_t least, uint64_t most, uint64_t *value,
                                  yoke_failure *failure);

#endif
