/* Folded stacks: "comm;outermost;...;innermost PERIOD", one stack a line. */
#pragma once

#include "model/query.h"

#define FOLDED_KERNEL_MARK "_[k]"
/* Stands for a semicolon in a name, as clean text writes other bytes that cannot stand. */
#define FOLDED_SEMICOLON "\\x3b"

/* The query's event, window and filters. Lines are distinct and sorted by their frames. With a
 * baseline each has two periods, the old and the new. */
struct error *folded_write(FILE *out, const struct store *store, const struct query *query);

/* Reads a whole file's text. On success the caller owns `*store`. */
struct error *folded_read(const char *text, size_t size, const char *name, struct store **store);
