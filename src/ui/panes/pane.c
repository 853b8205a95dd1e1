#include "ui/panes/pane.h"

#include "ui/frame/header.h"
#include "ui/panes/rows.h"

const struct pane *const panes[] = {&tree_pane,  &functions_pane, &calls_pane,
                                    &flame_pane, &timeline_pane,  &counters_pane,
                                    &focus_pane, &annotate_pane,  NULL};

static const struct pane *pane_of_rows(const struct browser *browser)
{
    for (const struct pane *const *pane = panes; *pane; pane++)
        if ((*pane)->kind == browser->view->query.view)
            return *pane;
    return panes[0];
}

const struct pane *pane_shown(const struct browser *browser)
{
    return browser->cover ? browser->cover : pane_of_rows(browser);
}

void pane_arrive(struct browser *browser, const struct view *before)
{
    pane_of_rows(browser)->arrive(browser, before);
    if (browser->cover && !browser->cover->exists(browser->view))
        browser->cover = NULL;
    if (browser->cover)
        browser->cover->arrive(browser, before);
}

const struct pane *pane_for_action(enum action action)
{
    for (const struct pane *const *pane = panes; *pane; pane++)
        if ((*pane)->action == action)
            return *pane;
    return NULL;
}

void pane_switch(struct browser *browser, const struct pane *pane)
{
    browser->cover = pane->kind == PANE_OF_ANY_VIEW ? pane : NULL;
    if (pane == pane_shown(browser))
        return;
    /* A cursor that was never moved is on the top row, and stays there. */
    const struct row *row = rows_selected(browser);
    if (row && row->function && browser->query.selected)
        browser->query.function = row->function;
    trail_drop(&browser->trail, STEP_VISITS);
    browser->query.view = pane->kind;
    browser_ask(browser);
}

bool pane_has_stacks(const struct view *view)
{
    return header_event(view) && header_event(view)->has_stacks;
}

void pane_draw_empty(struct browser *browser, struct area area)
{
    const struct view *view = browser->view;
    const char *text = "No samples in this stretch of time.";
    if (view->sums.shown_samples)
        text = !pane_shown(browser)->tab ? "The function is in none of these samples."
                                         : "Nothing to show here.";
    else if (view->sums.samples)
        text = "No sample passes the filters.";
    else if (browser->status.collecting && !view->query.window.end)
        text = browser->status.live ? "No samples yet." : "Reading…";
    else if (view->sums.start <= view->history_start && view->sums.end >= view->history_end)
        text = "No samples were taken.";
    struct pen pen = pen_at(&browser->canvas, area, area.height / 3);
    pen_split(&pen, (area.width - columns_of(text)) / 2);
    pen_text(&pen, STYLE_FAINT, text);
}
