/* Finds the nodes of the view's keys that samples belong to. */
#pragma once

#include "model/cell_memo.h"
#include "model/views/tree.h"

/* The innermost node that holds `point`, added with its ancestors if it is new. */
node_id leaf_of_point(struct tree *tree, const struct sample_point *point, bool nested);
/* The same for many, which is quicker. */
void leaves_of_points(struct tree *tree, const struct sample_point *points, size_t count,
                      bool nested, node_id *leaves);

/* The same for each cell of a selection. The caller frees them. A function's node `can_grow` if
 * one of its samples has a caller. */
NEVER_NULL node_id *leaves_of_cells(struct tree *tree, const struct selection *selection,
                                    bool nested);

/* Numbers the cells from 0 by those of the view's keys that are not of code. */
struct groups {
    const struct tree *tree;
    struct cell_memo *memo; /* NULL where all keys are of code */
    struct map numbers;
};

void groups_init(struct groups *groups, const struct tree *tree);
void groups_deinit(struct groups *groups);
uint32_t groups_look_up(struct groups *groups, const struct cell *cell);

static inline uint32_t groups_number(struct groups *groups, const struct cell *cell)
{
    if (!groups->memo)
        return 0;
    uint32_t *number = cell_memo_at(groups->memo, cell);
    if (!*number)
        *number = groups_look_up(groups, cell) + 1;
    return *number - 1;
}
