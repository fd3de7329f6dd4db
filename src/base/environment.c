#include "base/environment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* <ctype.h> would follow the host program's locale. */
static bool is_space(char letter)
{
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static int fold(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '-' ? '_' : letter;
}

static yk_text trim_spaces(yk_text text)
{
    while (text.length && is_space(text.start[0]))
        text.start++, text.length--;
    while (text.length && is_space(text.start[text.length - 1]))
        text.length--;
    return text;
}

yk_text yk_text_trim(yk_text text)
{
    text = trim_spaces(text);
    bool quoted = text.length >= 2 && (text.start[0] == '"' || text.start[0] == '\'') &&
                  text.start[text.length - 1] == text.start[0];
    return quoted ? trim_spaces((yk_text){text.start + 1, text.length - 2}) : text;
}

bool yk_text_is(yk_text text, yk_text name)
{
    if (text.length != name.length)
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (fold(text.start[i]) != fold(name.start[i]))
            return false;
    return true;
}

bool yk_text_next_item(yk_text *list, yk_text *item)
{
    while (list->length) {
        const char *comma = memchr(list->start, ',', list->length);
        size_t length = comma ? (size_t)(comma - list->start) : list->length;
        *item = yk_text_trim((yk_text){list->start, length});
        list->start += length + (comma != NULL);
        list->length -= length + (comma != NULL);
        if (item->length)
            return true;
    }
    return false;
}

yk_text yk_text_of(const char *string)
{
    return string ? (yk_text){string, strlen(string)} : (yk_text){"", 0};
}

yk_text yk_environment_text(const char *name)
{
    return yk_text_trim(yk_text_of(secure_getenv(name)));
}

yoke_status yk_environment_switch(const char *name, bool *value, yoke_failure *failure)
{
    static const char *const words[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    yk_text text = yk_environment_text(name);
    if (!text.length)
        return YOKE_OK;
    for (size_t i = 0; i < YK_COUNT(words); i++) {
        if (yk_text_is(text, yk_text_of(words[i]))) {
            *value = i % 2;
            return YOKE_OK;
        }
    }
    return yoke_failure_set(failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
                            "%s is \"%.*s\"; it takes 0, 1, off, on, no, yes, false or true", name,
                            (int)(text.length > 64 ? 64 : text.length), text.start);
}

yoke_status yk_environment_number(const char *name, uint64_t least, uint64_t most, uint64_t *value,
                                  yoke_failure *failure)
{
    yk_text text = yk_environment_text(name);
    if (!text.length)
        return YOKE_OK;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text.start, &end, 10);
    if (errno || text.start[0] == '-' || end != text.start + text.length || number < least ||
        number > most)
        return yoke_failure_set(
            failure, YOKE_ERROR_INVALID_ARGUMENT, 0,
            "%s is \"%.*s\"; it takes a whole number from %" PRIu64 " to %" PRIu64, name,
            (int)(text.length > 64 ? 64 : text.length), text.start, least, most);
    *value = number;
    return YOKE_OK;
}
