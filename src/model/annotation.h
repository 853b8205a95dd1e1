/* One function's source lines and instructions, with the share of each.
 *
 * They are the view's rows, with the text as their label. A row's `self` is the period that lands
 * on it, and its `total` adds the calls made from it. */
#pragma once

#include "model/listing.h"
#include "model/view.h"

/* What there is to say about the row of the same index. Strings are never NULL. */
struct annotated_line {
    const char *file;    /* the path of its source, or "" */
    uint32_t line;       /* 0 when unknown */
    const char *inlined; /* the function that was inlined here, or "" */
    bool has_text;       /* else the label of a line of source is just "file:line" */

    /* Of an instruction: */
    uint64_t address;
    enum code_flow flow;
    const char *target_name; /* the other function that it leads to, or "" */
    uint32_t target_row;     /* where in this function it jumps to, or ROW_NONE */
    bool is_target;          /* of a jump */

    /* The function that most of the row's calls went to, also through a pointer; or 0 and "". */
    uint64_t callee;
    const char *callee_name;
};

struct annotation {
    const char *name, *object; /* of the function; "" if there is none */
    /* The query's mode, unless what that needs is missing. */
    enum annotate_mode mode;
    uint64_t samples, self, total; /* of the whole function */
    VEC(struct annotated_line) lines;
    /* The rows that matter, the hottest first: instructions, or in ANNOTATE_SOURCE lines. */
    VEC(uint32_t) hot_spots;
    /* What is missing or doubtful and how to mend it, a sentence each. */
    VEC(const char *) remarks;
};

/* A row's shares of the function's own period, and of its total. */
double annotation_self_percent(const struct annotation *annotation, const struct row *row);
double annotation_total_percent(const struct annotation *annotation, const struct row *row);

/* For view_create and view_destroy. */
void annotation_build(struct view *view, const struct store *store,
                      const struct selection *selection);
void annotation_destroy(struct annotation *annotation);
