/* Rows under their headings. */
#pragma once

#include "formats/text/style.h"
#include "model/view.h"

/* Several views, of one query under different events, stand side by side in the order of the
 * first, less the rows that are below `percent_limit` in all. Only call graphs and the split by
 * mode need `store`, which may be NULL. */
void text_table_write(FILE *out, const struct store *store, const struct view *const *views,
                      size_t view_count, const struct text_style *style, double percent_limit);
