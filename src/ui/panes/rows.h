/* Moving, folding and drilling among a view's rows: what every pane made of rows shares.
 * The cursor is on a row's id, so it stays with the row when the order changes. */
#pragma once

#include "ui/panes/pane.h"

/* The row under the cursor, or NULL. */
const struct row *rows_selected(const struct browser *browser);
/* The row's own value for this key, or NULL. `row` may be NULL. */
const struct key_value *row_key(const struct row *row, enum sort_key key);
/* The same, or else that of its nearest ancestor that has one. */
const struct key_value *row_inherited_key(const struct view *view, const struct row *row,
                                          enum sort_key key);

void rows_select(struct browser *browser, size_t index);
/* Selects the row and opens or closes it. */
void rows_toggle(struct browser *browser, size_t index);

/* As in struct pane. */
void rows_arrive(struct browser *browser, const struct view *before);
void rows_act(struct browser *browser, enum action action);
void rows_hint(struct hints *hints);
/* Just the hints for Enter and for the search. */
void rows_hint_drill(struct hints *hints);
