/* Naming a node's children and putting them in the tree's order. */
#pragma once

#include "model/views/tree.h"

struct sibling {
    uint64_t first, second; /* its weights; larger comes earlier */
    const struct key_value *keys;
    uint32_t key_count;
    node_id node;
    uint64_t id;
};
typedef VEC(struct sibling) sibling_list;

/* Without its keys. */
static inline struct sibling sibling_of(const struct tree *tree, node_id id)
{
    const struct node *node = tree_node(tree, id);
    struct sibling sibling = {.key_count = node->key_count, .node = id, .id = node->id};
    if (tree->order != ORDER_NAME) {
        sibling.first = tree->order == ORDER_TOTAL ? node->total : node->self;
        sibling.second = tree->order == ORDER_TOTAL ? node->self : node->total;
    }
    return sibling;
}

/* The `first` weight of the one that sorting would put at `rank`. */
uint64_t siblings_weight_at(const sibling_list *siblings, size_t rank);
/* Gives them their keys, and sorts them by weight and then by name. */
void siblings_sort(struct tree *tree, sibling_list *siblings);
