/* The filter language; doc/filters.md describes it. */
#pragma once

#include "model/query.h"

/* NULL if `term` is valid, else a usage error. */
struct error *filter_check(const char *term);

/* Appends the terms of a typed line. Spaces part terms, except inside a regex,
 * brackets or double quotes, and after an "=", which takes the rest of the line
 * up to the next term that has a prefix or a "!". */
void filter_split(const char *line, string_list *terms);

/* The term that keeps exactly this value, or NULL if its key has no filter. The caller frees it. */
char *filter_term_for(const struct key_value *value);
/* The term that keeps any of these exact names, given as "a,b". The caller frees it. */
NEVER_NULL char *filter_term_for_names(enum sort_key key, const char *names);
/* Whether `term` starts with "!" or a known prefix. */
bool filter_has_prefix(const char *term);
/* The traits of the keys that `term` looks at. */
unsigned filter_traits(const char *term);
bool filter_sees_callers(const char *term);

/* A query's terms, ready to test about so many cells of a store that does not change meanwhile. */
NEVER_NULL struct filter *filter_create(const struct store *store, const struct query *query,
                                        size_t cell_count);
void filter_destroy(struct filter *filter);
DEFINE_SCOPED(filter_destroy, struct filter *)
/* Moves the cells that pass to the front, in their order, and returns their number. */
size_t filter_apply(struct filter *filter, const struct cell **cells, size_t count);
/* Whether it has all its verdicts, so that several threads may apply it at once. */
bool filter_is_settled(const struct filter *filter);
