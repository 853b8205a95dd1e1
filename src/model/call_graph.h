/* The call graphs under the rows of a view, as `perf report -g` prints them. */
#pragma once

#include "model/diff.h"

enum { CALL_GRAPH_MAX_DEPTH = 8192 };

struct call_graph_options {
    bool from_callers;  /* the graphs run towards the callees */
    bool by_line;       /* a step is a source line, not a function */
    uint64_t least;     /* a branch with less period is left out */
    double least_share; /* so is one with less than this part of its parent's */
};

struct call_step {
    struct walk code;
    bool inlined;
    bool is_last;   /* of the siblings that are shown */
    uint32_t depth; /* from 0 */
    struct weight total;
    struct weight own; /* of the chains that end here */
    uint64_t hidden;   /* the period of the children that were left out */
};
typedef VEC(struct call_step) call_step_list;

/* For a view of `store` whose rows are keys. If the view has totals, a row's graph holds every
 * sample that has it on its stack, once. Else it holds the samples that land in it. */
NEVER_NULL struct call_graphs *call_graphs_create(const struct store *store,
                                                  const struct view *view,
                                                  const struct call_graph_options *options);
void call_graphs_destroy(struct call_graphs *graphs);
DEFINE_SCOPED(call_graphs_destroy, struct call_graphs *)

/* Replaces `steps` with a row's graph: depth first, and the largest sibling first. */
void call_graphs_get(struct call_graphs *graphs, const struct row *row, call_step_list *steps);
