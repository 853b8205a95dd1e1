#include "ui/sheets/sheet.h"

#include "ui/frame/footer.h"
#include "ui/frame/wrap.h"

enum { BORDER = 2 };

const struct sheet_kind *sheet_for_action(enum action action)
{
    static const struct sheet_kind *const kinds[] = {&help_sheet, &details_sheet, &output_sheet,
                                                     &options_sheet};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        if (kinds[i]->action == action)
            return kinds[i];
    return NULL;
}

void sheet_open(struct sheet *sheet, const struct sheet_kind *kind)
{
    sheet_close(sheet);
    sheet->kind = kind;
}

void sheet_close(struct sheet *sheet)
{
    VEC_FREE(&sheet->lines);
    arena_deinit(&sheet->arena);
    *sheet = (struct sheet){0};
}

void sheet_add_line(struct sheet *sheet, struct sheet_line line)
{
    SCOPED_VALUE(string_list_deinit) string_list pieces = {0};
    wrap_text(line.text, sheet->width - (line.label ? sheet->kind->label_width : 0), &pieces);
    if (line.label)
        line.label = arena_strdup(&sheet->arena, line.label);
    VEC_FOR_EACH (piece, &pieces) {
        line.text = arena_strdup(&sheet->arena, *piece);
        VEC_PUSH(&sheet->lines, line);
        line.label = line.label ? "" : NULL;
        line.choose = NULL;
    }
}

void sheet_add_heading(struct sheet *sheet, const char *text)
{
    if (sheet->lines.count)
        sheet_add_line(sheet, (struct sheet_line){.text = ""});
    sheet_add_line(sheet, (struct sheet_line){.text = text, .style = STYLE_STRONG});
}

void sheet_add(struct sheet *sheet, const char *label, const char *format, ...)
{
    SCOPED(free) char *text = FORMATTED(format);
    if (*text)
        sheet_add_line(sheet, (struct sheet_line){label, text, STYLE_FAINT, STYLE_PLAIN});
}

static bool is_menu(const struct sheet *sheet)
{
    VEC_FOR_EACH (line, &sheet->lines)
        if (line->choose)
            return true;
    return false;
}

static bool can_shift(const struct sheet *sheet)
{
    return is_menu(sheet) && sheet->lines.items[sheet->scroller.selected].shift;
}

/* Moves the cursor to the nearest item, looking that way first. */
static void settle_on_item(struct sheet *sheet, bool forward)
{
    for (int turn = 0; turn < 2; turn++, forward = !forward) {
        for (size_t i = sheet->scroller.selected; i < sheet->lines.count; forward ? i++ : i--) {
            if (sheet->lines.items[i].choose) {
                scroller_select(&sheet->scroller, i);
                return;
            }
        }
    }
}

static void choose(struct browser *browser, size_t index)
{
    struct sheet *sheet = &browser->sheet;
    const struct sheet_line *line = &sheet->lines.items[index];
    if (line->choose) {
        scroller_select(&sheet->scroller, index);
        line->choose(browser, line->argument);
    }
}

static void refill(struct browser *browser, int width, int height)
{
    struct sheet *sheet = &browser->sheet;
    struct scroller *scroller = &sheet->scroller;
    bool was_at_end = scroller_end(scroller) == scroller->count;
    sheet->lines.count = 0;
    arena_deinit(&sheet->arena);
    sheet->arena = (struct arena){0};
    sheet->width = sheet->kind->most_width ? MIN(width, sheet->kind->most_width) : width;
    sheet->kind->fill(browser, sheet);
    if (sheet->width < width)
        height = MIN(height, (int)sheet->lines.count);
    scroller_fit(scroller, sheet->lines.count, height);
    if (sheet->kind->follows_end && was_at_end)
        scroller_scroll(scroller, ACTION_LAST);
    settle_on_item(sheet, true);
}

static void draw_box(struct canvas *canvas, struct area box, const char *title)
{
    canvas_fill(canvas, box, STYLE_PLAIN);
    for (int y = 0; y < box.height; y++) {
        struct pen pen = pen_at(canvas, box, y);
        bool is_top = y == 0, is_foot = y == box.height - 1;
        pen_text(&pen, STYLE_FAINT, is_top ? "╭─" : is_foot ? "╰─" : "│");
        pen_right(&pen, STYLE_FAINT, is_top ? "╮" : is_foot ? "╯" : "│");
        if (is_top)
            pen_printf(&pen, STYLE_ACCENT, " %s ", title);
        if (is_top || is_foot)
            pen_repeat(&pen, STYLE_FAINT, U'─', pen_room(&pen));
    }
}

void sheet_draw(struct browser *browser, struct area area)
{
    struct sheet *sheet = &browser->sheet;
    const struct scroller *scroller = &sheet->scroller;
    struct canvas *canvas = &browser->canvas;
    refill(browser, MAX(area.width - 2 * BORDER, 1), MAX(area.height - 2, 1));
    struct area box = {.width = sheet->width + 2 * BORDER, .height = scroller->height + 2};
    box.x = MAX(area.width - box.width, 0) / 2;
    box.y = area.y + MAX(area.height - box.height, 0) / 2;
    draw_box(canvas, box, sheet->kind->title);
    browser_add_button(browser, (struct area){0, 0, canvas->width, canvas->height}, ACTION_BACK);
    browser_add_button(browser, box, ACTION_NONE);

    struct area text = {box.x + BORDER, box.y + 1, sheet->width, scroller->height};
    scroller_draw(scroller, canvas, (struct area){box.x, text.y, box.width, text.height});
    for (size_t i = scroller->top; i < scroller_end(scroller); i++) {
        const struct sheet_line *line = &sheet->lines.items[i];
        struct area place = area_take_top(&text, 1);
        struct pen pen = pen_at(canvas, place, 0);
        if (line->label) {
            struct pen label = pen_split(&pen, sheet->kind->label_width);
            label.end--;
            pen_text(&label, line->label_style, line->label);
        }
        pen_text(&pen, line->style, line->text);
        if (line->choose && i == scroller->selected)
            canvas_restyle(canvas, place, STYLE_SELECTED);
        VEC_PUSH(&browser->zones, (struct zone){place, choose, i});
    }
}

bool sheet_act(struct browser *browser, enum action action)
{
    struct sheet *sheet = &browser->sheet;
    size_t before = sheet->scroller.selected;
    bool confirms = action == ACTION_DRILL || action == ACTION_TOGGLE || action == ACTION_PAUSE;
    if (is_menu(sheet) && confirms) {
        choose(browser, before);
    } else if (can_shift(sheet) && (action == ACTION_LEFT || action == ACTION_RIGHT)) {
        const struct sheet_line *line = &sheet->lines.items[before];
        line->shift(browser, line->argument, action == ACTION_RIGHT);
    } else if (is_menu(sheet) && scroller_move(&sheet->scroller, action)) {
        settle_on_item(sheet, sheet->scroller.selected > before);
    } else if (action == ACTION_PAUSE) {
        scroller_scroll(&sheet->scroller, ACTION_PAGE_DOWN);
    } else if (actions[action].group == GROUP_MOVE) {
        if (!is_menu(sheet))
            scroller_scroll(&sheet->scroller, action);
    } else {
        bool only_closes = confirms || action == ACTION_BACK || action == ACTION_QUIT ||
                           action == sheet->kind->action;
        sheet_close(sheet);
        return only_closes;
    }
    return true;
}

void sheet_hint(struct hints *hints)
{
    const struct sheet *sheet = &hints->browser->sheet;
    if (is_menu(sheet)) {
        hints_add(hints, HINT_MAIN, ACTION_DRILL, "change");
    } else if (sheet->scroller.count > (size_t)sheet->scroller.height) {
        hints_add(hints, HINT_MAIN, ACTION_DOWN, "scroll");
        hints_add(hints, HINT_MAIN, ACTION_PAGE_DOWN, "next page");
    }
    if (can_shift(sheet)) {
        hints_add(hints, HINT_MAIN, ACTION_LEFT, "a level up");
        hints_add(hints, HINT_MAIN, ACTION_RIGHT, "a level down");
    }
    hints_add(hints, HINT_VITAL, ACTION_BACK, "close");
}
