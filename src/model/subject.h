/* Which function a query is about. The results are keys of functions, or 0 for none. */
#pragma once

#include "model/selection.h"

/* Its `function`, or else the one that `function_name` stands for, or else the hottest. */
uint64_t subject_find(const struct store *store, const struct selection *selection,
                      const struct query *query);

/* The function whose code holds most of the samples of `function`: itself, unless it is inlined. */
uint64_t subject_host(const struct store *store, const struct selection *selection,
                      const struct query *query, uint64_t function);

/* The two together: the function whose listings the query's annotation needs. */
uint64_t subject_to_annotate(const struct store *store, const struct query *query);

/* Whether the function with this key is the frame's own or, with `inlines`, is inlined there. */
bool subject_is_in_frame(const struct store *store, const struct frame *frame, uint64_t function,
                         bool inlines);
