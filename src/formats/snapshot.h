/* The .ptop file; doc/snapshot-format.md specifies it. */
#pragma once

#include "model/query.h"

/* Whether a file that starts with these bytes claims to be a snapshot. Eight are enough. */
bool snapshot_has_magic(const void *start, size_t size);

/* Writes all the sealed data, whatever the query, and the query itself. */
struct error *snapshot_write(FILE *out, const struct store *store, const struct query *query);

/* Reads a whole file's bytes. `name` is for messages. On success the caller owns
 * `*store`, and `*query`, which must be initialised, is the saved one. */
struct error *snapshot_read(const void *bytes, size_t size, const char *name, struct store **store,
                            struct query *query);
