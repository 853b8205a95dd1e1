/* The panes that are a table of rows. */
#include "ui/panes/rows.h"
#include "ui/panes/table.h"

static void hint_calls(struct hints *hints)
{
    hints_add(hints, HINT_MAIN, ACTION_HOT_PATH, "hot path");
    hints_add(hints, HINT_MAIN, ACTION_VARY,
              hints->browser->query.inverted ? "top down" : "invert");
    rows_hint(hints);
}

/* Two files laid end to end have no call tree in common. */
static bool has_calls(const struct view *view)
{
    return pane_has_stacks(view) && !view->query.baseline.to_rest;
}

/* The cursor starts on the function itself. */
static void arrive_at_focus(struct browser *browser, const struct view *before)
{
    const struct view *view = browser->view;
    rows_arrive(browser, before);
    if (browser->query.selected && view_find_row(view, browser->query.selected) != ROW_NONE)
        return;
    VEC_FOR_EACH (row, &view->rows)
        if (row->kind == ROW_KEYS)
            scroller_jump(&browser->list, (size_t)(row - view->rows.items));
}

const struct pane tree_pane = {VIEW_TREE,   "Tree",     ACTION_VIEW_TREE, NULL,
                               rows_arrive, table_draw, rows_act,         rows_hint};

const struct pane functions_pane = {VIEW_FUNCTIONS, "Functions", ACTION_VIEW_FUNCTIONS,
                                    NULL,           rows_arrive, table_draw,
                                    rows_act,       rows_hint};

const struct pane calls_pane = {VIEW_CALLS,  "Calls",    ACTION_VIEW_CALLS, has_calls,
                                rows_arrive, table_draw, rows_act,          hint_calls};

const struct pane focus_pane = {VIEW_FOCUS,      NULL,       ACTION_NONE, has_calls,
                                arrive_at_focus, table_draw, rows_act,    rows_hint};
