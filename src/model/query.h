/* What the user asks to see. A query holds no id of any store. */
#pragma once

#include "model/counters/split.h"
#include "model/sort_key.h"

enum view_kind {
    VIEW_TREE,      /* by `levels`, nested or flat */
    VIEW_FUNCTIONS, /* flat by symbol and dso, with totals */
    VIEW_CALLS,     /* the call tree */
    VIEW_FLAME,     /* the same, as far as a flame graph can show it */
    VIEW_TIMELINE,  /* by `lanes`, over the whole history; see timeline.h */
    VIEW_FOCUS,     /* `function` between its callers and its callees; see views/focus.h */
    VIEW_ANNOTATE,  /* the lines and instructions of `function`; see annotation.h */
    VIEW_KIND_COUNT
};

enum annotate_mode {
    ANNOTATE_BOTH,   /* instructions, each run of them under its line of source */
    ANNOTATE_SOURCE, /* in the file's order; a line opens into the lines inlined there */
    ANNOTATE_ASSEMBLY,
    ANNOTATE_MODE_COUNT
};

enum row_order { ORDER_SELF, ORDER_TOTAL, ORDER_NAME, ROW_ORDER_COUNT };

/* Which rows are open where the user has not said. */
enum fold_rule {
    FOLD_LEVELS, /* every level in full, but no callers: the rule for files */
    FOLD_HOT,    /* the hot levels, each with as many children as its share of `page_rows` */
    FOLD_OPEN,   /* every level, and each function's direct callers */
    FOLD_CLOSED,
    FOLD_RULE_COUNT
};

enum fold_choice { FOLD_CHOICE_NONE, FOLD_CHOICE_OPEN, FOLD_CHOICE_CLOSED };

/* All zeros is the whole run. Its bounds snap to the nearest edges of slices. */
struct window {
    uint64_t end;    /* 0 follows the newest data. Any other value keeps those slices unmerged. */
    uint64_t length; /* 0 reaches back to the start */
};

/* An earlier time to compare with; see diff.h. */
struct baseline {
    struct window window; /* there is a baseline if this has an end */
    bool to_rest;         /* compared with all that follows it, whatever the query's window */
    bool absolute;        /* sums are compared as they are, not as rates */
};

struct query {
    enum view_kind view;
    uint16_t event;
    struct window window;
    struct baseline baseline;
    string_list filters; /* terms that filter_check accepts; others are ignored */

    struct key_list levels;
    bool hierarchy;       /* a level for each key, else one row for each combination */
    bool totals;          /* also work out totals, and list rows that have only a total */
    bool absolute;        /* percentages are of all samples, not of those that pass the filters */
    bool inlines;         /* inlined functions are frames of their own */
    bool full_names;      /* with parameters and template arguments */
    double percent_limit; /* smaller rows are hidden */
    enum row_order order;
    enum counter_split counter_split;

    uint64_t function;   /* the key of the one that the view is about */
    bool inverted;       /* calls start from the innermost functions */
    bool side_by_side;   /* also sum the rows under the other events; see beside.h */
    enum sort_key lanes; /* of the timeline: a key that is not of code */
    char *search;        /* owned: marks the functions that match it as in "under:"; or NULL */
    /* Owned, or NULL. While `function` is 0, it is the hottest that has this name or else matches
     * it as in "sym:". A view's own query has the outcome in `function`. */
    char *function_name;
    enum annotate_mode annotate_mode;
    string_list source_dirs; /* where to look for source files first */
    bool wants_hot_code;     /* asks the engine for the listings of the hottest functions */

    enum fold_rule fold_rule;
    struct map folds;      /* row id to enum fold_choice */
    uint64_t selected;     /* a row id that FOLD_HOT keeps in sight, or 0 */
    uint64_t zoom;         /* the id of the row that fills the flame graph's width, or 0 */
    uint64_t hot_path;     /* the id of a row from which the largest children are open, or 0 */
    uint32_t page_rows;    /* the height of the screen's list */
    uint32_t page_columns; /* the most that the timeline may have, or 0 */
};

/* Flat comm,dso,symbol over the whole run, with absolute percentages: the default for files. */
void query_init(struct query *query);
void query_deinit(struct query *query);
/* `copy` must not be initialised. */
void query_copy(struct query *copy, const struct query *query);

/* Whether its rows are made of keys alone, and their callers. */
static inline bool query_is_table(const struct query *query)
{
    return query->view == VIEW_TREE || query->view == VIEW_FUNCTIONS;
}

static inline bool query_has_baseline(const struct query *query)
{
    return query->baseline.window.end;
}

static inline enum fold_choice query_fold(const struct query *query, uint64_t row)
{
    const union map_value *choice = map_find(&query->folds, row);
    return choice ? (enum fold_choice)choice->number : FOLD_CHOICE_NONE;
}

/* Whether its view depends on frames' locations, which the engine reads only on demand. */
bool query_needs_lines(const struct query *query);
