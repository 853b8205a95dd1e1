/* A flame graph as an <svg> element, which serves both as a file and inside a page. */
#pragma once

#include "model/view.h"

/* Of the samples behind `view`. `heading` and `subheading` are clean text, or NULL inside a page
 * that has its own. */
void flame_write(FILE *out, const struct store *store, const struct view *view, const char *heading,
                 const char *subheading);
