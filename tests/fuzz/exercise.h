/* What users do with a profile once it has loaded. Each input tries a few of the many ways. */
#pragma once

#include "fuzz/fuzz.h"
#include "model/query.h"

/* Makes views, writes formats, and compares the store with itself. Text must come out clean, and
 * what ptop writes it must read. */
void exercise_store(const struct store *store, const struct query *query);
void exercise_counters(const struct counter_log *log);
/* Reads a file as `ptop report` does, and exercises what it holds. */
void exercise_profile(struct cursor bytes);

/* A store that uses every table, and is small enough for a seed. */
NEVER_NULL struct store *small_random_profile(void);

/* Aborts unless each line is clean text. */
void require_clean_lines(const struct buffer *text, const char *what);
