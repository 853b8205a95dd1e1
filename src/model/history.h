/* Keeping a store small, and copying it. Every operation here keeps the totals exact. */
#pragma once

#include "model/query.h"

/* A store with the same sealed data and only what that data uses. Ids differ. */
NEVER_NULL struct store *history_copy(const struct store *store);

/* Merges neighbours, the more the older they are, so that the number of slices grows with the
 * logarithm of time. Slices in the query's window, if that has an end, and in its baseline stay as
 * they are. */
void history_age(struct store *store, const struct query *pinning);

/* Doubles `slice_length` and merges to match until there are at most `most` slices. */
void history_limit_slices(struct store *store, size_t most);

/* Replaces a sealed store with one of about `bytes` or less. Old slices merge first; then the
 * oldest lose their callers, and at last their threads and functions. Ids differ. */
NEVER_NULL struct store *history_shrink(struct store *store, size_t bytes,
                                        const struct query *pinning);

/* Replaces a sealed store with one that starts where it ended. */
NEVER_NULL struct store *history_forget(struct store *store);
