/* Opens a function's row into its callers, and those into theirs, one step at a time. */
#pragma once

#include "model/views/tree.h"

/* Samples that a node holds, and how far out their stack has been followed. */
struct callee {
    struct walk code;
    uint64_t samples, period;
    unsigned trend_point; /* TREND_POINTS for none */
    uint32_t next;        /* of the same node, plus one; callers_offer sets it */
};

/* A zeroed one is empty. */
struct callers {
    VEC(struct callee) callees;
    VEC(uint32_t) first; /* by node: an index into `callees`, plus one */
};

void callers_deinit(struct callers *callers);

/* Gives a node samples that callers_grow will share out. */
void callers_offer(struct callers *callers, node_id node, struct callee callee);
/* Adds a child for each function that called the node's samples, and hands them on to it. */
void callers_grow(struct callers *callers, struct tree *tree, node_id node);

/* The `opens` rule for caller rows: a path with no fork in it opens in one go. */
bool callers_open_by_themselves(const struct tree *tree, const struct node *node, unsigned run);
