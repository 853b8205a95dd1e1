/* Opening a profile in any of the formats that hold names rather than raw records. */
#pragma once

#include "model/query.h"

/* Reads a whole file's bytes: a snapshot, pprof or folded stacks, told apart by their content and
 * maybe compressed with gzip. `name` is for messages. On success the caller owns `*store`, and
 * `*query`, which must be initialised, is the one that suits the file. */
struct error *profile_read(const void *bytes, size_t size, const char *name, struct store **store,
                           struct query *query);
