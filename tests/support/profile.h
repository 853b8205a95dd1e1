/* Small stores written out by hand, and views as text. */
#pragma once

#include "model/view.h"

/* A store with the one event "cpu-clock". */
NEVER_NULL struct store *profile_create(void);

/* Adds a sample given as "comm;outermost;...;innermost". A function may be "dso`name", and is
 * in "app" otherwise. Its short name ends before its first "(". */
void profile_add(struct store *store, uint64_t time, const char *sample, uint64_t period);

/* A line for each row: two spaces a level, the label, self and, if there are totals, "/" and
 * the total. The caller frees it. */
NEVER_NULL char *profile_rows(const struct store *store, const struct query *query);

/* Opens the first row in sight that has this label. */
void profile_open(const struct store *store, struct query *query, const char *label);

#define assert_rows(store, query, expected)                                                        \
    ({                                                                                             \
        SCOPED(free) char *rows_ = profile_rows(store, query);                                     \
        assert_string_equal(rows_, expected);                                                      \
    })
