#include "base/sort.h"

#include "base/memory.h"

#include <stdbool.h>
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

static void merge(const struct sort_item *first, const struct sort_item *middle,
                  const struct sort_item *end, struct sort_item *to)
{
    const struct sort_item *second = middle;
    while (first < middle && second < end) {
        bool takes_second = second->key < first->key;
        *to++ = *(takes_second ? second : first);
        second += takes_second;
        first += !takes_second;
    }
    memcpy(to, first, (size_t)(middle - first) * sizeof *to);
    memcpy(to + (middle - first), second, (size_t)(end - second) * sizeof *to);
}

void sort_runs_by_key(struct sort_item *items, size_t count)
{
    enum { MOST_RUNS = 32 };
    size_t starts[MOST_RUNS + 1] = {0}, runs = 1;
    for (size_t i = 1; i < count; i++) {
        if (items[i].key >= items[i - 1].key)
            continue;
        if (runs == MOST_RUNS) {
            sort_by_key(items, count);
            return;
        }
        starts[runs++] = i;
    }
    if (runs == 1)
        return;

    SCOPED(free) struct sort_item *spare = xreallocarray(NULL, count, sizeof *items);
    struct sort_item *from = items, *to = spare;
    for (; runs > 1; runs = (runs + 1) / 2) {
        starts[runs] = count;
        for (size_t run = 0; run < runs; run += 2) {
            merge(from + starts[run], from + starts[run + 1], from + starts[MIN(run + 2, runs)],
                  to + starts[run]);
            starts[run / 2] = starts[run];
        }
        struct sort_item *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

int sort_compare_numbers(const void *first, const void *second)
{
    return COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}
