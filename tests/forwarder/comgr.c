/* libamd_comgr, as a view of a code object's description. A node is a place in that text. */
#pragma GCC visibility push(default)
#include <amd_comgr/amd_comgr.h>
#pragma GCC visibility pop

#include "forwarder.h"

typedef amd_comgr_metadata_node_t node;

typedef struct view {
    enum { ROOT, KERNELS, KERNEL, PARAMETERS, PARAMETER, WORD } kind;
    const char *text;
} view;

#define VIEW(node) ((view *)(uintptr_t)(node).handle)

static amd_comgr_status_t make(view made, node *result)
{
    if (!made.text)
        return AMD_COMGR_STATUS_ERROR;
    result->handle = (uintptr_t)memcpy(checked(malloc(sizeof made)), &made, sizeof made);
    return AMD_COMGR_STATUS_SUCCESS;
}

static size_t word_length(const char *text)
{
    return strcspn(text, " \n");
}

/* Stops at the end of the line. */
static const char *next_word(const char *text)
{
    text += word_length(text);
    return text + (*text == ' ');
}

/* The item at `index` of a list, or its end; and how many came before it. */
static const char *walk(const view *list, size_t index, size_t *passed)
{
    const char *at = list->text;
    for (*passed = 0; *passed < index && word_length(at); ++*passed)
        at = list->kind == KERNELS ? strchr(at, '\n') + 1 : next_word(next_word(at));
    return at;
}

amd_comgr_status_t amd_comgr_get_isa_metadata(const char *name, node *metadata)
{
    return make((view){WORD, strcmp(name, TARGET_NAME) == 0 ? TARGET_NAME : NULL}, metadata);
}

amd_comgr_status_t amd_comgr_create_data(amd_comgr_data_kind_t kind, amd_comgr_data_t *data)
{
    data->handle = (uintptr_t)checked(calloc(1, sizeof(view)));
    return kind == AMD_COMGR_DATA_KIND_EXECUTABLE ? AMD_COMGR_STATUS_SUCCESS
                                                  : AMD_COMGR_STATUS_ERROR;
}

amd_comgr_status_t amd_comgr_set_data(amd_comgr_data_t data, size_t size, const char *bytes)
{
    VIEW(data)->text = size >= sizeof(code_object) ? section_of(bytes, DESCRIPTION_SECTION) : NULL;
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_release_data(amd_comgr_data_t data)
{
    free(VIEW(data));
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_get_data_metadata(amd_comgr_data_t data, node *metadata)
{
    return make((view){ROOT, VIEW(data)->text}, metadata);
}

amd_comgr_status_t amd_comgr_destroy_metadata(node metadata)
{
    free(VIEW(metadata));
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_metadata_lookup(node map, const char *key, node *value)
{
    const char *text = VIEW(map)->text;
    const struct {
        unsigned owner;
        const char *key;
        view value;
    } entries[] = {
        {ROOT, "amdhsa.kernels", {KERNELS, text}},
        {KERNEL, ".name", {WORD, text}},
        {KERNEL, ".wavefront_size", {WORD, "32"}},
        {KERNEL, ".args", {PARAMETERS, next_word(text)}},
        {PARAMETER, ".value_kind", {WORD, "by_value"}},
        {PARAMETER, ".offset", {WORD, text}},
        {PARAMETER, ".size", {WORD, next_word(text)}},
    };
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        if (entries[i].owner == VIEW(map)->kind && strcmp(entries[i].key, key) == 0)
            return make(entries[i].value, value);
    return AMD_COMGR_STATUS_ERROR;
}

amd_comgr_status_t amd_comgr_get_metadata_list_size(node list, size_t *size)
{
    walk(VIEW(list), SIZE_MAX, size);
    return AMD_COMGR_STATUS_SUCCESS;
}

amd_comgr_status_t amd_comgr_index_list_metadata(node list, size_t index, node *item)
{
    size_t passed;
    return make(
        (view){VIEW(list)->kind == KERNELS ? KERNEL : PARAMETER, walk(VIEW(list), index, &passed)},
        item);
}

amd_comgr_status_t amd_comgr_get_metadata_string(node word, size_t *size, char *string)
{
    int length = (int)word_length(VIEW(word)->text);
    *size = (size_t)snprintf(string, string ? *size : 0, "%.*s", length, VIEW(word)->text) + 1;
    return AMD_COMGR_STATUS_SUCCESS;
}
