/* One function's source lines and instructions, with the share of each. */
#include "model/annotation.h"
#include "ui/dispatch.h"
#include "ui/frame/wrap.h"
#include "ui/panes/names.h"
#include "ui/panes/rows.h"

#include <inttypes.h>
#include <string.h>

enum { PERCENT_WIDTH = 7, MOST_REMARK_LINES = 4, HOT_PERCENT = 10, WARM_PERCENT = 2 };

static const char *const mode_names[ANNOTATE_MODE_COUNT] = {
    [ANNOTATE_BOTH] = "both", [ANNOTATE_SOURCE] = "source", [ANNOTATE_ASSEMBLY] = "assembly"};

struct layout {
    bool has_totals;
    int place_width;           /* of an address or a line's number */
    size_t jump_from, jump_to; /* the rows of the jump under the cursor; equal when there is none */
};

/* An interrupt looks like a call, so a trace of them does not count. */
static bool makes_calls(uint64_t self, uint64_t total)
{
    return total - self > total / 100;
}

static bool leads_on(const struct view *view, size_t index)
{
    const struct annotated_line *line = &view->annotation->lines.items[index];
    const struct row *row = &view->rows.items[index];
    return line->target_row != ROW_NONE || (line->callee && makes_calls(row->self, row->total));
}

static struct layout lay_out(const struct browser *browser)
{
    const struct annotation *annotation = browser->view->annotation;
    size_t at = browser->list.selected;
    uint32_t target = annotation->lines.items[at].target_row;
    uint64_t address = 0;
    uint32_t number = 0;
    VEC_FOR_EACH (line, &annotation->lines) {
        address = MAX(address, line->address);
        number = MAX(number, line->line);
    }
    /* The high digits of an address are the same all through a function. */
    int digits = MIN(snprintf(NULL, 0, "%" PRIx64, address), browser->canvas.width < 120 ? 6 : 16);
    return (struct layout){makes_calls(annotation->self, annotation->total),
                           MAX(MAX(digits, snprintf(NULL, 0, "%" PRIu32, number)), 4), at,
                           target == ROW_NONE ? at : target};
}

static enum style heat_style(double percent)
{
    return percent >= HOT_PERCENT    ? STYLE_BAD
           : percent >= WARM_PERCENT ? STYLE_WARNING
                                     : STYLE_PLAIN;
}

static void draw_share(struct pen *pen, double percent)
{
    struct pen cell = pen_split(pen, PERCENT_WIDTH);
    char text[32];
    snprintf(text, sizeof text, percent < 0.05 ? "<0.1%%" : "%.1f%%", percent);
    pen_right(&cell, heat_style(percent), percent > 0 ? text : "");
}

/* Two columns: the path of the jump under the cursor, and each row's own part in the flow. */
static void draw_flow(struct pen *pen, const struct layout *layout,
                      const struct annotated_line *line, size_t index)
{
    size_t top = MIN(layout->jump_from, layout->jump_to),
           foot = MAX(layout->jump_from, layout->jump_to);
    bool is_on_path = top < foot && index >= top && index <= foot;
    pen_text(pen, STYLE_ACCENT, !is_on_path ? " " : index == top ? "╭" : index == foot ? "╰" : "│");
    if (is_on_path && index == layout->jump_to)
        pen_text(pen, STYLE_ACCENT, "→");
    else if (line->target_row != ROW_NONE)
        pen_text(pen, STYLE_ACCENT, line->target_row > index ? "↓" : "↑");
    else if (line->flow == CODE_FLOW_RETURN)
        pen_text(pen, STYLE_FAINT, "←");
    else
        pen_text(pen, STYLE_FAINT, line->is_target ? "›" : " ");
}

static void draw_instruction(struct pen pen, const struct layout *layout, const struct view *view,
                             size_t index)
{
    const struct row *row = &view->rows.items[index];
    const struct annotated_line *line = &view->annotation->lines.items[index];
    SCOPED(free) char *address = xasprintf("%*" PRIx64, layout->place_width, line->address);
    pen_printf(&pen, STYLE_FAINT, "%s ", columns_suffix(address, layout->place_width));
    draw_flow(&pen, layout, line, index);
    pen_printf(&pen, heat_style(annotation_self_percent(view->annotation, row)), " %s", row->label);
    pen_split(&pen, 2);
    SCOPED(free)
    char *target = name_shorten(
        *line->target_name || line->flow != CODE_FLOW_CALL ? line->target_name : line->callee_name,
        pen_room(&pen), NULL, 0);
    pen_text(&pen, STYLE_LIBRARY, target);
}

static void draw_source(struct browser *browser, struct pen pen, const struct layout *layout,
                        size_t index)
{
    const struct view *view = browser->view;
    const struct row *row = &view->rows.items[index];
    const struct annotated_line *line = &view->annotation->lines.items[index];
    struct pen number = pen_split(&pen, layout->place_width + 1);
    if (line->has_text)
        pen_printf(&number, STYLE_FAINT, "%*" PRIu32, layout->place_width, line->line);
    bool is_alone = view->annotation->mode == ANNOTATE_SOURCE;
    if (is_alone) {
        pen_split(&pen, 2 * row->depth);
        int start = pen.x;
        pen_text(&pen, STYLE_FAINT, !row->expandable ? "  " : row->open ? "▾ " : "▸ ");
        VEC_PUSH(&browser->zones, (struct zone){pen_trace(&pen, start), rows_toggle, index});
    } else {
        draw_flow(&pen, layout, &(struct annotated_line){.target_row = ROW_NONE}, index);
    }
    enum style style = row->kind == ROW_HEADING ? STYLE_HEADING
                       : !is_alone              ? STYLE_PROGRAM
                                   : heat_style(annotation_self_percent(view->annotation, row));
    pen_text(&pen, style, row->label + (is_alone ? 0 : strspn(row->label, " ")));
    if (*line->inlined && pen_room(&pen) > 12)
        pen_printf(&pen, STYLE_FAINT, "  in %s", line->inlined);
}

static void draw_heading(const struct view *view, const struct layout *layout, struct pen pen)
{
    const struct annotation *annotation = view->annotation;
    pen_printf(&pen, STYLE_HEADING, "%*s", PERCENT_WIDTH, "Self");
    if (layout->has_totals)
        pen_printf(&pen, STYLE_HEADING, "%*s", PERCENT_WIDTH, "Total");
    SCOPED(free)
    char *share =
        xasprintf("  %s · self %.1f%% · total %.1f%% ", annotation->object,
                  view_percent(view, annotation->self), view_percent(view, annotation->total));
    pen_split(&pen, 2);
    SCOPED(free)
    char *name =
        name_shorten(annotation->name, MAX(pen_room(&pen) - columns_of(share), 16), NULL, 0);
    pen_text(&pen, STYLE_STRONG, name);
    pen_text(&pen, STYLE_FAINT, share);
}

static void draw_remarks(struct browser *browser, struct area *area)
{
    SCOPED_VALUE(string_list_deinit) string_list lines = {0};
    VEC_FOR_EACH (remark, &browser->view->annotation->remarks)
        wrap_text(*remark, area->width - 2, &lines);
    for (size_t i = 0; i < MIN(lines.count, MOST_REMARK_LINES); i++) {
        struct pen pen = pen_at(&browser->canvas, area_take_top(area, 1), 0);
        pen_printf(&pen, STYLE_WARNING, " %s", lines.items[i]);
    }
}

static void draw_place(const struct annotated_line *line, struct pen pen)
{
    if (!*line->file)
        return;
    SCOPED(free)
    char *place = xasprintf("%s:%" PRIu32 "%s%s", line->file, line->line,
                            *line->inlined ? ", inlined from " : "", line->inlined);
    pen_printf(&pen, STYLE_FAINT, " %s", columns_suffix(place, pen_room(&pen) - 2));
}

static void draw(struct browser *browser, struct area area)
{
    const struct view *view = browser->view;
    const struct annotation *annotation = view->annotation;
    struct canvas *canvas = &browser->canvas;
    struct scroller *list = &browser->list;
    if (annotation)
        draw_remarks(browser, &area);
    if (!annotation || !view->rows.count) {
        pane_draw_empty(browser, area);
        return;
    }
    struct area head = area_take_top(&area, 1), foot = area_take_bottom(&area, 1);
    scroller_fit(list, view->rows.count, area.height);
    struct layout layout = lay_out(browser);
    draw_heading(view, &layout, pen_at(canvas, head, 0));
    draw_place(&annotation->lines.items[list->selected], pen_at(canvas, foot, 0));
    scroller_draw(list, canvas, area);
    area.width--;
    for (size_t i = list->top; i < scroller_end(list); i++) {
        const struct row *row = &view->rows.items[i];
        struct area line = area_take_top(&area, 1);
        VEC_PUSH(&browser->zones, (struct zone){line, rows_select, i});
        struct pen pen = pen_at(canvas, line, 0);
        /* A line above its instructions has no figures, so that each column adds up. */
        bool counts = row->kind != ROW_SOURCE || annotation->mode != ANNOTATE_BOTH;
        draw_share(&pen, counts ? annotation_self_percent(annotation, row) : 0);
        if (layout.has_totals)
            draw_share(&pen, counts ? annotation_total_percent(annotation, row) : 0);
        pen_split(&pen, 2);
        if (row->kind == ROW_INSTRUCTION)
            draw_instruction(pen, &layout, view, i);
        else
            draw_source(browser, pen, &layout, i);
        if (i == list->selected)
            canvas_restyle(canvas, line, STYLE_SELECTED);
    }
}

static void go_to(struct browser *browser, size_t index)
{
    scroller_jump(&browser->list, index);
    rows_select(browser, index);
}

/* The cursor starts on the hottest spot. */
static void arrive(struct browser *browser, const struct view *before)
{
    const struct view *view = browser->view;
    bool is_lost = view_find_row(view, browser->query.selected) == ROW_NONE;
    bool is_new =
        !before || !before->annotation || before->query.function != view->query.function ||
        before->query.annotate_mode != view->query.annotate_mode || !browser->query.selected;
    rows_arrive(browser, before);
    if (!is_lost || !is_new || !view->annotation || !view->annotation->hot_spots.count)
        return;
    uint32_t hottest = view->annotation->hot_spots.items[0];
    scroller_jump(&browser->list, hottest);
    browser->query.selected = view->rows.items[hottest].id;
}

static void step_hot_spots(struct browser *browser, enum action action)
{
    const struct annotation *annotation = browser->view->annotation;
    size_t count = annotation->hot_spots.count, rank = 0;
    for (size_t i = 0; i < count && action != ACTION_HOT_PATH; i++)
        if (annotation->hot_spots.items[i] == browser->list.selected)
            rank = (i + (action == ACTION_NEXT_MATCH ? 1 : count - 1)) % count;
    if (!count)
        return;
    go_to(browser, annotation->hot_spots.items[rank]);
    browser_say(browser, STYLE_PLAIN, "Hot spot %zu of %zu", rank + 1, count);
}

static enum annotate_mode next_mode(const struct browser *browser)
{
    static const enum annotate_mode next[ANNOTATE_MODE_COUNT] = {
        [ANNOTATE_SOURCE] = ANNOTATE_BOTH,
        [ANNOTATE_BOTH] = ANNOTATE_ASSEMBLY,
        [ANNOTATE_ASSEMBLY] = ANNOTATE_SOURCE};
    return next[browser->view->annotation->mode];
}

static void follow(struct browser *browser)
{
    size_t at = browser->list.selected;
    const struct annotated_line *line = &browser->view->annotation->lines.items[at];
    if (!leads_on(browser->view, at))
        rows_toggle(browser, at);
    else if (line->target_row != ROW_NONE)
        go_to(browser, line->target_row);
    else
        trail_visit(browser, VIEW_ANNOTATE, line->callee, line->callee_name);
}

static void act(struct browser *browser, enum action action)
{
    if (!rows_selected(browser))
        return;
    if (action == ACTION_HOT_PATH || action == ACTION_NEXT_MATCH ||
        action == ACTION_PREVIOUS_MATCH) {
        step_hot_spots(browser, action);
    } else if (action == ACTION_VARY) {
        browser->query.annotate_mode = next_mode(browser);
        browser_ask(browser);
    } else if (action == ACTION_DRILL) {
        follow(browser);
    } else if (action == ACTION_ANNOTATE) {
        dispatch_action(browser, ACTION_BACK);
    } else if (actions[action].group == GROUP_MOVE && action != ACTION_EXPAND_ALL &&
               action != ACTION_COLLAPSE_ALL) {
        rows_act(browser, action);
    }
}

static void hint(struct hints *hints)
{
    const struct browser *browser = hints->browser;
    if (!rows_selected(browser))
        return;
    hints_add(hints, HINT_VITAL, ACTION_NEXT_MATCH, "next hot spot");
    hints_add(hints, HINT_VITAL, ACTION_VARY, mode_names[next_mode(browser)]);
    if (leads_on(browser->view, browser->list.selected))
        hints_add(hints, HINT_MAIN, ACTION_DRILL, "follow");
}

const struct pane annotate_pane = {VIEW_ANNOTATE, NULL, ACTION_NONE, NULL, arrive, draw, act, hint};
