/* A circular doubly linked list whose links live inside its items. */
#ifndef YK_BASE_LIST_H
#define YK_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct yk_link {
    struct yk_link *previous, *next;
} yk_link;

#define YK_LIST_INIT(list)                                                                         \
    {                                                                                              \
        &(list), &(list)                                                                           \
    }
#define YK_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove `link` itself. NOLINTBEGIN(bugprone-macro-parentheses): it declares `link`.
 */
#define YK_LIST_EACH(link, list)                                                                   \
    for (yk_link *link = (list)->next, *link##_next = link->next; link != (list);                  \
         link = link##_next, link##_next = link->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void yk_list_init(yk_link *list)
{
    list->previous = list->next = list;
}

static inline bool yk_list_is_empty(const yk_link *list)
{
    return list->next == list;
}

static inline void yk_list_append(yk_link *list, yk_link *link)
{
    link->previous = list->previous;
    link->next = list;
    list->previous->next = link;
    list->previous = link;
}

static inline void yk_list_remove(yk_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

#endif
