/* A view is a pure function of a store and a query: filter first, then sum.
 * It owns all that it points to and never changes, so any thread may read it. */
#pragma once

#include "model/selection.h"

enum { TREND_POINTS = 8 };
#define ROW_NONE UINT32_MAX

enum row_kind {
    ROW_KEYS,      /* a level of the tree, or a row of a flat list */
    ROW_CALLER,    /* the part of its parent that this function called */
    ROW_NO_CALLER, /* the part of its parent whose stacks start there */
    ROW_CALLEE,    /* the part of its parent that went into this function */
    ROW_OWN_CODE,  /* the part of a function that went into no other */
    ROW_MORE,      /* the sum of its parent's smaller children; opening it lists them instead */
    /* Of an annotation: */
    ROW_SOURCE,
    ROW_INSTRUCTION,
    ROW_HEADING, /* starts a file or a piece of code, or stands for samples that have no place */
};

struct row {
    uint64_t id;     /* the same for this path of keys under any filter, window or store */
    uint32_t parent; /* an index into `rows`, or ROW_NONE */
    uint16_t depth;
    enum row_kind kind;
    bool expandable, open;
    bool inlined;   /* a caller whose callee was inlined into it, or such a callee */
    bool recursive; /* it also stands for its function's calls to itself */
    bool matches;   /* the query's search */
    bool on_hot_path;
    uint64_t function;   /* the key of its function, or 0 */
    enum code_kind code; /* CODE_UNKNOWN unless it has a key of code */

    /* One for a level or a caller, all for a flat row, none for the other kinds. */
    const struct key_value *keys;
    size_t key_count;
    const char *label;           /* its last key's text, or what stands in for one */
    const char *origin, *advice; /* of its object, or ""; see struct code_object */

    uint64_t samples, self;
    uint64_t total;            /* with `has_totals`; for a caller row the same as `self` */
    float trend[TREND_POINTS]; /* period a second, oldest first */
};

/* Its size: the total where there is one. */
static inline uint64_t row_weight(const struct row *row)
{
    return MAX(row->self, row->total);
}

/* The id of the ROW_MORE among a row's children; the top level's parent is 0. */
static inline uint64_t row_id_of_more(uint64_t parent)
{
    return hash_pair(~parent, ROW_MORE);
}

struct view_event {
    const char *name, *unit;
    uint64_t frequency, period;
    bool has_stacks;
};

struct view_fact {
    const char *name, *value;
};

struct view {
    struct query query;
    struct selection_sums sums;
    uint64_t history_start, history_end; /* all the time that the store covers for the event */
    uint32_t cpu_count;

    /* In display order: an open row's children follow it. Without a percent
     * limit their `self` adds up to its own, and the top level to `shown_period`. */
    VEC(struct row) rows;
    struct key_list keys;        /* that the rows are made of */
    struct key_list absent_keys; /* that the samples have no values for */
    bool has_totals;
    /* CPUs kept busy by a period of 1 over the window, or 0 when that is unknown. */
    double cpus_per_period;

    VEC(struct view_event) events; /* `query.event` is among them unless there are none */
    VEC(struct view_fact) facts;
    VEC(const char *) notices;
    VEC(const char *) advice;         /* for objects that hold much unnamed code, the worst first */
    struct counter_summary *counters; /* over the window; NULL when nothing was counted */

    uint64_t matched_period;   /* of the shown samples that have a match of the search anywhere */
    struct timeline *timeline; /* NULL unless it is one */
    struct annotation *annotation; /* NULL unless it is one */
    struct beside *beside;         /* NULL unless events stand side by side */
    struct diff *diff;             /* NULL unless it compares with a baseline; see diff.h */

    struct arena arena;
    struct shared_text *text;
};

NEVER_NULL struct view *view_create(const struct store *store, const struct query *query);
void view_destroy(struct view *view);
DEFINE_SCOPED(view_destroy, struct view *)

/* `period` as a percentage of the query's denominator. */
double view_percent(const struct view *view, uint64_t period);
/* Of its event's periods; "" when there is no event. */
const char *view_unit(const struct view *view);
/* "" when there is none. */
const char *view_fact(const struct view *view, const char *name);
/* The index of the row with this id, or ROW_NONE. */
uint32_t view_find_row(const struct view *view, uint64_t id);

/* Appends the filter terms that keep only this row's samples: its keys and its
 * ancestors'. Callers become "under:" terms. */
void view_drill_terms(const struct view *view, uint32_t row, string_list *terms);
/* The term that drops this row's most specific key, or NULL. The caller frees it. */
char *view_exclude_term(const struct view *view, uint32_t row);
