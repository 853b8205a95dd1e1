/* A view as a table for spreadsheets, by RFC 4180; doc/formats.md gives the columns. */
#pragma once

#include "model/query.h"

/* Each event's rows. A query from the screen gives only its own event. */
struct error *csv_write(FILE *out, const struct store *store, const struct query *query);
