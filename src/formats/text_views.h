/* The views that are no table of keys, as text. */
#pragma once

#include "model/view.h"

/* Writes the view's rows with their headings, or returns false if it is a plain table. */
bool text_views_write(FILE *out, const struct view *view);
/* NULL, or why the view cannot show what its query names. */
struct error *text_views_check(const struct store *store, const struct view *view);
