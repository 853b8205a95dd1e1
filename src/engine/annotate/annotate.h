/* Puts into a store the instructions and source text that a query calls for. */
#pragma once

#include "engine/records/converter.h"
#include "model/query.h"

/* `converter` is NULL for a store that came whole from a file, which gains only source text. */
void annotate_prepare(struct store *store, struct converter *converter, const struct query *query);
