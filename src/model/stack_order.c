#include "model/stack_order.h"

#include "model/walk.h"

const struct stack_order *stack_order_of(const struct store *store)
{
    struct stack_order *order = store->order;
    size_t count = store->stacks.count;
    if (order->count == count)
        return order;
    stack_order_deinit(order);
    const struct stack *stacks = store->stacks.items;
    uint32_t *positions = xcalloc(count, sizeof *positions);
    struct ordered_stack *ordered = xreallocarray(NULL, count, sizeof *ordered);
    /* Until a stack is placed, its entry counts its descendants. */
    for (size_t stack = count - 1; stack > STACK_ROOT; stack--) {
        __builtin_prefetch(&positions[stacks[stack - MIN(stack, 64)].parent]);
        positions[stacks[stack].parent] += positions[stack] + 1;
    }
    positions[STACK_ROOT] = 0;
    ordered[0] = (struct ordered_stack){1};
    for (size_t stack = 1; stack < count; stack++) {
        __builtin_prefetch(&positions[walk_parent_ahead(stacks, stack + 64, count)]);
        __builtin_prefetch(&ordered[positions[walk_parent_ahead(stacks, stack, count)]]);
        uint32_t *end = &ordered[positions[stacks[stack].parent]].end, position = *end;
        *end += positions[stack] + 1;
        positions[stack] = position;
        ordered[position] = (struct ordered_stack){position + 1, stacks[stack].frame};
    }
    *order = (struct stack_order){count, positions, ordered};
    return order;
}

size_t stack_order_bytes(const struct stack_order *order)
{
    return order->count * (sizeof *order->positions + sizeof *order->stacks);
}

void stack_order_deinit(struct stack_order *order)
{
    free(order->positions);
    free(order->stacks);
    *order = (struct stack_order){0};
}
