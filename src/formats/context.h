/* What a file says of the run and the query that its rows come from. */
#pragma once

#include "model/view.h"

/* What was profiled, for a heading. */
const char *context_title(const struct view *view);

/* Lines such as ("host", "db7") and ("filters", "comm:nginx") that say what a view is of. */
struct context {
    VEC(struct view_fact) lines; /* clean text */
    struct arena arena;
};
void context_init(struct context *context, const struct view *view);
void context_deinit(struct context *context);
