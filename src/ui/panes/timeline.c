/* A strip of heat over the whole history for each program, process, thread or CPU. A range chosen
 * here becomes the window of every view. */
#include "model/timeline.h"
#include "base/clock.h"
#include "model/unit.h"
#include "ui/clocks.h"
#include "ui/panes/figures.h"
#include "ui/panes/rows.h"

#include <math.h>
#include <string.h>

enum { PERCENT_WIDTH = 7, COLUMNS_PER_LABEL = 10, HEIGHTS = 7, HEATS = 5 };

static const enum sort_key lane_keys[] = {SORT_COMM, SORT_PID, SORT_TID, SORT_CPU};

static int name_width(int screen_width)
{
    return MIN(MAX(screen_width / 5, 8), 28);
}

uint32_t timeline_pane_columns(int screen_width)
{
    return (uint32_t)MAX(screen_width - PERCENT_WIDTH - name_width(screen_width) - 3, 2);
}

static uint32_t column_at(const struct timeline *timeline, uint64_t time)
{
    uint64_t column = (MAX(time, timeline->start) - timeline->start) / timeline->step;
    return (uint32_t)MIN(column, timeline->column_count - 1);
}

/* The cursor starts at the newest column, and stays there until it is moved. */
static uint32_t cursor_column(const struct browser *browser)
{
    return column_at(browser->view->timeline, browser->moment ? browser->moment : UINT64_MAX);
}

static void move_cursor(struct browser *browser, long column)
{
    const struct timeline *timeline = browser->view->timeline;
    column = MIN(MAX(column, 0), (long)timeline->column_count - 1);
    browser->moment = timeline->start + (uint64_t)column * timeline->step + timeline->step / 2;
    browser_hold(browser);
}

struct columns {
    uint32_t first, last;
};

static struct columns marked_columns(const struct browser *browser)
{
    uint32_t cursor = cursor_column(browser);
    uint32_t anchor =
        browser->anchor ? column_at(browser->view->timeline, browser->anchor) : cursor;
    return (struct columns){MIN(cursor, anchor), MAX(cursor, anchor)};
}

static struct time_range marked_time(const struct browser *browser)
{
    const struct timeline *timeline = browser->view->timeline;
    struct columns marked = marked_columns(browser);
    return (struct time_range){timeline_column_start(timeline, marked.first),
                               timeline_column_start(timeline, marked.last + 1)};
}

static struct number_text time_text(uint64_t time)
{
    struct number_text text;
    if (time < 100 * NS_PER_SECOND)
        snprintf(text.text, sizeof text.text, "%.6g s", (double)time / 1e9);
    else
        text = number_duration(time);
    return text;
}

static void mark(struct browser *browser)
{
    if (!browser->anchor) {
        move_cursor(browser, cursor_column(browser));
        browser->anchor = browser->moment;
        return;
    }
    struct time_range range = marked_time(browser);
    browser->anchor = 0;
    trail_add_range(browser, (struct window){range.end, MAX(range.end - range.start, 1)});
    browser_say(
        browser, STYLE_PLAIN, "Every view now shows this range; %s is the tree, %s undoes it.",
        browser_key(browser, ACTION_VIEW_TREE).text, browser_key(browser, ACTION_BACK).text);
}

static void click_strip(struct browser *browser, size_t left_edge)
{
    move_cursor(browser, browser->click_x - (long)left_edge);
    mark(browser);
}

static void draw_strip(struct browser *browser, struct pen pen, size_t row, float highest)
{
    const struct timeline *timeline = browser->view->timeline;
    const float *heat = timeline_lane(timeline, row);
    struct columns marked = marked_columns(browser);
    int start = pen.x;
    for (uint32_t column = 0; column < timeline->column_count; column++) {
        /* The root keeps a small lane's changes visible beside a large one. */
        double share = highest > 0 ? sqrt((double)heat[column] / highest) : 0;
        share = fmin(share, 0.999);
        bool is_marked =
            row == browser->list.selected && column >= marked.first && column <= marked.last;
        pen_repeat(&pen, is_marked ? STYLE_SELECTED : STYLE_HEAT_1 + (unsigned)(share * HEATS),
                   share > 0 ? U'▁' + (uint32_t)(share * HEIGHTS) : ' ', 1);
    }
    VEC_PUSH(&browser->zones, (struct zone){pen_trace(&pen, start), click_strip, (size_t)start});
}

static void draw_labels(const struct timeline *timeline, struct pen pen)
{
    for (uint64_t column = 0; column < timeline->column_count;) {
        uint64_t time = timeline->start + column * timeline->step;
        struct number_text label = time_text(time);
        int columns = columns_of(label.text);
        int width = columns + 1 < COLUMNS_PER_LABEL ? COLUMNS_PER_LABEL : 2 * COLUMNS_PER_LABEL;
        struct pen cell = pen_split(&pen, width);
        if (columns < pen_room(&cell))
            pen_printf(&cell, STYLE_FAINT, "▏%s", label.text);
        column += (uint64_t)width;
    }
}

/* The window is a thick line, and the marked columns stand out of it. */
static void draw_ruler(struct browser *browser, struct pen pen)
{
    const struct view *view = browser->view;
    const struct timeline *timeline = view->timeline;
    struct columns marked = marked_columns(browser);
    uint32_t first = column_at(timeline, view->sums.start);
    uint32_t last = column_at(timeline, MAX(view->sums.end, 1) - 1);
    for (uint32_t column = 0; column < timeline->column_count; column++) {
        if (column >= marked.first && column <= marked.last)
            pen_repeat(&pen, STYLE_STRONG, U'▼', 1);
        else if (column >= first && column <= last)
            pen_repeat(&pen, STYLE_ACCENT, U'━', 1);
        else
            pen_repeat(&pen, STYLE_FAINT, U'─', 1);
    }
}

static void describe_marked(struct browser *browser, struct pen pen)
{
    const struct view *view = browser->view;
    const struct timeline *timeline = view->timeline;
    struct columns marked = marked_columns(browser);
    double sum = 0;
    for (uint32_t column = marked.first; column <= marked.last; column++)
        sum += timeline_lane(timeline, browser->list.selected)[column] *
               (double)(timeline_column_start(timeline, column + 1) -
                        timeline_column_start(timeline, column));
    struct time_range range = marked_time(browser);
    double rate = sum / (double)MAX(range.end - range.start, 1);
    /* The history ends at an odd time, which is shown no finer than the columns are. */
    uint64_t grain = 1;
    while (timeline->step / grain % 10 == 0)
        grain *= 10;
    pen_printf(&pen, STYLE_STRONG, " %s to %s", time_text(range.start).text,
               time_text((range.end + grain / 2) / grain * grain).text);
    if (strcmp(view_unit(view), "ns") == 0)
        pen_printf(&pen, STYLE_PLAIN, "  %.2f %s", rate / 1e9, clocks_busy_unit(view));
    else
        pen_printf(&pen, STYLE_PLAIN, "  %s/s",
                   unit_amount((uint64_t)fmin(rate, 1e19), view_unit(view)).text);
    const struct row *row = rows_selected(browser);
    pen_text(&pen, STYLE_FAINT, " in ");
    if (row->key_count && sort_keys[row->keys[0].key].traits & KEY_IS_NUMBER)
        pen_printf(&pen, STYLE_FAINT, "%s ", sort_keys[row->keys[0].key].name);
    pen_text(&pen, STYLE_FAINT, row->label);
}

static void draw_lane(struct browser *browser, struct area line, size_t index)
{
    const struct view *view = browser->view;
    const struct row *row = &view->rows.items[index];
    struct pen pen = pen_at(&browser->canvas, line, 0);
    struct pen percent = pen_split(&pen, PERCENT_WIDTH);
    figure_self(&percent, (struct figure){view, row, index});
    struct pen name = pen_split(&pen, name_width(browser->canvas.width) + 1);
    pen_printf(&name, STYLE_PLAIN, " %s", row->label);
    if (row->key_count)
        pen_printf(&name, STYLE_FAINT, " %s", row->keys[0].detail);
    VEC_PUSH(&browser->zones, (struct zone){line, rows_select, index});
    if (index == browser->list.selected)
        canvas_restyle(&browser->canvas, pen_trace(&pen, line.x), STYLE_SELECTED);
    pen_split(&pen, 1);
    draw_strip(browser, pen, index, view->timeline->highest);
}

/* Writes the words before the strips, and returns a pen for the strip's place. */
static struct pen begin_line(struct browser *browser, struct area *area, const char *figure,
                             const char *name)
{
    struct pen pen = pen_at(&browser->canvas, area_take_top(area, 1), 0);
    struct pen percent = pen_split(&pen, PERCENT_WIDTH);
    pen_right(&percent, STYLE_HEADING, figure);
    struct pen label = pen_split(&pen, name_width(browser->canvas.width) + 2);
    pen_printf(&label, STYLE_HEADING, " %s", name);
    return pen;
}

static void draw(struct browser *browser, struct area area)
{
    const struct view *view = browser->view;
    const struct timeline *timeline = view->timeline;
    if (!view->rows.count) {
        pane_draw_empty(browser, area);
        return;
    }
    struct area foot = area_take_bottom(&area, 1);
    struct pen all = begin_line(browser, &area, "", "All");
    all.end = MIN(all.end, all.x + (int)timeline->column_count);
    pen_sparkline(&all, STYLE_BAR, timeline_lane(timeline, view->rows.count),
                  timeline->column_count, 0);
    draw_labels(timeline, begin_line(browser, &area, "", ""));
    draw_ruler(browser,
               begin_line(browser, &area, "Window", sort_keys[view->keys.keys[0]].heading));

    struct scroller *list = &browser->list;
    scroller_fit(list, view->rows.count, area.height);
    scroller_draw(list, &browser->canvas, area);
    area.width--;
    for (size_t i = list->top; i < scroller_end(list); i++)
        draw_lane(browser, area_take_top(&area, 1), i);
    describe_marked(browser, pen_at(&browser->canvas, foot, 0));
}

static enum sort_key next_lanes(const struct view *view)
{
    size_t next = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(lane_keys); i++)
        if (lane_keys[i] == view->keys.keys[0])
            next = (i + 1) % ARRAY_LENGTH(lane_keys);
    return lane_keys[next];
}

static void act(struct browser *browser, enum action action)
{
    if (!browser->view->rows.count)
        return;
    if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        move_cursor(browser, (long)cursor_column(browser) + (action == ACTION_LEFT ? -1 : 1));
    } else if (action == ACTION_HOT_PATH) {
        move_cursor(browser, timeline_peak(browser->view->timeline, browser->list.selected));
    } else if (action == ACTION_DRILL) {
        mark(browser);
    } else if (action == ACTION_VARY) {
        browser->query.lanes = next_lanes(browser->view);
        browser->query.selected = 0;
        browser_ask(browser);
    } else if (action != ACTION_EXPAND_ALL && action != ACTION_COLLAPSE_ALL) {
        rows_act(browser, action);
    }
}

static bool back(struct browser *browser)
{
    bool was_marking = browser->anchor;
    browser->anchor = 0;
    return was_marking;
}

static void hint(struct hints *hints)
{
    SCOPED(free) char *lanes = xasprintf("by %s", sort_keys[next_lanes(hints->browser->view)].name);
    hints_add(hints, HINT_VITAL, ACTION_DRILL,
              hints->browser->anchor ? "end the range" : "start a range");
    hints_add(hints, HINT_MAIN, ACTION_HOT_PATH, "peak");
    hints_add(hints, HINT_MAIN, ACTION_VARY, lanes);
    hints_add(hints, HINT_USEFUL, ACTION_ONLY, "only this");
}

static bool has_times(const struct view *view)
{
    return view->events.count && !view->query.baseline.to_rest &&
           (time_is_known(view->history_end - view->history_start) || !view->sums.samples);
}

const struct pane timeline_pane = {
    VIEW_TIMELINE, "Timeline", ACTION_VIEW_TIMELINE, has_times, rows_arrive, draw, act, hint, back};
