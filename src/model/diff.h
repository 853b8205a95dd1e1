/* Comparing two windows of one store; doc/diff.md tells the method. Two files are first laid into
 * one store (see merge.h). view_create gives a comparison when its query has a baseline. */
#pragma once

#include "base/number.h"
#include "model/view.h"

struct weight {
    uint64_t samples, period;
};

struct change {
    uint64_t old, new; /* periods; where rates are compared, `old` is scaled to the new length */
    uint64_t old_samples;
    bool significant; /* it is more than noise */
};

/* What a view that compares has besides. Its rows and sums hold the new values. */
struct diff {
    VEC(struct change) changes; /* for each row */
    struct change total;        /* of the samples that pass the filters */
    struct view *baseline;      /* the old side by itself */
};

/* The two windows that a query compares. Without a baseline, `new` is its own window. */
struct comparison {
    struct window old, new;
    double scale; /* that makes old periods comparable with new ones */
};
struct comparison diff_sides(const struct store *store, const struct query *query);
uint64_t diff_scaled(uint64_t period, double scale);

/* Tells changes from noise. Offer it every pair that will be judged first: the more there are, the
 * larger the changes that chance alone brings. */
struct judge {
    struct weight old, new; /* the sums of each side */
    double scale;
    size_t candidates;
};
void judge_offer(struct judge *judge, struct weight old, struct weight new);
struct change judge_change(const struct judge *judge, struct weight old, struct weight new);

/* "-75.0%", "+3.2%", "new" or "gone". */
struct number_text change_text(struct change change);

/* "4.1 s to 2.9 s: -29.3%", and whether that is within noise. */
struct change_phrase {
    char text[96];
} change_phrase(struct change change, const char *unit);

/* Whether the total or a row grew significantly, and by more than `percent` of its old value. A
 * new row is measured against the old total. If so, `*row` is the largest such row or ROW_NONE. */
bool diff_has_regression(const struct view *view, double percent, uint32_t *row);

/* For view_create and view_destroy. */
NEVER_NULL struct view *diff_view_create(const struct store *store, const struct query *query);
void diff_destroy(struct diff *diff);
