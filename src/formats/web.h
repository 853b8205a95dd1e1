/* Formats for a browser. Each is one file that loads nothing else. */
#pragma once

#include "model/query.h"

/* A flame graph of the query's event, which zooms and searches. */
struct error *svg_write(FILE *out, const struct store *store, const struct query *query);
/* The context, the counters, and each event's flame graph and tree. */
struct error *html_write(FILE *out, const struct store *store, const struct query *query);
