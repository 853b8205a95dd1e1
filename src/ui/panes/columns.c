#include "ui/panes/columns.h"

#include "base/number.h"
#include "ui/browser.h"

#include <string.h>

/* Figures give way until the names have this much. */
enum { LEAST_NAME_WIDTH = 34, WIDE_SCREEN = 110 };

enum style code_style(enum code_kind kind)
{
    static const enum style styles[CODE_KIND_COUNT] = {
        [CODE_UNKNOWN] = STYLE_FAINT,   [CODE_PROGRAM] = STYLE_PROGRAM,
        [CODE_LIBRARY] = STYLE_LIBRARY, [CODE_KERNEL] = STYLE_KERNEL,
        [CODE_JIT] = STYLE_JIT,
    };
    return styles[kind];
}

void columns_draw_percent(struct pen *pen, double percent)
{
    char text[32];
    snprintf(text, sizeof text, percent > 0 && percent < 0.05 ? "<0.1%%" : "%.1f%%", percent);
    pen_right(pen, percent >= 10 ? STYLE_STRONG : percent >= 0.5 ? STYLE_PLAIN : STYLE_FAINT, text);
}

/* The figure that the bar and the CPUs stand for: the one that the rows are sorted by. */
static uint64_t weight_of(const struct view *view, const struct row *row)
{
    return view->has_totals && view->query.order == ORDER_TOTAL ? row->total : row->self;
}

static void draw_self(struct pen *pen, const struct view *view, const struct row *row)
{
    columns_draw_percent(pen, view_percent(view, row->self));
}

static void draw_total(struct pen *pen, const struct view *view, const struct row *row)
{
    columns_draw_percent(pen, view_percent(view, row->total));
}

static void draw_samples(struct pen *pen, const struct view *view, const struct row *row)
{
    (void)view;
    pen_right(pen, STYLE_PLAIN,
              row->samples < 10000000 ? number_grouped(row->samples).text
                                      : number_short((double)row->samples).text);
}

static void draw_period(struct pen *pen, const struct view *view, const struct row *row)
{
    bool is_time = strcmp(view->events.items[view->query.event].unit, "ns") == 0;
    pen_right(pen, STYLE_PLAIN,
              is_time ? number_duration(row->self).text : number_short((double)row->self).text);
}

static void draw_cpus(struct pen *pen, const struct view *view, const struct row *row)
{
    double cpus = (double)weight_of(view, row) * view->cpus_per_period;
    char text[32];
    snprintf(text, sizeof text, "%.*f", cpus < 99.995 ? 2 : 0, cpus);
    pen_right(pen, cpus < 0.005 ? STYLE_FAINT : STYLE_PLAIN, text);
}

static void draw_bar(struct pen *pen, const struct view *view, const struct row *row)
{
    pen_bar(pen, code_style(row->code), view_percent(view, weight_of(view, row)) / 100);
}

static void draw_trend(struct pen *pen, const struct view *view, const struct row *row)
{
    (void)view;
    pen_sparkline(pen, STYLE_TREND, row->trend, TREND_POINTS, 0);
}

static bool has_totals(const struct view *view)
{
    return view->has_totals;
}

static bool knows_cpus(const struct view *view)
{
    return view->cpus_per_period > 0;
}

static bool has_time(const struct view *view)
{
    return view->sums.end > view->sums.start;
}

static const struct column {
    const char *heading, *description;
    int width;
    unsigned importance; /* 0 for one that shows only on request */
    enum row_order order;
    void (*draw)(struct pen *pen, const struct view *view, const struct row *row);
    bool (*exists)(const struct view *view); /* NULL for always */
} columns[COLUMN_COUNT] = {
    [COLUMN_SELF] = {"Self", "Self: the share spent in the row itself", 6, 9, ORDER_SELF,
                     draw_self},
    [COLUMN_TOTAL] = {"Total", "Total: with all that it calls", 6, 8, ORDER_TOTAL, draw_total,
                      has_totals},
    [COLUMN_SAMPLES] = {"Samples", "Samples", 9, 0, ROW_ORDER_COUNT, draw_samples},
    [COLUMN_PERIOD] = {"Amount", "Amount: time, or events", 9, 0, ROW_ORDER_COUNT, draw_period},
    [COLUMN_CPUS] = {"CPUs", "CPUs kept busy", 5, 3, ROW_ORDER_COUNT, draw_cpus, knows_cpus},
    [COLUMN_BAR] = {"", "Bar", 8, 2, ROW_ORDER_COUNT, draw_bar},
    [COLUMN_TREND] = {"Trend", "Trend over the window", TREND_POINTS, 1, ROW_ORDER_COUNT,
                      draw_trend, has_time},
};

static bool column_exists(const struct view *view, enum column_id id)
{
    return !columns[id].exists || columns[id].exists(view);
}

const char *column_description(const struct view *view, enum column_id id)
{
    return id == COLUMN_TOTAL || column_exists(view, id) ? columns[id].description : NULL;
}

bool column_is_wanted(const struct browser *browser, enum column_id id)
{
    enum column_choice choice = browser->columns[id];
    return column_exists(browser->view, id) &&
           (choice == COLUMN_AS_USUAL ? columns[id].importance : choice == COLUMN_SHOWN);
}

void column_toggle(struct browser *browser, size_t id)
{
    bool shows = !column_is_wanted(browser, (enum column_id)id);
    browser->columns[id] = shows ? COLUMN_SHOWN : COLUMN_HIDDEN;
    if (id == COLUMN_TOTAL) {
        browser->query.totals = shows;
        if (!shows && browser->query.order == ORDER_TOTAL)
            browser->query.order = ORDER_SELF;
        browser_ask(browser);
    }
}

struct column_layout columns_lay_out(const struct browser *browser, int width)
{
    struct column_layout layout = {0};
    int room = width - LEAST_NAME_WIDTH;
    for (unsigned importance = 10; importance; importance--) {
        for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
            const struct column *column = &columns[id];
            unsigned own = browser->columns[id] == COLUMN_SHOWN ? MAX(column->importance, 7)
                                                                : column->importance;
            int wanted = id == COLUMN_BAR && width >= WIDE_SCREEN ? width / 10 : column->width;
            if (own == importance && column_is_wanted(browser, id) &&
                (wanted < room || id == COLUMN_SELF))
                room -= (layout.widths[id] = wanted) + 1;
        }
    }
    return layout;
}

static struct pen next_column(struct pen *pen, int width)
{
    pen_split(pen, 1);
    return pen_split(pen, width);
}

void columns_draw_headings(struct browser *browser, const struct column_layout *layout,
                           struct pen *pen)
{
    const struct view *view = browser->view;
    enum row_order order = view->query.order;
    if (order == ORDER_TOTAL && !view->has_totals)
        order = ORDER_SELF;
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        const struct column *column = &columns[id];
        if (!layout->widths[id])
            continue;
        int start = pen->x;
        struct pen cell = next_column(pen, layout->widths[id]);
        enum style style = column->order == order ? STYLE_ACCENT : STYLE_HEADING;
        (id == COLUMN_TREND ? pen_text : pen_right)(&cell, style, column->heading);
        if (column->order == order && view->has_totals)
            pen_right(&cell, style, "↓");
        VEC_PUSH(&browser->zones,
                 (struct zone){pen_trace(pen, start), columns_sort_by,
                               column->order == ROW_ORDER_COUNT ? ORDER_SELF : column->order});
    }
}

void columns_draw_row(const struct view *view, const struct column_layout *layout,
                      const struct row *row, struct pen *pen)
{
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        if (layout->widths[id]) {
            struct pen cell = next_column(pen, layout->widths[id]);
            columns[id].draw(&cell, view, row);
        }
    }
}

void columns_sort_by(struct browser *browser, size_t order)
{
    browser->query.order = (enum row_order)order;
    browser_ask(browser);
}

void columns_sort_by_next(struct browser *browser)
{
    static const char *const names[ROW_ORDER_COUNT] = {"self", "total", "name"};
    size_t order = (browser->query.order + 1U) % ROW_ORDER_COUNT;
    if (order == ORDER_TOTAL && !browser->view->has_totals)
        order++;
    columns_sort_by(browser, order);
    browser_say(browser, STYLE_PLAIN, "Sorted by %s.", names[order]);
}
