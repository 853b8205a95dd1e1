#include "ui/panes/columns.h"

#include "ui/clocks.h"
#include "ui/panes/figures.h"
#include "ui/settings.h"

/* Figures give way until the names have this much, and more for deep calls or many keys. */
enum { LEAST_NAME_WIDTH = 34, DEEP_NAME_WIDTH = 12, WIDE_SCREEN = 110, MOST_HEADING_WIDTH = 16 };
/* A column that the user asked for outranks the ornaments; a vital one never gives way. */
enum importance { ON_REQUEST, TREND, BAR, EXTRA, REQUESTED, MAIN, VITAL };

static size_t always(const struct view *view)
{
    (void)view;
    return 1;
}

static size_t if_compared(const struct view *view)
{
    return view->diff != NULL;
}

static size_t for_each_event(const struct view *view)
{
    return view->beside ? view->beside->column_count : 0;
}

static size_t for_each_ratio(const struct view *view)
{
    return view->beside ? view->beside->ratio_count : 0;
}

static size_t if_alone(const struct view *view)
{
    return !view->diff && !view->beside;
}

static size_t if_totalled(const struct view *view)
{
    return view->has_totals;
}

static size_t if_cpus_are_known(const struct view *view)
{
    return !view->diff && view->cpus_per_period > 0;
}

static size_t if_timed(const struct view *view)
{
    return time_is_known(view->history_end - view->history_start) && !view->query.baseline.to_rest;
}

static const struct column {
    const char *heading;
    int width;
    enum importance importance;
    figure_drawer *draw;
    size_t (*count)(const struct view *view);
    const char *description; /* NULL when it cannot be chosen */
} columns[COLUMN_COUNT] = {
    [COLUMN_OLD] = {"Old", 8, MAIN, figure_old, if_compared},
    [COLUMN_NEW] = {"New", 8, MAIN, figure_new, if_compared},
    [COLUMN_CHANGE] = {"Change", 8, VITAL, figure_change, if_compared},
    [COLUMN_EVENT] = {NULL, 6, MAIN, figure_event, for_each_event},
    [COLUMN_RATIO] = {NULL, 6, VITAL, figure_ratio, for_each_ratio},
    [COLUMN_SELF] = {"Self", 6, VITAL, figure_self, if_alone},
    [COLUMN_TOTAL] = {"Total", 6, MAIN, figure_total, if_totalled, "Total: with all that it calls"},
    [COLUMN_SAMPLES] = {"Samples", 9, ON_REQUEST, figure_samples, always, "Samples"},
    [COLUMN_PERIOD] = {"Amount", 9, ON_REQUEST, figure_period, always, "Amount: time, or events"},
    [COLUMN_CPUS] = {"CPUs", 5, EXTRA, figure_cpus, if_cpus_are_known, "CPUs kept busy"},
    [COLUMN_BAR] = {"", 8, BAR, figure_bar, always, "Bar"},
    [COLUMN_TREND] = {"Trend", TREND_POINTS, TREND, figure_trend, if_timed,
                      "Trend over the window"},
};

const char *column_description(const struct view *view, enum column_id id)
{
    bool can_add = id == COLUMN_TOTAL && view->query.view == VIEW_TREE && !view->diff;
    return can_add || columns[id].count(view) ? columns[id].description : NULL;
}

bool column_is_wanted(const struct browser *browser, enum column_id id)
{
    enum column_choice choice = browser->columns[id];
    return columns[id].count(browser->view) &&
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

static const char *heading_of(const struct view *view, enum column_id id, size_t repeat)
{
    if (id == COLUMN_EVENT)
        return view->events.items[view->beside->columns[repeat].event].name;
    if (id == COLUMN_CPUS)
        return clocks_busy_unit(view);
    if (id == COLUMN_RATIO)
        return view->beside->ratios[repeat].heading;
    return id == COLUMN_SELF && view->query.view == VIEW_FOCUS ? "Share" : columns[id].heading;
}

static int width_of(const struct view *view, enum column_id id, size_t repeat, int screen_width)
{
    bool is_wide = screen_width >= WIDE_SCREEN;
    if (id == COLUMN_BAR && is_wide)
        return screen_width / 10;
    int heading = columns_of(heading_of(view, id, repeat));
    return MAX(columns[id].width, MIN(heading, is_wide ? MOST_HEADING_WIDTH : screen_width / 6));
}

struct column_layout columns_lay_out(const struct browser *browser, int width)
{
    struct column_layout layout = {0};
    const struct view *view = browser->view;
    bool needs_more =
        view->query.view == VIEW_CALLS || (view->rows.count && view->rows.items[0].key_count > 2);
    int room = width - LEAST_NAME_WIDTH - (needs_more ? DEEP_NAME_WIDTH : 0);
    for (enum importance rank = VITAL; rank > ON_REQUEST; rank--) {
        for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
            enum importance own = columns[id].importance;
            if (browser->columns[id] == COLUMN_SHOWN)
                own = MAX(own, REQUESTED);
            if (own != rank || !column_is_wanted(browser, id))
                continue;
            for (size_t repeat = 0; repeat < columns[id].count(browser->view); repeat++) {
                int wanted = width_of(browser->view, id, repeat, width);
                if (rank == VITAL || wanted < room + (rank == MAIN ? LEAST_NAME_WIDTH / 3 : 0))
                    room -= (layout.widths[id][repeat] = wanted) + 1;
            }
        }
    }
    return layout;
}

static struct pen next_column(struct pen *pen, int width)
{
    pen_split(pen, 1);
    return pen_split(pen, width);
}

static bool gives_the_order(const struct view *view, enum column_id id, size_t repeat)
{
    enum row_order order = figures_order(view);
    if (id == COLUMN_EVENT)
        return order == ORDER_SELF && view->beside->columns[repeat].event == view->query.event;
    return id == COLUMN_TOTAL ? order == ORDER_TOTAL
                              : order == ORDER_SELF && (id == COLUMN_SELF || id == COLUMN_CHANGE);
}

void columns_draw_headings(struct browser *browser, const struct column_layout *layout,
                           struct pen *pen)
{
    const struct view *view = browser->view;
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        for (size_t repeat = 0; repeat < BESIDE_MOST_EVENTS; repeat++) {
            if (!layout->widths[id][repeat])
                continue;
            struct pen cell = next_column(pen, layout->widths[id][repeat]);
            struct zone zone = {pen_trace(pen, cell.x), columns_sort_by,
                                id == COLUMN_TOTAL ? ORDER_TOTAL : ORDER_SELF};
            if (id == COLUMN_EVENT)
                zone = (struct zone){zone.area, settings_choose_event,
                                     view->beside->columns[repeat].event};
            VEC_PUSH(&browser->zones, zone);
            bool orders = gives_the_order(view, id, repeat);
            enum style style = orders ? STYLE_ACCENT : STYLE_HEADING;
            (id == COLUMN_TREND ? pen_text : pen_right)(&cell, style, heading_of(view, id, repeat));
            pen_right(&cell, style, orders && view->has_totals ? "↓" : "");
        }
    }
}

void columns_draw_row(const struct view *view, const struct column_layout *layout, size_t row,
                      struct pen *pen)
{
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        for (size_t repeat = 0; repeat < BESIDE_MOST_EVENTS; repeat++) {
            if (layout->widths[id][repeat]) {
                struct pen cell = next_column(pen, layout->widths[id][repeat]);
                columns[id].draw(&cell, (struct figure){view, &view->rows.items[row], row, repeat});
            }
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
    static const char *const names[ROW_ORDER_COUNT] = {"size", "total", "name"};
    size_t order = (figures_order(browser->view) + 1U) % ROW_ORDER_COUNT;
    if (order == ORDER_TOTAL && !browser->view->has_totals)
        order++;
    columns_sort_by(browser, order);
    browser_say(browser, STYLE_PLAIN, "Sorted by %s.", names[order]);
}
