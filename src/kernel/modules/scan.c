#include "kernel/modules/scan.h"

#include <limits.h>
#include <string.h>

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_word_letter(char letter)
{
    return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
           (letter >= 'A' && letter <= 'Z');
}

static bool is_word(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) == strlen(word) && strncmp(start, word, strlen(word)) == 0;
}

const char *yk_scan_identifier(const char *at)
{
    if (!is_digit(*at))
        while (is_word_letter(*at))
            at++;
    return at;
}

static const char *past(const char *at, const char *ending)
{
    size_t length = strlen(ending);
    for (; *at; at++)
        if (*at == *ending && strncmp(at, ending, length) == 0)
            return at + length;
    return at;
}

/* Compilers join lines even where spaces follow the backslash. */
static const char *past_splice(const char *at)
{
    if (*at != '\\')
        return at;
    const char *end = at + 1 + strspn(at + 1, " \t");
    return *end == '\n' ? end + 1 : at;
}

static const char *past_line_comment(const char *at)
{
    while (*at && *at != '\n')
        at = past_splice(at) != at ? past_splice(at) : at + 1;
    return at;
}

static const char *past_blanks(const char *at)
{
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v')
            at++;
        else if (at[0] == '/' && at[1] == '*')
            at = past(at + 2, "*/");
        else if (at[0] == '/' && at[1] == '/')
            at = past_line_comment(at);
        else if (past_splice(at) != at)
            at = past_splice(at);
        else
            return at;
    }
}

static const char *past_quoted(const char *at)
{
    char quote = *at++;
    for (; *at && *at != '\n' && *at != quote; at++)
        if (at[0] == '\\' && at[1])
            at++;
    return at + (*at == quote);
}

/* From the quote of R"tag(...)tag". */
static const char *past_raw_string(const char *at)
{
    enum { MAX_TAG = 16 };
    char ending[MAX_TAG + 3] = ")";
    size_t length = strcspn(at + 1, "(\" \n");
    if (length > MAX_TAG || at[1 + length] != '(')
        return past_quoted(at);
    memcpy(ending + 1, at + 1, length);
    ending[1 + length] = '"';
    return past(at + 1 + length, ending);
}

static const char *past_token(const char *at)
{
    if (*at == '"' || *at == '\'')
        return past_quoted(at);
    if (is_digit(*at)) {
        while (is_word_letter(*at) || (*at == '\'' && is_word_letter(at[1])))
            at++;
        return at;
    }
    const char *end = yk_scan_identifier(at);
    if (end == at)
        return at + 1;
    return *end == '"' && is_word(at, end, "R") ? past_raw_string(end) : end;
}

const char *yk_scan_line(const char *at)
{
    for (at = past_blanks(at); *at && *at != '\n';)
        at = past_blanks(past_token(at));
    return at;
}

static void read_name(yk_scanner *scanner, const char *keyword, yk_mention *mention)
{
    const char *opening = scanner->at = past_blanks(scanner->at);
    *mention = (yk_mention){.keyword = keyword, .quoted = *opening == '"'};
    if (*opening != '"' && *opening != '<')
        return;
    size_t length = strcspn(opening + 1, mention->quoted ? "\"\n" : "><\n");
    if (opening[1 + length] != (mention->quoted ? '"' : '>') || length >= PATH_MAX)
        return;
    mention->name = (yk_text){opening + 1, length};
    scanner->at = opening + length + 2;
}

bool yk_scan_mention(yk_scanner *scanner, yk_mention *mention)
{
    for (;;) {
        const char *token = past_blanks(scanner->at);
        if (!*token)
            return false;
        bool is_directive = *token == '#' && !scanner->inside_line;
        scanner->inside_line = *token != '\n';
        scanner->at = past_token(token);

        if (is_directive) {
            const char *keyword = past_blanks(scanner->at);
            scanner->at = yk_scan_identifier(keyword);
            if (is_word(keyword, scanner->at, "include")) {
                read_name(scanner, keyword, mention);
                return true;
            }
            if (is_word(keyword, scanner->at, "include_next")) {
                *mention = (yk_mention){.keyword = keyword};
                return true;
            }
        } else if (is_word(token, scanner->at, "__has_include")) {
            scanner->at = past_blanks(scanner->at);
            if (*scanner->at == '(') {
                scanner->at++;
                read_name(scanner, NULL, mention);
                return true;
            }
        }
    }
}
