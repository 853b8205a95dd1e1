/* Remembers a number for what a cell is apart from its stack and its weight. It may forget. */
#pragma once

#include "model/store.h"

enum { CELL_MEMO_BITS = 13 };

/* A zeroed one is empty. */
struct cell_memo {
    struct memo_slot {
        uint64_t task_and_extra;
        uint32_t cpu_and_event, value;
    } slots[1 << CELL_MEMO_BITS];
};

/* The number, which is 0 until the caller sets it. */
static inline uint32_t *cell_memo_at(struct cell_memo *memo, const struct cell *cell)
{
    struct memo_slot wanted = {(uint64_t)cell->extra << 32 | cell->task,
                               (uint32_t)cell->event << 16 | cell->cpu};
    uint64_t mixed = wanted.task_and_extra + ((uint64_t)wanted.cpu_and_event << 20);
    struct memo_slot *slot = &memo->slots[mixed * 0x9e3779b97f4a7c15 >> (64 - CELL_MEMO_BITS)];
    if (slot->task_and_extra != wanted.task_and_extra ||
        slot->cpu_and_event != wanted.cpu_and_event)
        *slot = wanted;
    return &slot->value;
}
