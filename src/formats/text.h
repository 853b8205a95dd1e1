/* A view as text, laid out as `perf report --stdio` does. */
#pragma once

#include "formats/text/style.h"
#include "model/view.h"

/* The context, then each event's rows. A query from the screen gives only its own event. */
struct error *text_write(FILE *out, const struct store *store, const struct query *query);
struct error *text_write_styled(FILE *out, const struct store *store, const struct query *query,
                                const struct text_style *style);
