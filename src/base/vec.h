/* Growable arrays. A zeroed one is empty. Growing moves the items. The macros
 * evaluate `vec` more than once. */
#pragma once

#include "base/memory.h"

#include <assert.h>

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define VEC_ITEM_SIZE(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for `wanted` items in all. */
#define VEC_RESERVE(vec, wanted)                                                                   \
    ((void)((wanted) > (vec)->capacity && ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, \
                                                                   wanted, VEC_ITEM_SIZE(vec)))))

/* Appends the value and gives its index. */
#define VEC_PUSH(vec, ...)                                                                         \
    ({                                                                                             \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__;                                           \
        VEC_RESERVE(vec, (vec)->count + 1);                                                        \
        (vec)->items[(vec)->count] = pushed_;                                                      \
        (vec)->count++;                                                                            \
    })

/* Extends the array with zeroed items until it has at least `wanted`. */
#define VEC_EXTEND(vec, wanted)                                                                    \
    ((void)((wanted) > (vec)->count &&                                                             \
            ((vec)->items = vec_extend((vec)->items, &(vec)->count, &(vec)->capacity, wanted,      \
                                       VEC_ITEM_SIZE(vec)))))

/* `item` points at each item in turn. The array must not grow meanwhile. */
#define VEC_FOR_EACH(item, vec)                                                                    \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                         \
         (vec)->count && (item) < (vec)->items + (vec)->count; (item)++)

#define VEC_SORT(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, VEC_ITEM_SIZE(vec), compare) : (void)0)

/* For an index that was kept elsewhere. */
#define VEC_AT(vec, index) (*(assert((vec)->items && (index) < (vec)->count), &(vec)->items[index]))
#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])
#define VEC_BYTES(vec) ((vec)->capacity * VEC_ITEM_SIZE(vec))
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* SCOPED(vec) works on any VEC. */
void scoped_vec(void *vec);

NEVER_NULL void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
NEVER_NULL void *vec_extend(void *items, size_t *count, size_t *capacity, size_t wanted,
                            size_t item_size);

/* An array that owns its strings. */
typedef VEC(char *) string_list;
/* Appends a copy of `text`. */
void string_list_add(string_list *list, const char *text);
/* Appends the pieces of `text` between `separator`s, trimmed; empty ones are dropped. */
void string_list_split(string_list *list, const char *text, char separator);
void string_list_deinit(string_list *list);
