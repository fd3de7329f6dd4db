#include "backends/cuda/early_start.h"

#include <stdlib.h>

#include "backends/cuda/image.h"
#include "backends/cuda_like/notes.h"
#include "base/error.h"

#define TEXT_OF(number) #number
#define VALUE_OF(macro) TEXT_OF(macro)
#define SMALL_GRID_BLOCKS VALUE_OF(YK_RELEASING_BLOCKS)
#define PROLOGUE " YOKE_START_EARLY_ "

/* The wait comes first, or a whole chain could pile up on the device behind one long kernel. */
static const char definition[] =
    "#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900\n"
    "#define" PROLOGUE "asm volatile(\"griddepcontrol.wait;\" ::: \"memory\"); "
    "if (1ULL * gridDim.x * gridDim.y * gridDim.z <= " SMALL_GRID_BLOCKS ") "
    "asm volatile(\"griddepcontrol.launch_dependents;\");\n"
    "#else\n"
    "#define" PROLOGUE "\n"
    "#endif\n"
    "#line 1\n";

/* Leaves out the dialect's own definitions of its two functions. */
static bool orders_itself(const char *text)
{
    static const char *const words[] = {
        "yoke_wait_for_dependency",      "yoke_release_dependents",       "griddepcontrol",
        "cudaGridDependencySynchronize", "cudaTriggerProgrammaticLaunch",
    };
    while (*text) {
        size_t length = strcspn(text, "vygc");
        text += length;
        bool is_definition = strncmp(text, "void ", 5) == 0;
        const char *name = is_definition ? text + 5 : text;
        bool found = false;
        for (size_t i = 0; i < YK_COUNT(words) && !found; i++)
            found = strncmp(name, words[i], strlen(words[i])) == 0;
        if (found && !is_definition)
            return true;
        text += found ? strcspn(text, "}") : *text != 0;
    }
    return false;
}

bool yk_early_start_suits(const yoke_backend_source *source)
{
    yk_cuda_architecture architecture;
    if (source->language != YOKE_LANGUAGE_DIALECT ||
        !yk_cuda_architecture_parse(yk_text_of(source->target), &architecture) ||
        architecture.number < 90)
        return false;
    for (size_t i = 0; i < source->header_count; i++)
        if (orders_itself(source->headers[i].text))
            return false;
    return !orders_itself(source->text);
}

/* To just past `closer` or the end of the line, whichever comes first without a backslash. */
static const char *skip_through(const char *at, char closer)
{
    for (; *at && *at != closer && *at != '\n'; at++)
        if (*at == '\\' && at[1])
            at += at[1] == '\r' && at[2] == '\n' ? 2 : 1;
    return *at && *at != '\n' ? at + 1 : at;
}

static const char *skip_token(const char *at)
{
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    if (at[0] == '/' && at[1] == '/')
        return skip_through(at, '\n');
    if (*at == '"' || *at == '\'')
        return skip_through(at + 1, *at);
    if (*at == '\\')
        return at + 1 + (at[1] == '\r') + (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n'));
    size_t word = strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return at + (word ? word : 1);
}

/* Just past the brace that opens the next kernel's body, or NULL. */
static const char *next_body(const char *at)
{
    bool in_directive = false, in_signature = false;
    while (*at) {
        yk_text token = {at, (size_t)(skip_token(at) - at)};
        at += token.length;
        if (in_directive) {
            in_directive = *token.start != '\n';
        } else if (*token.start == '#') {
            /* A conditional could pair this signature with some other function's body. */
            in_directive = true;
            in_signature = false;
        } else if (yk_text_same(token, yk_text_of("YOKE_KERNEL"))) {
            in_signature = true;
        } else if (*token.start == ';') {
            in_signature = false;
        } else if (*token.start == '{' && in_signature) {
            return at;
        }
    }
    return NULL;
}

char *yk_early_start_insert(const char *text)
{
    size_t bodies = 0;
    for (const char *at = next_body(text); at; at = next_body(at))
        bodies++;
    char *result = malloc(sizeof definition + strlen(text) + bodies * strlen(PROLOGUE));
    if (!result)
        return NULL;
    char *end = stpcpy(result, definition);
    for (const char *body; (body = next_body(text)); text = body)
        end = stpcpy(mempcpy(end, text, (size_t)(body - text)), PROLOGUE);
    stpcpy(end, text);
    return result;
}

typedef struct routine {
    yk_text entry; /* empty for a function that kernels call */
    bool waits, calls, loads_out_of_order;
} routine;

/* Reads to the end of the next body. */
static bool next_routine(yk_text *ptx, routine *found)
{
    *found = (routine){0};
    int depth = 0;
    for (yk_text token; (token = yk_ptx_next(ptx)).length;) {
        if (yk_text_same(token, yk_text_of(".entry")))
            found->entry = yk_ptx_next(ptx);
        else if (*token.start == ';' && depth == 0)
            found->entry.length = 0;
        found->waits |= yk_text_starts(token, "griddepcontrol.wait");
        found->calls |= yk_text_starts(token, "call");
        /* The assembler may move these above the wait: it takes their memory to be constant. */
        found->loads_out_of_order |= yk_text_starts(token, "ldu.") ||
                                     (yk_text_starts(token, "ld.") && yk_text_find(token, ".nc"));
        depth += *token.start == '{';
        if (*token.start == '}' && --depth == 0)
            return true;
    }
    return false;
}

bool yk_early_start_note(yk_text ptx, yoke_backend_compiled *compiled)
{
    routine found;
    bool calls_are_safe = true;
    for (yk_text rest = ptx; next_routine(&rest, &found);)
        if (!found.entry.length && found.loads_out_of_order)
            calls_are_safe = false;
    for (yk_text rest = ptx; next_routine(&rest, &found);)
        if (found.entry.length && found.waits && !found.loads_out_of_order &&
            (calls_are_safe || !found.calls) && !yk_notes_add(compiled, found.entry))
            return false;
    return yk_notes_add(compiled, yk_text_of(YK_NOTE_RELEASES_EARLY));
}
