/* The breadcrumb: each drill, filter or range of time is a step, and going back undoes the last. */
#pragma once

#include "model/query.h"
#include "ui/terminal/canvas.h"

struct browser;

enum step_kind { STEP_FILTERS, STEP_VISITS, STEP_SETS_RANGE };

struct trail_step {
    char *label;
    enum step_kind kind;
    /* As they were before it: */
    size_t filter_count;
    enum view_kind view;
    uint64_t selected, function;
    struct window window;
};

struct trail {
    VEC(struct trail_step) steps;
    size_t steps_before_draft; /* while a filter is being typed */
};

/* Each of the query's filters becomes a step. */
void trail_init(struct trail *trail, const struct query *query);
void trail_deinit(struct trail *trail);

/* Adds, as one step, those terms that the query lacks. Returns whether there were any. */
bool trail_add_filters(struct browser *browser, const string_list *terms);
/* Goes to a view of the function with this key. */
void trail_visit(struct browser *browser, enum view_kind view, uint64_t function, const char *name);
void trail_add_range(struct browser *browser, struct window window);
/* Forgets the visits or the ranges, when the user has left them by another way. */
void trail_drop(struct trail *trail, enum step_kind kind);
/* Undoes steps until `count` are left. */
void trail_go_back(struct browser *browser, size_t count);
/* Opens the prompt whose text filters as it is typed. */
void trail_prompt_filter(struct browser *browser);

void trail_draw(struct browser *browser, struct pen pen);
