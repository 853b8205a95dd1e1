#include "ui/baseline.h"

#include "ui/panes/figures.h"

void baseline_switch(struct browser *browser)
{
    const struct selection_sums *sums = &browser->view->sums;
    struct query *query = &browser->query;
    if (query_has_baseline(query)) {
        query->baseline = (struct baseline){0};
    } else if (sums->end > sums->start) {
        query->baseline = (struct baseline){.window = {sums->end, sums->end - sums->start}};
        browser_say(browser, STYLE_PLAIN,
                    "This window is the baseline. %s shows what changed; %s drops it.",
                    browser->status.collecting && !query->window.end ? "From now on each row"
                                                                     : "Another window",
                    browser_key(browser, ACTION_BASELINE).text);
    }
    browser_ask(browser);
}

void baseline_draw(struct browser *browser, struct area *area)
{
    const struct view *view = browser->view;
    struct baseline baseline = view->query.baseline;
    if (!query_has_baseline(&view->query))
        return;
    struct pen pen = pen_at(&browser->canvas, area_take_top(area, 1), 0);
    uint64_t start = baseline.window.end - MIN(baseline.window.length, baseline.window.end);
    if (!baseline.to_rest)
        pen_printf(&pen, STYLE_PLAIN, " Baseline %s to %s ·",
                   start ? number_duration(start).text : "0",
                   number_duration(baseline.window.end).text);
    if (!view->diff) {
        pen_text(&pen, STYLE_FAINT, " this view does not compare");
        return;
    }
    pen_text(&pen, STYLE_PLAIN, " Total ");
    pen_text(&pen, change_style(view->diff->total),
             change_phrase(view->diff->total, view_unit(view)).text);
    if (pen_room(&pen) > 16 && view->query.view != VIEW_FLAME)
        pen_right(&pen, STYLE_FAINT, "~ marks noise ");
}
