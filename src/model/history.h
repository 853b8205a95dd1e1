/* Keeping a store small, and copying it. Every operation here keeps the totals exact. */
#pragma once

#include "model/query.h"

/* A store with the same sealed data and only what that data uses. Ids differ. */
NEVER_NULL struct store *history_copy(const struct store *store);

/* Doubles `slice_length` and merges to match until there are at most `most` slices. */
void history_limit_slices(struct store *store, size_t most);

struct history_budget {
    size_t limit;       /* bytes for the store, and for its copy while it shrinks; 0 for no limit */
    size_t last_shrunk; /* the size that it had after it last shrank; starts as 0 */
    size_t shrinks;
};

/* Call after each seal of a store that grows for ever. Neighbouring slices merge, the more the
 * older they are. Near the limit it returns a smaller store in place of this one, with other ids,
 * in which the oldest samples have lost their callers, then their functions, and at last their
 * names. Slices in the query's window, if that has an end, and in its baseline stay as they are. */
NEVER_NULL struct store *history_bound(struct store *store, struct history_budget *budget,
                                       const struct query *pinning);

/* Replaces a sealed store with one that starts where it ended. */
NEVER_NULL struct store *history_forget(struct store *store);
