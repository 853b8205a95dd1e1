/* The flame graph, with the outermost functions on top. A box is as wide as its row's share. */
#include "ui/panes/figures.h"
#include "ui/panes/names.h"
#include "ui/panes/rows.h"

#include <math.h>

enum { SHADES = 3 };

struct box {
    double start; /* in periods, from the left edge of the whole graph */
    double used;  /* by its children so far */
    int x, width; /* on the screen; a width of 0 is out of sight */
    int haze;     /* the width instead, for the sum of calls that are too small to draw */
};

/* A box for each row. The caller frees them. */
static struct box *lay_out(const struct browser *browser)
{
    const struct view *view = browser->view;
    struct box *boxes = xcalloc(view->rows.count, sizeof *boxes), ground = {0};
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        struct box *parent = row->parent == ROW_NONE ? &ground : &boxes[row->parent];
        boxes[i].start = parent->start + parent->used;
        parent->used += (double)row_weight(row);
    }
    uint32_t zoom = view_find_row(view, view->query.zoom);
    double left = zoom == ROW_NONE ? 0 : boxes[zoom].start;
    double span = zoom == ROW_NONE ? ground.used : (double)row_weight(&view->rows.items[zoom]);
    double columns = browser->canvas.width - 1, scale = columns / fmax(span, 1);
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = &view->rows.items[i];
        double from = fmin(fmax(round((boxes[i].start - left) * scale), 0), columns);
        double to = fmin(round((boxes[i].start + (double)row_weight(row) - left) * scale), columns);
        boxes[i].x = (int)from;
        *(row->key_count ? &boxes[i].width : &boxes[i].haze) = (int)fmax(to - from, 0);
    }
    return boxes;
}

/* The widest box in sight among a row's children, or ROW_NONE. */
static uint32_t widest_child(const struct view *view, const struct box *boxes, uint32_t parent)
{
    uint32_t widest = ROW_NONE;
    for (uint32_t i = 0; i < view->rows.count; i++)
        if (view->rows.items[i].parent == parent &&
            boxes[i].width > (widest == ROW_NONE ? 0 : boxes[widest].width))
            widest = i;
    return widest;
}

/* Moves the cursor off a box that is too narrow to see. */
static void settle(struct browser *browser, const struct box *boxes)
{
    const struct view *view = browser->view;
    uint32_t at = browser->query.selected ? (uint32_t)browser->list.selected : ROW_NONE;
    while (at != ROW_NONE && !boxes[at].width)
        at = view->rows.items[at].parent;
    if (at == ROW_NONE)
        at = widest_child(view, boxes, ROW_NONE);
    scroller_select(&browser->list, at == ROW_NONE ? 0 : at);
}

static void zoom_to(struct browser *browser, uint32_t index)
{
    const struct row *rows = browser->view->rows.items;
    browser->query.zoom = index == ROW_NONE ? 0 : rows[index].id;
    /* It may be too small for the engine to reach otherwise. */
    for (; index != ROW_NONE; index = rows[index].parent)
        map_at(&browser->query.folds, rows[index].id)->number = FOLD_CHOICE_OPEN;
    browser_ask(browser);
}

static void click_box(struct browser *browser, size_t index)
{
    if (index == browser->list.selected)
        zoom_to(browser, (uint32_t)index);
    rows_select(browser, index);
}

static enum style style_of(const struct view *view, size_t index)
{
    static const enum style first_shades[CODE_KIND_COUNT] = {
        [CODE_PROGRAM] = STYLE_FLAME_PROGRAM_1,
        [CODE_LIBRARY] = STYLE_FLAME_LIBRARY_1,
        [CODE_KERNEL] = STYLE_FLAME_KERNEL_1,
        [CODE_JIT] = STYLE_FLAME_JIT_1,
    };
    const struct row *row = &view->rows.items[index];
    if (row->matches)
        return STYLE_MATCH;
    if (view->diff) {
        struct change change = view->diff->changes.items[index];
        return !change.significant       ? STYLE_FLAME_OTHER
               : change.new > change.old ? STYLE_FLAME_MORE
                                         : STYLE_FLAME_LESS;
    }
    return row->code == CODE_UNKNOWN ? STYLE_FLAME_OTHER
                                     : first_shades[row->code] + (unsigned)(row->function % SHADES);
}

static void draw_box(struct browser *browser, struct area place, size_t index)
{
    enum style style =
        index == browser->list.selected ? STYLE_SELECTED : style_of(browser->view, index);
    canvas_fill(&browser->canvas, place, style);
    struct pen pen = pen_at(&browser->canvas, place, 0);
    pen_text(&pen, style, "▏");
    if (pen_room(&pen) > 2) {
        SCOPED(free)
        char *name = name_shorten(browser->view->rows.items[index].label, pen_room(&pen), NULL, 0);
        pen_text(&pen, style, name);
    }
    VEC_PUSH(&browser->zones, (struct zone){place, click_box, index});
}

static void describe_selected(struct browser *browser, struct pen pen)
{
    const struct view *view = browser->view;
    const struct row *row = rows_selected(browser);
    if (view->query.inverted)
        pen_right(&pen, STYLE_FAINT, "  inverted: callers below ");
    pen_printf(&pen, STYLE_STRONG, " %.1f%%", view_percent(view, row_weight(row)));
    if (view->diff) {
        struct change change = view->diff->changes.items[browser->list.selected];
        pen_printf(&pen, change_style(change), "  %s", change_phrase(change, view_unit(view)).text);
    } else if (view->has_totals) {
        pen_printf(&pen, STYLE_FAINT, "  self %.1f%%", view_percent(view, row->self));
    }
    pen_split(&pen, 2);
    SCOPED(free) char *name = name_shorten(row->label, pen_room(&pen), NULL, 0);
    pen_text(&pen, STYLE_PLAIN, name);
    if (row->key_count)
        pen_printf(&pen, code_style(row->code), "  %s", row->keys[0].detail);
}

static void draw(struct browser *browser, struct area area)
{
    const struct view *view = browser->view;
    if (!view->rows.count) {
        pane_draw_empty(browser, area);
        return;
    }
    SCOPED(free) struct box *boxes = lay_out(browser);
    settle(browser, boxes);
    describe_selected(browser, pen_at(&browser->canvas, area_take_bottom(&area, 1), 0));

    size_t depths = 1;
    for (size_t i = 0; i < view->rows.count; i++)
        depths = boxes[i].width ? MAX(depths, view->rows.items[i].depth + 1U) : depths;
    struct scroller *lines = &browser->flame_lines;
    scroller_fit(lines, depths, area.height);
    /* What the selected function calls is as telling as the function itself. */
    scroller_select(lines, rows_selected(browser)->depth + (size_t)area.height / 2);
    scroller_select(lines, rows_selected(browser)->depth);
    scroller_draw(lines, &browser->canvas, area);
    for (size_t i = 0; i < view->rows.count; i++) {
        int line = view->rows.items[i].depth - (int)lines->top;
        struct pen haze = pen_at(&browser->canvas, area, line);
        pen_split(&haze, boxes[i].x);
        pen_repeat(&haze, STYLE_FAINT, U'░', boxes[i].haze);
        if (boxes[i].width && line >= 0 && line < area.height)
            draw_box(browser, (struct area){boxes[i].x, area.y + line, boxes[i].width, 1}, i);
    }
}

static uint32_t neighbour(const struct view *view, const struct box *boxes, uint32_t from,
                          bool right)
{
    for (uint32_t i = from; (right ? ++i : --i) < view->rows.count;)
        if (boxes[i].width && view->rows.items[i].depth == view->rows.items[from].depth)
            return i;
    return ROW_NONE;
}

/* Up goes to the caller, and down to the largest callee. */
static void climb(struct browser *browser, const struct box *boxes, long steps)
{
    const struct view *view = browser->view;
    uint32_t at = (uint32_t)browser->list.selected;
    for (long left = labs(steps); left; left--) {
        uint32_t next = steps < 0 ? view->rows.items[at].parent : widest_child(view, boxes, at);
        if (next == ROW_NONE)
            break;
        at = next;
    }
    rows_select(browser, at);
}

static void act(struct browser *browser, enum action action)
{
    const struct view *view = browser->view;
    if (!view->rows.count)
        return;
    SCOPED(free) struct box *boxes = lay_out(browser);
    settle(browser, boxes);
    uint32_t at = (uint32_t)browser->list.selected, zoom = view_find_row(view, view->query.zoom);
    long steps =
        scroller_distance(&browser->flame_lines, action == ACTION_HOT_PATH ? ACTION_LAST : action);
    if (steps) {
        climb(browser, boxes, steps);
    } else if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        uint32_t next = neighbour(view, boxes, at, action == ACTION_RIGHT);
        rows_select(browser, next == ROW_NONE ? at : next);
    } else if (action == ACTION_EXPAND || action == ACTION_TOGGLE) {
        rows_select(browser, at);
        zoom_to(browser, at);
    } else if (action == ACTION_COLLAPSE) {
        zoom_to(browser, zoom == ROW_NONE ? zoom : view->rows.items[zoom].parent);
    } else if (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH) {
        rows_act(browser, action);
        if (!boxes[browser->list.selected].width)
            zoom_to(browser, (uint32_t)browser->list.selected);
    } else if (actions[action].group != GROUP_MOVE && action != ACTION_SORT) {
        rows_act(browser, action);
    }
}

static bool back(struct browser *browser)
{
    if (view_find_row(browser->view, browser->query.zoom) == ROW_NONE)
        return false;
    zoom_to(browser, ROW_NONE);
    return true;
}

static void hint(struct hints *hints)
{
    hints_add(hints, HINT_VITAL, ACTION_EXPAND, "zoom");
    if (view_find_row(hints->browser->view, hints->browser->query.zoom) != ROW_NONE)
        hints_add(hints, HINT_VITAL, ACTION_COLLAPSE, "zoom out");
    hints_add(hints, HINT_MAIN, ACTION_SEARCH, "search");
    rows_hint_drill(hints);
    hints_add(hints, HINT_USEFUL, ACTION_VARY,
              hints->browser->query.inverted ? "top down" : "invert");
}

const struct pane flame_pane = {
    VIEW_FLAME, "Flame", ACTION_VIEW_FLAME, pane_has_stacks, rows_arrive, draw, act, hint, back};
