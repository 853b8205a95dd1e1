#include "base/vec.h"

#include "base/text.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = *capacity + *capacity / 2 + 4;
    *capacity = MAX(wanted, grown);
    return xreallocarray(items, *capacity, item_size);
}

void *vec_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > *capacity)
        items = vec_grow(items, capacity, wanted, item_size);
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return items;
}

void scoped_vec(void *vec)
{
    void *items;
    memcpy(&items, vec, sizeof items);
    free(items);
}

void string_list_add(string_list *list, const char *text)
{
    VEC_PUSH(list, xstrdup(text));
}

void string_list_split(string_list *list, const char *text, char separator)
{
    SCOPED(free) char *copy = xstrdup(text);
    for (char *rest = copy; rest;) {
        const char *piece = text_trim(strsep(&rest, (char[]){separator, '\0'}));
        if (*piece)
            string_list_add(list, piece);
    }
}

void string_list_deinit(string_list *list)
{
    VEC_FOR_EACH (text, list)
        free(*text);
    VEC_FREE(list);
}
