/* The tree of stacks in depth-first order, in which each subtree is a range of positions.
 * It holds no names and no sums, so only a new stack outdates it. */
#pragma once

#include "model/store.h"

struct stack_order {
    size_t count;        /* STACK_ROOT is at position 0 */
    uint32_t *positions; /* by stack */
    struct ordered_stack {
        uint32_t end; /* the position after its subtree */
        frame_id frame;
    } * stacks; /* by position */
};

/* Made at the first call after the stacks have changed, and valid until they do again. */
NEVER_NULL const struct stack_order *stack_order_of(const struct store *store);

/* For store_bytes and store_destroy. */
size_t stack_order_bytes(const struct stack_order *order);
void stack_order_deinit(struct stack_order *order);
