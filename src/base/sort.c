#include "base/sort.h"

#include "base/memory.h"

#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

void sort_by_key(struct sort_item *items, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    if (!varying)
        return;

    SCOPED(free) struct sort_item *spare = xreallocarray(NULL, count, sizeof *items);
    struct sort_item *from = items, *to = spare;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        size_t starts[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[(from[i].key >> shift) % DIGITS]++] = from[i];
        struct sort_item *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}
