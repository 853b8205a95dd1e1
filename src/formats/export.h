/* The views that files hold. */
#pragma once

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
