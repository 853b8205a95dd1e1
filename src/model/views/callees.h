/* The call tree from the top down: thread names, their outermost functions, and what those call.
 * A function that calls itself is one node. */
#pragma once

#include "model/views/tree.h"

/* Adds the rows. The caller has set the tree's rules for what is open and listed. */
void callees_build(struct tree *tree);
