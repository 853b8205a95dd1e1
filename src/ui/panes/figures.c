#include "ui/panes/figures.h"

#include "model/beside.h"
#include "model/unit.h"

#include <math.h>

enum row_order figures_order(const struct view *view)
{
    if (view->query.order == ORDER_NAME)
        return ORDER_NAME;
    if (!view->has_totals)
        return ORDER_SELF;
    return view->query.view == VIEW_CALLS ? ORDER_TOTAL : view->query.order;
}

enum style code_style(enum code_kind kind)
{
    static const enum style styles[CODE_KIND_COUNT] = {
        [CODE_UNKNOWN] = STYLE_FAINT,   [CODE_PROGRAM] = STYLE_PROGRAM,
        [CODE_LIBRARY] = STYLE_LIBRARY, [CODE_KERNEL] = STYLE_KERNEL,
        [CODE_JIT] = STYLE_JIT,
    };
    return styles[kind];
}

enum style change_style(struct change change)
{
    return !change.significant ? STYLE_FAINT : change.new > change.old ? STYLE_BAD : STYLE_GOOD;
}

static void draw_percent(struct pen *pen, double percent)
{
    char text[32];
    snprintf(text, sizeof text, percent > 0 && percent < 0.05 ? "<0.1%%" : "%.1f%%", percent);
    pen_right(pen, percent >= 10 ? STYLE_STRONG : percent >= 0.5 ? STYLE_PLAIN : STYLE_FAINT, text);
}

/* What the bar and the CPUs stand for: the figure that the view is about. */
static uint64_t weight_of(struct figure figure)
{
    const struct view *view = figure.view;
    bool is_total =
        view->has_totals && (view->query.view == VIEW_CALLS || view->query.order == ORDER_TOTAL);
    return is_total ? figure.row->total : figure.row->self;
}

void figure_self(struct pen *pen, struct figure figure)
{
    draw_percent(pen, view_percent(figure.view, figure.row->self));
}

void figure_total(struct pen *pen, struct figure figure)
{
    draw_percent(pen, view_percent(figure.view, figure.row->total));
}

void figure_samples(struct pen *pen, struct figure figure)
{
    uint64_t samples = figure.row->samples;
    pen_right(pen, STYLE_PLAIN,
              samples < 10000000 ? number_grouped(samples).text
                                 : number_short((double)samples).text);
}

static void draw_amount(struct pen *pen, const struct view *view, uint64_t period)
{
    if (period)
        pen_right(pen, STYLE_PLAIN, unit_amount(period, view_unit(view)).text);
    else
        pen_right(pen, STYLE_FAINT, "-");
}

void figure_period(struct pen *pen, struct figure figure)
{
    draw_amount(pen, figure.view, weight_of(figure));
}

void figure_cpus(struct pen *pen, struct figure figure)
{
    double cpus = (double)weight_of(figure) * figure.view->cpus_per_period;
    char text[32];
    snprintf(text, sizeof text, "%.*f", cpus < 99.995 ? 2 : 0, cpus);
    pen_right(pen, cpus < 0.005 ? STYLE_FAINT : STYLE_PLAIN, text);
}

static struct change change_of(struct figure figure)
{
    return figure.view->diff->changes.items[figure.index];
}

void figure_bar(struct pen *pen, struct figure figure)
{
    const struct diff *diff = figure.view->diff;
    if (!diff) {
        pen_bar(pen, code_style(figure.row->code),
                view_percent(figure.view, weight_of(figure)) / 100);
        return;
    }
    struct change change = change_of(figure);
    pen_bar(pen, change_style(change),
            fabs((double)change.new - (double)change.old) /
                (double)MAX(MAX(diff->total.old, diff->total.new), 1));
}

void figure_trend(struct pen *pen, struct figure figure)
{
    pen_sparkline(pen, STYLE_TREND, figure.row->trend, TREND_POINTS, 0);
}

void figure_old(struct pen *pen, struct figure figure)
{
    draw_amount(pen, figure.view, change_of(figure).old);
}

void figure_new(struct pen *pen, struct figure figure)
{
    draw_amount(pen, figure.view, change_of(figure).new);
}

/* Noise is marked by more than colour, for terminals that have none. */
void figure_change(struct pen *pen, struct figure figure)
{
    struct change change = change_of(figure);
    pen_right(pen, change_style(change), change_text(change).text);
    pen_right(pen, STYLE_FAINT, change.significant ? "" : "~");
}

void figure_event(struct pen *pen, struct figure figure)
{
    const struct event_column *column = &figure.view->beside->columns[figure.repeat];
    draw_percent(pen, 100 * (double)column->weights[figure.index].period /
                          (double)MAX(column->whole, 1));
}

void figure_ratio(struct pen *pen, struct figure figure)
{
    const struct event_ratio *ratio = &figure.view->beside->ratios[figure.repeat];
    double value = beside_ratio(ratio, figure.index);
    char text[32];
    snprintf(text, sizeof text, ratio->is_percent ? "%.1f%%" : "%.2f", value);
    if (!isnan(value))
        pen_right(pen, STYLE_PLAIN, text);
}
