#include "ui/frame/panels.h"

#include "ui/frame/header.h"

enum {
    LEAST_WIDTH = 25,
    MOST_WIDTH = 44,
    GAP = 2,
    LEAST_VALUE_WIDTH = 6,
    LEAST_SCREEN_HEIGHT = 14
};

typedef VEC(struct counter_panel) panel_list;

enum style panels_grade_style(enum metric_grade grade)
{
    return grade == GRADE_BAD ? STYLE_BAD : grade == GRADE_POOR ? STYLE_WARNING : STYLE_STRONG;
}

static void add_health(const struct browser *browser, panel_list *panels, struct arena *arena)
{
    const struct engine_status *status = &browser->status;
    const struct view_event *event = header_event(browser->view);
    int whole = header_whole_percent(browser->view);
    if (event && event->has_stacks)
        VEC_PUSH(panels, (struct counter_panel){
                             "whole stacks", whole < 0 ? "-" : arena_printf(arena, "%d%%", whole)});
    if (status->live && status->collecting)
        VEC_PUSH(panels,
                 (struct counter_panel){
                     "ptop itself", status->own_cpus < 0
                                        ? "-"
                                        : arena_printf(arena, "%.1f%%", 100 * status->own_cpus)});
}

/* The panels that stand one above the other have their sparklines in line. */
static void draw_column(struct canvas *canvas, struct area area, const panel_list *panels,
                        size_t first, size_t stride)
{
    int text_width = 0;
    for (size_t i = first; i < panels->count; i += stride)
        text_width = MAX(text_width, columns_of(panels->items[i].label) + 1 +
                                         MAX(columns_of(panels->items[i].text), LEAST_VALUE_WIDTH));
    for (size_t i = first; i < panels->count; i += stride) {
        const struct counter_panel *panel = &panels->items[i];
        struct pen pen = pen_at(canvas, area, (int)(i / stride));
        struct pen text = pen_split(&pen, text_width);
        pen_right(&text, panels_grade_style(panel->grade), panel->text);
        pen_text(&text, STYLE_FAINT, panel->label);
        pen_split(&pen, 1);
        pen_sparkline(&pen, STYLE_BAR, panel->history.points, panel->history.count,
                      panel->history.top);
    }
}

bool panels_draw(struct browser *browser, struct area *area)
{
    const struct counter_summary *counters = browser->view->counters;
    if (!counters || !counters->panels.count || browser->canvas.height < LEAST_SCREEN_HEIGHT)
        return false;
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    SCOPED(vec) panel_list panels = {0};
    VEC_FOR_EACH (panel, &counters->panels)
        VEC_PUSH(&panels, *panel);
    if (header_leaves_health(browser))
        add_health(browser, &panels, &arena);

    int count = (int)panels.count, most_across = MAX(area->width / (LEAST_WIDTH + 1), 1);
    int lines = MAX((count + most_across - 1) / most_across, 1);
    int across = MAX((count + lines - 1) / lines, 1);
    int width = MIN(area->width / across, MOST_WIDTH);
    struct area block = area_take_top(area, MIN(lines, area->height / 4));
    for (int i = 0; i < across; i++)
        draw_column(&browser->canvas,
                    (struct area){1 + i * width, block.y, width - GAP, block.height}, &panels,
                    (size_t)i, (size_t)across);
    if (*counters->missing) {
        struct pen pen = pen_at(&browser->canvas, area_take_top(area, 1), 0);
        pen_printf(&pen, STYLE_FAINT, " %s", counters->missing);
    }
    return true;
}
