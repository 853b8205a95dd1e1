/* The samples that a query keeps, as a tree of names from the thread's down to the innermost
 * function's. Stacks that read the same are one path, wherever their code lies. */
#pragma once

#include "model/diff.h"

enum { STACK_NODE_ROOT = 0 };

struct stack_label {
    const char *text; /* lasts as long as the store */
    enum code_kind kind;
    bool is_thread;
};

/* A parent comes before its children. */
struct stack_node {
    uint32_t parent, label;
    uint32_t first_child, next_sibling; /* or 0 */
};

typedef VEC(struct weight) weight_list;

struct stack_tree {
    VEC(struct stack_label) labels;
    VEC(struct stack_node) nodes;
    weight_list self; /* for each node */
    /* Where the query has a baseline: the same for it, and what makes the two comparable. */
    weight_list old_self;
    double old_scale;
};

/* Siblings are in the order of their names. A thread with no name has no node, and neither has any
 * in a comparison whose sides share no thread name. */
void stack_tree_init(struct stack_tree *tree, const struct store *store, const struct query *query);
void stack_tree_deinit(struct stack_tree *tree);

/* The next node depth first, or STACK_NODE_ROOT after the last; `*depth` follows it. */
static inline uint32_t stack_tree_next(const struct stack_tree *tree, uint32_t node, bool descend,
                                       size_t *depth)
{
    const struct stack_node *nodes = tree->nodes.items;
    if (descend && nodes[node].first_child) {
        ++*depth;
        return nodes[node].first_child;
    }
    for (; node && !nodes[node].next_sibling; --*depth)
        node = nodes[node].parent;
    return nodes[node].next_sibling;
}
