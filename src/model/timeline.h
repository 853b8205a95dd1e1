/* How busy each row was over the whole history. The rows' `self` is their period in the window, and
 * their `total` that in the history, by which they are ordered. */
#pragma once

#include "model/view.h"

enum { TIMELINE_MOST_LANES = 1000, TIMELINE_MOST_COLUMNS = 2000 };

struct timeline {
    uint64_t start, step; /* of the columns; both are round numbers */
    uint64_t end;         /* of the last column, which is from half to one and a half steps long */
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

/* `column` may be the number of columns, for the end of the last. */
static inline uint64_t timeline_column_start(const struct timeline *timeline, uint32_t column)
{
    return column < timeline->column_count ? timeline->start + column * timeline->step
                                           : timeline->end;
}

/* The column in which a row is the busiest. */
uint32_t timeline_peak(const struct timeline *timeline, size_t row);

/* For view_create. */
struct tree;
void timeline_build(struct tree *tree);
