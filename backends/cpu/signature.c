#include "signature.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char letters[] = {[YOKE_KIND_POINTER] = 'p',
                               [YOKE_KIND_INTEGER] = 'i',
                               [YOKE_KIND_FLOAT] = 'f',
                               [YOKE_KIND_STRUCT] = 's'};

char *yk_cpu_signature_text(const yk_cpu_signature *signature)
{
    char text[YOKE_MAX_ARGUMENTS * sizeof "s4294967295"], *end = text;
    for (uint32_t i = 0; i < signature->count; i++)
        end += sprintf(end, "%c%u", letters[signature->parameters[i].kind],
                       signature->parameters[i].size);
    stpcpy(end, signature->has_dynamic_shared ? "d" : "");
    return strdup(text);
}

bool yk_cpu_signature_parse(const char *text, yk_cpu_signature *signature)
{
    for (signature->count = 0; *text && *text != 'd'; signature->count++) {
        const char *letter = memchr(letters, *text, sizeof letters);
        char *end;
        unsigned long size = strtoul(text + 1, &end, 10);
        if (!letter || end == text + 1 || size > UINT32_MAX ||
            signature->count == YOKE_MAX_ARGUMENTS || (*letter == 'p' && size != sizeof(void *)))
            return false;
        signature->parameters[signature->count] =
            (yoke_parameter){(uint32_t)size, (uint32_t)(letter - letters)};
        text = end;
    }
    signature->has_dynamic_shared = *text == 'd';
    return text[signature->has_dynamic_shared] == '\0';
}
