/* For the tests of file formats: seeded profiles with awkward names, and formats as strings. */
#pragma once

#include "base/buffer.h"
#include "model/query.h"

/* Names that mean something to HTML, JSON, CSV, folded stacks or a terminal. Ends with NULL. */
extern const char *const hostile_names[];

/* A sealed store that uses every table, with two events and counters. */
NEVER_NULL struct store *random_profile(uint64_t seed);

/* What the format called `name` writes. */
struct buffer export_bytes(const char *name, const struct store *store, const struct query *query);
/* The same for text, which the caller frees. A NULL query is the default one. */
NEVER_NULL char *export_text(const char *name, const struct store *store,
                             const struct query *query);

/* A sorted line for each distinct stack of an event, with its thread, CPU, lines and weights, in
 * which no id appears. With `times`, the slices are told apart too. The caller frees it. */
NEVER_NULL char *profile_listing(const struct store *store, uint16_t event, bool times);

/* Reads bytes as `ptop report` would a file called "it". The caller owns the store. */
NEVER_NULL struct store *import_bytes(const void *bytes, size_t size, struct query *query);
/* Why they cannot be read, or NULL. */
struct error *import_error(const void *bytes, size_t size);

#define BYTES SCOPED_VALUE(buffer_deinit) struct buffer
#define QUERY(name)                                                                                \
    SCOPED_VALUE(query_deinit) struct query name;                                                  \
    query_init(&(name))

#define assert_export(format, store, query, expected)                                              \
    ({                                                                                             \
        SCOPED(free) char *text_ = export_text(format, store, query);                              \
        assert_string_equal(text_, expected);                                                      \
    })
