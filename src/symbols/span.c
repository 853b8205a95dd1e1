#include "symbols/span.h"

#include <stdbool.h>
#include <string.h>

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    /* Aliases, labels and nested symbols can stand between a span and an address in it. */
    MAX_LOOK_BACK = 16,
};

/* A radix sort: qsort would take most of the time that a large library costs. */
void span_list_sort(span_list *list)
{
    size_t count = list->count;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= list->items[i].start ^ list->items[0].start;
        sorted &= list->items[i].start >= list->items[i - 1].start;
    }
    struct span *from = list->items, *to = sorted ? NULL : xreallocarray(NULL, count, sizeof *to);
    for (unsigned shift = 0; !sorted && shift < 64; shift += DIGIT_BITS) {
        if (!(varying >> shift & (DIGITS - 1)))
            continue;
        uint32_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].start >> shift & (DIGITS - 1)) + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[from[i].start >> shift & (DIGITS - 1)]++] = from[i];
        struct span *emptied = from;
        from = to;
        to = emptied;
    }
    free(to);
    if (count) {
        list->items = xreallocarray(from, count, sizeof *from);
        list->capacity = count;
    }
}

void span_list_insert(span_list *list, struct span span)
{
    size_t rank = span_list_rank(list, span.start);
    VEC_PUSH(list, span);
    memmove(list->items + rank + 1, list->items + rank, (list->count - 1 - rank) * sizeof span);
    list->items[rank] = span;
}

size_t span_list_rank(const span_list *list, uint64_t address)
{
    if (!list->count)
        return 0;
    const struct span *low = list->items;
    for (size_t left = list->count; left > 1; left -= left / 2) {
        /* Large tables are seldom in the cache, so both places that may come next are fetched. */
        __builtin_prefetch(low + left / 4);
        __builtin_prefetch(low + left / 2 + left / 4);
        low = low[left / 2].start <= address ? low + left / 2 : low;
    }
    return (size_t)(low - list->items) + (low->start <= address);
}

const struct span *span_list_find(const span_list *list, uint64_t address)
{
    size_t rank = span_list_rank(list, address);
    for (size_t back = 1; back <= MIN(rank, (size_t)MAX_LOOK_BACK); back++) {
        const struct span *span = &list->items[rank - back];
        if (address - span->start < span->size)
            return span;
    }
    return NULL;
}
