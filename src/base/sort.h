/* Sorting by number in linear time, for arrays too long for qsort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_item {
    uint64_t key;
    const void *value;
};

/* Ascending by key. Items with equal keys keep their order. */
void sort_by_key(struct sort_item *items, size_t count);
/* The same, and quicker where the items are a few ascending runs. */
void sort_runs_by_key(struct sort_item *items, size_t count);

/* For qsort, on an array of uint64_t. */
int sort_compare_numbers(const void *first, const void *second);
