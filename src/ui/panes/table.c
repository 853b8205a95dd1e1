#include "ui/panes/table.h"

#include "base/text.h"
#include "ui/panes/figures.h"
#include "ui/panes/names.h"
#include "ui/panes/rows.h"

#include <string.h>

enum {
    INDENT = 2,
    KEY_GAP = 2,
    MOST_KEY_WIDTH = 28,
    LEAST_WIDTH_FOR_OBJECTS = 50,
    /* The widths come from the top rows as well as from those in sight, so scrolling seldom
     * changes them. */
    ROWS_MEASURED = 100,
};

/* The names' part of the table. A flat row has a column for each key; the function's nests. */
struct name_layout {
    const struct view *view;
    size_t count, nesting;
    int widths[SORT_KEY_COUNT];
    int hidden_depth; /* levels of indentation left out, so that deep rows stay in sight */
    VEC(const char *) in_sight;
};

static const char *name_in(const struct name_layout *layout, const struct row *row, size_t column)
{
    if (layout->count > 1 && row->key_count == layout->count)
        return row->keys[column].text;
    return column == layout->nesting ? row->label : "";
}

static bool is_lone_call(const struct view *view, const struct row *row)
{
    if (row->parent == ROW_NONE || row->kind == ROW_KEYS)
        return false;
    const struct row *parent = &view->rows.items[row->parent];
    bool is_top_down = view->query.view == VIEW_CALLS && !view->query.inverted;
    return row == parent + 1 &&
           (is_top_down ? row->total == parent->total - parent->self : row->self == parent->self);
}

/* A run of calls with no fork in it goes straight down, or deep stacks would leave the screen. */
static int level_of(const struct view *view, const struct row *row)
{
    if (view->query.view == VIEW_FOCUS)
        return row->kind != ROW_KEYS;
    int level = 0;
    for (; row->parent != ROW_NONE; row = &view->rows.items[row->parent])
        level += !is_lone_call(view, row) || !is_lone_call(view, &view->rows.items[row->parent]);
    return level;
}

static int indent_of(const struct name_layout *layout, const struct row *row)
{
    return MAX(level_of(layout->view, row) - layout->hidden_depth, 0) * INDENT;
}

static void measure(struct name_layout *layout, const struct view *view, size_t first, size_t end)
{
    for (const struct row *row = view->rows.items + first; row < view->rows.items + end; row++)
        for (size_t i = 0; i < layout->count; i++)
            layout->widths[i] =
                MAX(layout->widths[i], columns_of(name_in(layout, row, i)) +
                                           (i == layout->nesting ? indent_of(layout, row) + 4 : 0));
}

static int width_of_others(const struct name_layout *layout, int most)
{
    int sum = 0;
    for (size_t i = 0; i < layout->count; i++)
        sum += i == layout->nesting ? 0 : MIN(layout->widths[i], most);
    return sum;
}

/* The widest of the other keys give way first, until the function has its share. */
static void share_width(struct name_layout *layout, int width)
{
    int room = width - ((int)layout->count - 1) * KEY_GAP, most = MOST_KEY_WIDTH;
    int nesting = layout->widths[layout->nesting];
    while (most > 1 && width_of_others(layout, most) > MAX(room * 2 / 5, room - nesting))
        most--;
    room -= width_of_others(layout, most);
    for (size_t i = 0; i < layout->count; i++)
        layout->widths[i] = MIN(layout->widths[i], most);
    bool is_last = layout->nesting == layout->count - 1;
    layout->widths[layout->nesting] = is_last ? room : MIN(room, MAX(nesting, room / 3));
}

static struct name_layout lay_out_names(const struct browser *browser, int width)
{
    const struct view *view = browser->view;
    const struct scroller *list = &browser->list;
    struct name_layout layout = {view, .count = MAX(view->rows.items[0].key_count, 1)};
    /* A function's object is then a remark, where there is room for one. */
    if (view->query.view == VIEW_FUNCTIONS && width < LEAST_WIDTH_FOR_OBJECTS)
        layout.count = 1;
    layout.nesting = layout.count - 1;
    for (size_t i = 0; layout.count > 1 && i < layout.count; i++) {
        enum sort_key key = view->rows.items[0].keys[i].key;
        layout.widths[i] = columns_of(sort_keys[key].heading);
        if (key == SORT_SYMBOL)
            layout.nesting = i;
    }
    layout.hidden_depth = MAX(level_of(view, rows_selected(browser)) - width / 3 / INDENT, 0);
    if (layout.count > 1) {
        measure(&layout, view, 0, MIN(view->rows.count, ROWS_MEASURED));
        measure(&layout, view, list->top, scroller_end(list));
    }
    share_width(&layout, width);
    for (size_t i = list->top; i < scroller_end(list); i++)
        VEC_PUSH(&layout.in_sight, name_in(&layout, &view->rows.items[i], layout.nesting));
    return layout;
}

static enum style style_of(const struct view *view, const struct row *row)
{
    if (row->matches)
        return STYLE_MATCH;
    if (!row->key_count)
        return STYLE_FAINT;
    if (row->key_count > 1 || row->kind != ROW_KEYS)
        return STYLE_PLAIN;
    if (row->keys[0].key == SORT_DSO)
        return code_style(row->code);
    bool is_of_code = sort_keys[row->keys[0].key].traits & KEY_OF_CODE;
    return !is_of_code || view->query.view == VIEW_FOCUS ? STYLE_STRONG : STYLE_PLAIN;
}

/* What tells more of a row of one key: a thread's name, or a function's object where the row
 * above does not imply it. */
static const char *detail_of(const struct name_layout *layout, const struct row *row)
{
    const struct view *view = layout->view;
    if (!row->key_count || (row->key_count > 1 && layout->count > 1))
        return "";
    const char *detail = row->keys[row->key_count - 1].detail;
    const struct row *parent = row->parent == ROW_NONE ? NULL : &view->rows.items[row->parent];
    const struct key_value *function = row_key(parent, SORT_SYMBOL);
    const struct key_value *object = row_inherited_key(view, parent, SORT_DSO);
    const char *implied = function ? function->detail : object ? object->text : "";
    bool is_in_name = *row->label == '[' && text_after(row->label + 1, detail);
    bool tells_nothing = strcmp(detail, implied) == 0 || is_in_name ||
                         (row->function && row->code == CODE_UNKNOWN && *detail == '[');
    return tells_nothing ? "" : detail;
}

static void draw_nesting_name(struct browser *browser, const struct name_layout *layout,
                              size_t index, struct pen pen)
{
    const struct row *row = &browser->view->rows.items[index];
    pen_split(&pen, MIN(indent_of(layout, row), pen_room(&pen) * 2 / 3));
    int start = pen.x;
    pen_text(&pen, STYLE_FAINT, !row->expandable ? "  " : row->open ? "▾ " : "▸ ");
    VEC_PUSH(&browser->zones, (struct zone){pen_trace(&pen, start), rows_toggle, index});
    if (row->kind == ROW_CALLER)
        pen_text(&pen, STYLE_FAINT, "← ");
    if (row->kind == ROW_CALLEE && browser->view->query.view == VIEW_FOCUS)
        pen_text(&pen, STYLE_FAINT, "→ ");
    SCOPED(free)
    char *name = name_shorten(name_in(layout, row, layout->nesting), pen_room(&pen),
                              layout->in_sight.items, layout->in_sight.count);
    pen_text(&pen, style_of(browser->view, row), name);
    const char *remarks[] = {
        !row->inlined             ? ""
        : row->kind == ROW_CALLER ? "(inlined here)"
                                  : "(inlined)",
        row->recursive ? "(recursive)" : "",
        detail_of(layout, row),
    };
    for (size_t i = 0; i < ARRAY_LENGTH(remarks); i++)
        if (*remarks[i] && columns_of(remarks[i]) + 2 <= pen_room(&pen))
            pen_printf(&pen, STYLE_FAINT, "  %s", remarks[i]);
}

static void draw_names(struct browser *browser, const struct name_layout *layout, size_t index,
                       struct pen pen)
{
    const struct row *row = &browser->view->rows.items[index];
    for (size_t i = 0; i < layout->count; i++) {
        struct pen cell = pen_split(&pen, layout->widths[i]);
        pen_split(&pen, KEY_GAP);
        bool is_flat = row->key_count == layout->count;
        if (i == layout->nesting) {
            if (!is_flat)
                cell.end = pen.end;
            draw_nesting_name(browser, layout, index, cell);
        } else if (is_flat) {
            pen_text(&cell, row->keys[i].key == SORT_DSO ? code_style(row->code) : STYLE_PLAIN,
                     row->keys[i].text);
        }
    }
}

static const char *heading_of_names(const struct query *query)
{
    if (query->view == VIEW_FOCUS)
        return "Callers, the function, callees";
    return query->view == VIEW_CALLS && query->inverted ? "Functions, and their callers" : "Name";
}

static void draw_name_headings(struct browser *browser, const struct name_layout *layout,
                               struct pen pen)
{
    const struct view *view = browser->view;
    enum style style = view->query.order == ORDER_NAME ? STYLE_ACCENT : STYLE_HEADING;
    VEC_PUSH(&browser->zones,
             (struct zone){{pen.x, pen.y, pen_room(&pen), 1}, columns_sort_by, ORDER_NAME});
    for (size_t i = 0; i < layout->count; i++) {
        struct pen cell = pen_split(&pen, layout->widths[i]);
        pen_split(&pen, KEY_GAP);
        pen_split(&cell, i == layout->nesting ? 2 : 0);
        pen_text(&cell, style,
                 layout->count > 1 ? sort_keys[view->rows.items[0].keys[i].key].heading
                                   : heading_of_names(&view->query));
    }
}

void table_draw(struct browser *browser, struct area area)
{
    const struct view *view = browser->view;
    struct canvas *canvas = &browser->canvas;
    struct scroller *list = &browser->list;
    struct area head = area_take_top(&area, 1);
    scroller_fit(list, view->rows.count, area.height);
    if (!view->rows.count) {
        pane_draw_empty(browser, area);
        return;
    }
    scroller_draw(list, canvas, area);
    area.width = --head.width;

    struct column_layout figures = columns_lay_out(browser, area.width);
    struct pen pen = pen_at(canvas, head, 0);
    columns_draw_headings(browser, &figures, &pen);
    pen_split(&pen, 1);
    struct name_layout names = lay_out_names(browser, pen_room(&pen));
    draw_name_headings(browser, &names, pen);
    for (size_t i = list->top; i < scroller_end(list); i++) {
        struct area line = area_take_top(&area, 1);
        VEC_PUSH(&browser->zones, (struct zone){line, rows_select, i});
        pen = pen_at(canvas, line, 0);
        columns_draw_row(view, &figures, i, &pen);
        pen_split(&pen, 1);
        draw_names(browser, &names, i, pen);
        if (i == list->selected)
            canvas_restyle(canvas, line, STYLE_SELECTED);
    }
    VEC_FREE(&names.in_sight);
}
