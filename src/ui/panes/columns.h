/* The columns of figures that stand before a row's name. */
#pragma once

#include "model/beside.h"
#include "ui/terminal/canvas.h"

struct browser;

enum column_id {
    COLUMN_OLD,
    COLUMN_NEW,
    COLUMN_CHANGE,
    COLUMN_EVENT,
    COLUMN_RATIO,
    COLUMN_SELF,
    COLUMN_TOTAL,
    COLUMN_SAMPLES,
    COLUMN_PERIOD,
    COLUMN_CPUS,
    COLUMN_BAR,
    COLUMN_TREND,
    COLUMN_COUNT
};

enum column_choice { COLUMN_AS_USUAL, COLUMN_SHOWN, COLUMN_HIDDEN };

/* Side by side, one kind of column comes once for each event. 0 is the width of one left out. */
struct column_layout {
    int widths[COLUMN_COUNT][BESIDE_MOST_EVENTS];
};

/* What the menu calls the column, or NULL if there is no choice about it in this view. */
const char *column_description(const struct view *view, enum column_id id);
bool column_is_wanted(const struct browser *browser, enum column_id id);
void column_toggle(struct browser *browser, size_t id);

struct column_layout columns_lay_out(const struct browser *browser, int width);
/* Both leave the pen after the last column. */
void columns_draw_headings(struct browser *browser, const struct column_layout *layout,
                           struct pen *pen);
void columns_draw_row(const struct view *view, const struct column_layout *layout, size_t row,
                      struct pen *pen);

/* Takes an enum row_order. */
void columns_sort_by(struct browser *browser, size_t order);
void columns_sort_by_next(struct browser *browser);
