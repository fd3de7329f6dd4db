#include "backends/cuda_like/mangled.h"

#include <stdio.h>

#include "backends/cuda_like/elf.h"
#include "base/error.h"

#define DEEPEST 64

/* Symbols refer back to earlier types and to template arguments by position. */
typedef struct type_list {
    size_t count;
    yoke_parameter types[512];
} type_list;

typedef struct parser {
    yk_text rest;
    int depth;
    type_list substitutions, template_arguments;
} parser;

static const yoke_parameter unknown = {0, YOKE_KIND_UNKNOWN};

static const struct builtin {
    char code[6];
    yoke_parameter type;
} builtins[] = {
    {"b", {1, YOKE_KIND_INTEGER}},     {"c", {1, YOKE_KIND_INTEGER}},
    {"a", {1, YOKE_KIND_INTEGER}},     {"h", {1, YOKE_KIND_INTEGER}},
    {"s", {2, YOKE_KIND_INTEGER}},     {"t", {2, YOKE_KIND_INTEGER}},
    {"i", {4, YOKE_KIND_INTEGER}},     {"j", {4, YOKE_KIND_INTEGER}},
    {"l", {8, YOKE_KIND_INTEGER}},     {"m", {8, YOKE_KIND_INTEGER}},
    {"x", {8, YOKE_KIND_INTEGER}},     {"y", {8, YOKE_KIND_INTEGER}},
    {"n", {16, YOKE_KIND_INTEGER}},    {"o", {16, YOKE_KIND_INTEGER}},
    {"w", {4, YOKE_KIND_INTEGER}},     {"Du", {1, YOKE_KIND_INTEGER}},
    {"Ds", {2, YOKE_KIND_INTEGER}},    {"Di", {4, YOKE_KIND_INTEGER}},
    {"f", {4, YOKE_KIND_FLOAT}},       {"d", {8, YOKE_KIND_FLOAT}},
    {"Dn", {8, YOKE_KIND_POINTER}},    {"v", {0, YOKE_KIND_UNKNOWN}},
    {"DF16_", {2, YOKE_KIND_UNKNOWN}}, {"DF16b", {2, YOKE_KIND_UNKNOWN}},
};

static void skip(yk_text *rest, size_t length)
{
    *rest = yk_text_from(*rest, rest->start + length);
}

static bool take(yk_text *rest, const char *prefix)
{
    if (!yk_text_starts(*rest, prefix))
        return false;
    skip(rest, strlen(prefix));
    return true;
}

/* Digits, then capitals if the base needs them. */
static bool take_number(yk_text *rest, size_t base, size_t *number)
{
    const char *start = rest->start;
    for (*number = 0; rest->length && *number < UINT32_MAX; skip(rest, 1)) {
        char c = *rest->start;
        size_t digit = c >= '0' && c <= '9'   ? (size_t)(c - '0')
                       : c >= 'A' && c <= 'Z' ? (size_t)(c - 'A') + 10
                                              : base;
        if (digit >= base)
            break;
        *number = *number * base + digit;
    }
    return rest->start != start;
}

static bool take_identifier(yk_text *rest, yk_text *identifier)
{
    size_t length;
    take(rest, "L"); /* internal linkage */
    if (!take_number(rest, 10, &length) || !yk_text_part(*rest, 0, length, identifier))
        return false;
    skip(rest, length);
    return true;
}

bool yk_mangled_source_name(yk_text symbol, char name[YK_SOURCE_NAME_BYTES])
{
    if (!take(&symbol, "_Z"))
        return false;
    bool nested = take(&symbol, "N");
    size_t length = 0;
    yk_text part;
    do {
        if (!take_identifier(&symbol, &part))
            break;
        /* An anonymous namespace, and the one that nvcc puts around static functions. */
        if (yk_text_starts(part, "_GLOBAL__N") || yk_text_starts(part, "_INTERNAL"))
            continue;
        if (part.length + 3 > YK_SOURCE_NAME_BYTES - length)
            return false;
        length += (size_t)snprintf(name + length, YK_SOURCE_NAME_BYTES - length, "%s%.*s",
                                   length ? "::" : "", (int)part.length, part.start);
    } while (nested);
    return length > 0;
}

static bool append(type_list *list, yoke_parameter type)
{
    if (list->count == YK_COUNT(list->types))
        return false;
    list->types[list->count++] = type;
    return true;
}

/* "_" is the first of the list, "0_" the second, and so on. */
static bool take_reference(parser *p, const type_list *list, size_t base, yoke_parameter *type)
{
    size_t index;
    if (take_number(&p->rest, base, &index))
        index++;
    if (!take(&p->rest, "_") || index >= list->count)
        return false;
    *type = list->types[index];
    return true;
}

static bool take_type(parser *p, yoke_parameter *type);

/* After the "I", to the matching "E". A pack counts as one argument. */
static bool take_template_arguments(parser *p, type_list *arguments)
{
    for (size_t open_packs = 0;;) {
        yoke_parameter type = unknown;
        size_t value;
        if (take(&p->rest, "J")) {
            open_packs++;
            continue;
        }
        if (take(&p->rest, "E")) {
            if (open_packs-- == 0)
                return true;
        } else if (take(&p->rest, "L")) {
            if (!take_type(p, &type))
                return false;
            take(&p->rest, "n");
            while (take_number(&p->rest, 10, &value))
                continue;
            if (!take(&p->rest, "E"))
                return false;
        } else if (!take_type(p, &type)) {
            return false;
        }
        if (arguments && !open_packs && !append(arguments, type))
            return false;
    }
}

/* One step of a name. `is_new` says whether the name so far can be referred back to. */
static bool take_name_part(parser *p, type_list *arguments, yoke_parameter *type, bool *is_new)
{
    yk_text identifier;
    *is_new = true;
    *type = unknown;
    if (take(&p->rest, "I")) {
        if (arguments)
            arguments->count = 0;
        return take_template_arguments(p, arguments);
    }
    if (take(&p->rest, "T"))
        return take_reference(p, &p->template_arguments, 10, type);
    if (!take(&p->rest, "St") && take(&p->rest, "S")) {
        *is_new = false;
        return take_reference(p, &p->substitutions, 36, type);
    }
    *type = (yoke_parameter){0, YOKE_KIND_STRUCT};
    return take_identifier(&p->rest, &identifier);
}

/* Notes each prefix of a name as a substitution, and the whole too unless it is the kernel's. */
static bool take_name(parser *p, bool is_kernel, yoke_parameter *type)
{
    bool nested = take(&p->rest, "N"), is_new, ended;
    do {
        if (!take_name_part(p, is_kernel ? &p->template_arguments : NULL, type, &is_new))
            return false;
        ended = nested ? take(&p->rest, "E") : !yk_text_starts(p->rest, "I");
        if (nested)
            *type = unknown; /* a member of a template can stand for any type */
        if (is_new && !(ended && is_kernel) && !append(&p->substitutions, *type))
            return false;
    } while (!ended);
    return true;
}

static bool take_function_type(parser *p)
{
    yoke_parameter ignored;
    while (!take(&p->rest, "E"))
        if (!take_type(p, &ignored))
            return false;
    return true;
}

/* A type made from another one, or else a name. */
static bool take_compound_type(parser *p, yoke_parameter *type)
{
    yoke_parameter inner;
    size_t length;
    bool whole;
    *type = unknown;
    /* The qualifiers of one type come in this order, and count once. */
    bool qualified = take(&p->rest, "r");
    qualified |= take(&p->rest, "V");
    qualified |= take(&p->rest, "K");
    if (qualified) {
        whole = take_type(p, type);
    } else if (take(&p->rest, "P")) {
        *type = (yoke_parameter){sizeof(void *), YOKE_KIND_POINTER};
        whole = take_type(p, &inner);
    } else if (take(&p->rest, "R") || take(&p->rest, "O")) {
        whole = take_type(p, &inner);
    } else if (take(&p->rest, "A") || take(&p->rest, "Dv")) {
        whole = take_number(&p->rest, 10, &length) && take(&p->rest, "_") && take_type(p, &inner);
    } else if (take(&p->rest, "F")) {
        whole = take_function_type(p);
    } else {
        return take_name(p, false, type);
    }
    return whole && append(&p->substitutions, *type);
}

static bool take_type(parser *p, yoke_parameter *type)
{
    for (size_t i = 0; i < YK_COUNT(builtins); i++) {
        if (take(&p->rest, builtins[i].code)) {
            *type = builtins[i].type;
            return true;
        }
    }
    bool whole = ++p->depth <= DEEPEST && take_compound_type(p, type);
    p->depth--;
    return whole;
}

bool yk_mangled_signature(yk_text symbol, yk_signature *signature)
{
    parser p = {.rest = symbol};
    yoke_parameter type;
    signature->count = 0;
    if (!take(&p.rest, "_Z") || !take_name(&p, true, &type))
        return false;
    /* Only a template's symbol has the type of its result. */
    if (p.template_arguments.count && !take_type(&p, &type))
        return false;
    if (yk_text_same(p.rest, yk_text_of("v")))
        return true;
    while (p.rest.length)
        if (signature->count == YK_COUNT(signature->parameters) ||
            !take_type(&p, &signature->parameters[signature->count++]))
            return false;
    return signature->count > 0;
}
