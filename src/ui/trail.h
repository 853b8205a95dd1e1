/* The breadcrumb: each drill or filter is a step, and going back undoes the last. */
#pragma once

#include "model/query.h"
#include "ui/terminal/canvas.h"

struct browser;

struct trail_step {
    char *label;
    /* As they were before it: */
    size_t filter_count;
    enum view_kind view;
    uint64_t selected;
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
/* Undoes steps until `count` are left. */
void trail_go_back(struct browser *browser, size_t count);
/* Opens the prompt whose text filters as it is typed. */
void trail_prompt_filter(struct browser *browser);

void trail_draw(struct browser *browser, struct pen pen);
