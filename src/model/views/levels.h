/* The views that group samples by keys: the tree and the flat lists. */
#pragma once

#include "model/views/tree.h"

/* Adds rows for the view's `keys`, nested or flat. A function opens into its callers.
 * A tree that has a rule for what opens keeps it. */
void levels_build(struct tree *tree, bool nested);

/* The innermost node that holds `point`, added with its ancestors if it is new. */
node_id levels_leaf(struct tree *tree, const struct sample_point *point, bool nested);

/* Names a process after its first thread, if `point` is of that. */
void levels_prefer_leader(struct node *node, const struct sample_point *point);

/* Sets each node's total: the period of the samples that have it anywhere on their stack. */
void levels_add_totals(struct tree *tree, bool nested);
