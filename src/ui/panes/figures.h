/* What each column shows of a row. Every function fills the pen's room. */
#pragma once

#include "model/diff.h"
#include "ui/terminal/canvas.h"

struct figure {
    const struct view *view;
    const struct row *row;
    size_t index;  /* of the row */
    size_t repeat; /* which of the events or ratios that stand side by side */
};

typedef void figure_drawer(struct pen *pen, struct figure figure);
figure_drawer figure_self, figure_total, figure_samples, figure_period, figure_cpus, figure_bar,
    figure_trend;
figure_drawer figure_old, figure_new, figure_change; /* of a view that compares */
figure_drawer figure_event, figure_ratio;            /* of one with events side by side */

/* The order that the view's rows are really in. */
enum row_order figures_order(const struct view *view);
/* The colour of a kind of code. */
enum style code_style(enum code_kind kind);
/* Good for less, bad for more, and faint for noise. */
enum style change_style(struct change change);
