/* One function between its callers and its callees.
 *
 * Each row's `self` is the period that passes along that call. Under recursion the caller is that
 * of the outermost call and the callee that of the innermost, so the callers add up to the
 * function's own row, and so do the rows below it. */
#pragma once

#include "model/views/tree.h"

void focus_build(struct tree *tree);
