/* How busy each row was over the whole history. The rows' `self` is their period in the window, and
 * their `total` that in the history, by which they are ordered. */
#pragma once

#include "model/view.h"

enum { TIMELINE_MOST_LANES = 1000, TIMELINE_MOST_COLUMNS = 2000 };

struct timeline {
    uint64_t start, step; /* of the columns; both are round numbers */
    uint32_t column_count;
    /* The period a second: `column_count` values for each row, and then for all rows together.
     * A slice that is longer than a column is spread evenly. */
    float *heat;
    float highest; /* in any row */
};

/* `row` may be the number of rows, for their sum. */
static inline const float *timeline_lane(const struct timeline *timeline, size_t row)
{
    return &timeline->heat[row * timeline->column_count];
}

/* For view_create. */
struct tree;
void timeline_build(struct tree *tree);
