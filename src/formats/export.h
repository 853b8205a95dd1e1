/* What the writers share: the views that files hold, their context, and quick number printing. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "model/diff.h"

/* The rows that the screen shows under `query`, with none left summed up as "more". */
NEVER_NULL struct view *export_view_as_shown(const struct store *store, const struct query *query,
                                             uint16_t event);
/* Every level in full and no callers, whatever is open on the screen. */
NEVER_NULL struct view *export_view_in_full(const struct store *store, const struct query *query,
                                            uint16_t event, bool totals);

/* The events from `*first` up to `*end` that a table of rows covers: all of them, or for a query
 * from the screen the one that it shows. There is always one, even in a store that has none. */
void export_events(const struct store *store, const struct query *query, uint16_t *first,
                   uint16_t *end);

/* What was profiled, for a heading. */
const char *export_title(const struct view *view);

/* Lines such as ("host", "db7") and ("filters", "comm:nginx") that say what a view is of. */
struct context {
    VEC(struct view_fact) lines; /* clean text */
    struct arena arena;
};
void context_init(struct context *context, const struct view *view);
void context_deinit(struct context *context);

/* The rest are several times quicker than printf, which tells over 100,000 rows. */

/* `before`, then a period in its file's own terms: 1500 with 3 decimals is 1.5. */
void put_period(FILE *out, const char *before, uint64_t period, unsigned decimals);
/* The same for new minus old. */
void put_delta(FILE *out, const char *before, struct change change, unsigned decimals);
/* `value`, which is not negative, with exactly `decimals` (at most 6) after the point. */
struct number_text fixed_text(double value, unsigned decimals);
