/* Rows and counters as JSON; doc/formats.md gives the fields. */
#pragma once

#include "model/query.h"

/* Every event, with all levels in full and with totals. */
struct error *json_write(FILE *out, const struct store *store, const struct query *query);
