/* The views that follow calls: the call tree, from the top down or inverted, and the flame graph.
 */
#pragma once

#include "model/views/tree.h"

void calls_build(struct tree *tree);
/* The same tree, open as far as a box can be seen, with siblings in the order of their names. */
void flame_build(struct tree *tree);
