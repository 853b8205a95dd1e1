/* The profile.proto format of pprof, Pyroscope and Parca. */
#pragma once

#include "model/query.h"

/* Every event, under the query's window and filters, compressed with gzip. */
struct error *pprof_write(FILE *out, const struct store *store, const struct query *query);

/* Whether these unpacked bytes start as a profile does. The format has no magic. */
bool pprof_may_be(const void *bytes, size_t size);
/* Reads a whole file's unpacked bytes. On success the caller owns `*store`, and `*query` shows
 * the file's default event, with inlined functions as pprof does. */
struct error *pprof_read(const void *bytes, size_t size, const char *name, struct store **store,
                         struct query *query);
