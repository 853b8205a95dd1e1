/* The columns of figures that stand before a row's name. */
#pragma once

#include "model/view.h"
#include "ui/terminal/canvas.h"

struct browser;

enum column_id {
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

/* The width of each column on this screen; 0 for one that is left out. */
struct column_layout {
    int widths[COLUMN_COUNT];
};

/* What the chooser calls the column, or NULL if this view cannot have it. */
const char *column_description(const struct view *view, enum column_id id);
bool column_is_wanted(const struct browser *browser, enum column_id id);
void column_toggle(struct browser *browser, size_t id);

struct column_layout columns_lay_out(const struct browser *browser, int width);
/* Both leave the pen after the last column. */
void columns_draw_headings(struct browser *browser, const struct column_layout *layout,
                           struct pen *pen);
void columns_draw_row(const struct view *view, const struct column_layout *layout,
                      const struct row *row, struct pen *pen);

/* Takes an enum row_order. */
void columns_sort_by(struct browser *browser, size_t order);
void columns_sort_by_next(struct browser *browser);

/* "61.2%" */
void columns_draw_percent(struct pen *pen, double percent);
enum style code_style(enum code_kind kind);
