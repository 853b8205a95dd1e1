/* Every counter with its rate, metric and history, whole or split by CPU, core, socket or thread.
 */
#include "ui/frame/panels.h"
#include "ui/panes/pane.h"

#include <math.h>

enum field { EVENT, COUNT, RATE, METRIC, COUNTED, FIELD_COUNT };
enum { GAP = 2, LEAST_HISTORY_WIDTH = 8, MOST_FIELD_WIDTH = 36 };

static const char *const headings[FIELD_COUNT] = {"Event", "Count", "Rate", "Metric", "Counted"};

static bool has_counters(const struct view *view)
{
    return view->counters && view->counters->rows.count;
}

static const char *field_text(const struct counter_row *row, enum field field, struct arena *arena)
{
    switch (field) {
    case EVENT:
        return *row->part ? arena_printf(arena, "  %s", row->part) : row->event;
    case COUNT:
        return *row->unit && !isnan(row->value)
                   ? arena_printf(arena, "%s %s", row->value_text, row->unit)
                   : row->value_text;
    case RATE:
        return row->rate_text;
    case METRIC:
        return row->metric_text;
    default:
        return isnan(row->counted) ? "" : arena_printf(arena, "%.0f%%", 100 * row->counted);
    }
}

static enum style field_style(const struct counter_row *row, enum field field)
{
    if (isnan(row->value))
        return STYLE_FAINT;
    if (field == COUNTED)
        return row->counted < 0.995 ? STYLE_WARNING : STYLE_FAINT;
    if (field == METRIC && row->grade >= GRADE_POOR)
        return panels_grade_style(row->grade);
    return field == EVENT && !*row->part ? STYLE_STRONG : STYLE_PLAIN;
}

/* When room is short the count gives way: the rate says as much. */
static void lay_out(const struct counter_summary *summary, int width, int widths[FIELD_COUNT])
{
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        widths[field] = columns_of(headings[field]);
        VEC_FOR_EACH (row, &summary->rows)
            widths[field] = MAX(widths[field], columns_of(field_text(row, field, &arena)));
        widths[field] = MIN(widths[field], MOST_FIELD_WIDTH);
        width -= widths[field] + GAP;
    }
    if (width < LEAST_HISTORY_WIDTH)
        widths[COUNT] = 0;
}

static void draw_field(struct pen *pen, enum field field, int width, enum style style,
                       const char *text)
{
    struct pen cell = pen_split(pen, width);
    (field == EVENT || field == METRIC ? pen_text : pen_right)(&cell, style, text);
    pen_split(pen, width ? GAP : 0);
}

static void draw_row(struct pen pen, const struct counter_row *row, const int widths[FIELD_COUNT])
{
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    pen_split(&pen, 1);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (field == COUNT && isnan(row->value)) {
            pen_text(&pen, STYLE_FAINT, row->value_text);
            return;
        }
        draw_field(&pen, field, widths[field], field_style(row, field),
                   field_text(row, field, &arena));
    }
    pen.end = MIN(pen.end, pen.x + 2 * COUNTER_HISTORY_POINTS);
    pen_sparkline(&pen, STYLE_BAR, row->history.points, row->history.count, row->history.top);
}

static void select_counter(struct browser *browser, size_t index)
{
    scroller_select(&browser->counter_list, index);
}

static void draw(struct browser *browser, struct area area)
{
    const struct counter_summary *summary = browser->view->counters;
    struct scroller *list = &browser->counter_list;
    struct canvas *canvas = &browser->canvas;
    int widths[FIELD_COUNT];
    lay_out(summary, area.width - 2, widths);
    struct pen pen = pen_at(canvas, area_take_top(&area, 1), 0);
    pen_split(&pen, 1);
    for (enum field field = 0; field < FIELD_COUNT; field++)
        draw_field(&pen, field, widths[field], STYLE_HEADING, headings[field]);
    pen_text(&pen, STYLE_HEADING, "History");

    scroller_fit(list, summary->rows.count, area.height);
    scroller_draw(list, canvas, area);
    area.width--;
    for (size_t i = list->top; i < scroller_end(list); i++) {
        struct area line = area_take_top(&area, 1);
        draw_row(pen_at(canvas, line, 0), &summary->rows.items[i], widths);
        VEC_PUSH(&browser->zones, (struct zone){line, select_counter, i});
        if (i == list->selected)
            canvas_restyle(canvas, line, STYLE_SELECTED);
    }
}

static void arrive(struct browser *browser, const struct view *before)
{
    const struct counter_summary *summary = browser->view->counters;
    struct scroller *list = &browser->counter_list;
    if (!before || !before->counters || list->selected >= before->counters->rows.count)
        return;
    /* A part that is gone hands the cursor to the row before it. */
    for (size_t old = list->selected + 1; old--;) {
        VEC_FOR_EACH (row, &summary->rows) {
            if (row->id == before->counters->rows.items[old].id) {
                scroller_follow(list, summary->rows.count, (size_t)(row - summary->rows.items));
                return;
            }
        }
    }
}

static enum counter_split next_split(const struct counter_summary *summary)
{
    for (enum counter_split split = summary->split + 1; split < COUNTER_SPLIT_COUNT; split++)
        if (summary->can_split[split])
            return split;
    return SPLIT_NONE;
}

static void act(struct browser *browser, enum action action)
{
    scroller_move(&browser->counter_list, action);
    if (action == ACTION_VARY || action == ACTION_DRILL) {
        browser->query.counter_split = next_split(browser->view->counters);
        browser_ask(browser);
    }
}

static void hint(struct hints *hints)
{
    const struct counter_summary *summary = hints->browser->view->counters;
    enum counter_split split = next_split(summary);
    SCOPED(free) char *label = xasprintf(split ? "by %s" : "%ss only", counter_split_name(split));
    if (split != summary->split)
        hints_add(hints, HINT_MAIN, ACTION_VARY, label);
}

const struct pane counters_pane = {
    PANE_OF_ANY_VIEW, "Counters", ACTION_VIEW_COUNTERS, has_counters, arrive, draw, act, hint};
