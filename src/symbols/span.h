/* Sorted ranges of addresses: symbols, unwind records, compilation units. */
#pragma once

#include "base/vec.h"

struct span {
    uint64_t start;
    uint32_t size, value;
};
typedef VEC(struct span) span_list;

/* By start, keeping the order of equals. Gives back spare capacity. */
void span_list_sort(span_list *list);
/* Adds one to a sorted list. */
void span_list_insert(span_list *list, struct span span);
/* How many spans start at or before `address`. */
size_t span_list_rank(const span_list *list, uint64_t address);
/* The span that holds `address` and starts last, or NULL. */
const struct span *span_list_find(const span_list *list, uint64_t address);
