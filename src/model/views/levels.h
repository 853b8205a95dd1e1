/* The views that group samples by keys: the tree and the flat lists. */
#pragma once

#include "model/views/tree.h"

/* Adds rows for the view's `keys`, nested or flat. A function opens into its callers.
 * A tree that has a rule for what opens keeps it. */
void levels_build(struct tree *tree, bool nested);

/* Sets each node's total: the period of the samples that have it anywhere on their stack. */
void levels_add_totals(struct tree *tree, bool nested);
