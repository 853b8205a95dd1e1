/* The sums behind a view while it is built, and their layout as rows. For views' own use. */
#pragma once

#include "model/term.h"
#include "model/view.h"

typedef uint32_t node_id;
enum { NODE_ROOT = 0 }; /* has no row; as a child or sibling it means none */

struct node {
    uint64_t id; /* becomes the row's */
    node_id parent, first_child;
    enum row_kind kind;
    uint8_t first_key, key_count; /* of the view's keys, for ROW_KEYS */
    bool can_grow;                /* it has children that `grow` adds when it opens */
    bool inlined, recursive;
    bool in_sight;             /* it is, or leads to, a row that the user chose */
    struct sample_point point; /* one of its samples, from which its keys are read */
    uint64_t samples, self, total;
    float trend[TREND_POINTS]; /* period in each part of the window */
};

/* How the window divides into the points of a trend: by whole slices. */
struct trend_plan {
    uint64_t start, step;
    double seconds[TREND_POINTS];
    unsigned source[TREND_POINTS]; /* another point, whose slice covers most of this one */
};

struct tree {
    const struct store *store;
    const struct selection *selection;
    struct view *view;
    VEC(struct node) nodes;
    /* By node. Apart from the nodes, a long list is followed without waiting for each of them. */
    VEC(node_id) next_siblings;
    struct id_index index;
    struct trend_plan trend;

    /* Adds the children of a node with `can_grow`. */
    void (*grow)(struct tree *tree, node_id node);
    /* Whether a node is open where the user has not said. `run` counts the
     * only children that stand right above it, itself included. */
    bool (*opens)(const struct tree *tree, const struct node *node, unsigned run);
    /* The weight below which a node's children are summed up in one row; or NULL. */
    uint64_t (*least_listed)(const struct tree *tree, const struct node *parent);
    void *context;
    enum row_order order;
    bool totals_add_up;   /* no sample counts for two siblings */
    bool folds_recursion; /* a function is not listed as its own caller */
    bool ignores_closing; /* the user's folds can only open */
    struct map revealed;  /* the ids of rows that are open unless the user has closed them */
    struct term *search;  /* or NULL */
};

void tree_init(struct tree *tree, const struct store *store, const struct selection *selection,
               struct view *view);
void tree_deinit(struct tree *tree);

static inline struct node *tree_node(const struct tree *tree, node_id node)
{
    return &tree->nodes.items[node];
}

static inline node_id tree_next_sibling(const struct tree *tree, node_id node)
{
    return tree->next_siblings.items[node];
}

static inline uint64_t node_weight(const struct node *node)
{
    return MAX(node->self, node->total);
}

/* Fetches early what looking for this id will need. */
static inline void tree_expect(const struct tree *tree, uint64_t id)
{
    if (tree->index.size)
        __builtin_prefetch(&tree->index.slots[(uint32_t)id & (tree->index.size - 1)]);
}

/* NODE_ROOT when there is none. */
node_id tree_find(const struct tree *tree, uint64_t id);
/* Makes room for so many more nodes. */
void tree_reserve(struct tree *tree, size_t count);
/* Adds a copy of `model`, whose id must be new. Moves the nodes. */
node_id tree_add(struct tree *tree, node_id parent, const struct node *model);
/* The child of `parent` with `model.id`, which is added if it is new. */
node_id tree_child(struct tree *tree, node_id parent, const struct node *model);

/* The point of a trend that a slice counts towards. */
unsigned tree_trend_point(const struct tree *tree, const struct slice *slice);

/* For a tree with a search: the period under its matches. It may run while the tree is built. */
uint64_t tree_matched_period(const struct tree *tree);

/* Appends the rows that are in sight to the view. */
void tree_lay_out(struct tree *tree);
