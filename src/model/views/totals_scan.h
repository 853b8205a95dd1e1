/* Totals by scanning all the stacks: much the quicker way for a large selection of few groups. */
#pragma once

#include "model/views/tree.h"

/* As levels_add_totals. Does nothing and returns false where it would not pay, or cannot be done.
 */
bool totals_by_scan(struct tree *tree, bool nested);
