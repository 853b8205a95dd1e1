#include "ui/panes/rows.h"

#include "model/filter.h"

const struct row *rows_selected(const struct browser *browser)
{
    size_t index = browser->list.selected;
    bool exists = index < browser->view->rows.count && !browser->cover;
    return exists ? &browser->view->rows.items[index] : NULL;
}

const struct key_value *row_key(const struct row *row, enum sort_key key)
{
    for (size_t i = 0; row && i < row->key_count; i++)
        if (row->keys[i].key == key)
            return &row->keys[i];
    return NULL;
}

const struct key_value *row_inherited_key(const struct view *view, const struct row *row,
                                          enum sort_key key)
{
    while (row && !row_key(row, key))
        row = row->parent == ROW_NONE ? NULL : &view->rows.items[row->parent];
    return row_key(row, key);
}

void rows_select(struct browser *browser, size_t index)
{
    scroller_select(&browser->list, index);
    const struct row *row = rows_selected(browser);
    browser->query.selected = row ? row->id : 0;
    browser_hold(browser);
}

static uint32_t find_function(const struct view *view, uint64_t function)
{
    const struct row *best = NULL;
    VEC_FOR_EACH (row, &view->rows)
        if (function && row->function == function && (!best || row_weight(row) > row_weight(best)))
            best = row;
    return best ? (uint32_t)(best - view->rows.items) : ROW_NONE;
}

/* Keeps open what the engine opened along the hot path, and goes to its end. */
static void adopt_hot_path(struct browser *browser)
{
    const struct view *view = browser->view;
    struct query *query = &browser->query;
    VEC_FOR_EACH (row, &view->rows) {
        if (!row->on_hot_path)
            continue;
        scroller_jump(&browser->list, (size_t)(row - view->rows.items));
        query->selected = row->id;
        if (row->open)
            map_at(&query->folds, row->id)->number = FOLD_CHOICE_OPEN;
    }
    query->hot_path = 0;
    /* Or the engine's next view would follow the path afresh. */
    if (browser->status.collecting)
        browser_ask(browser);
}

/* The ancestor whose closing has hidden the row, or ROW_NONE. */
static uint32_t find_hiding_ancestor(const struct view *view, const struct view *before,
                                     size_t index)
{
    if (index >= before->rows.count)
        return ROW_NONE;
    for (uint32_t at = before->rows.items[index].parent; at != ROW_NONE;
         at = before->rows.items[at].parent) {
        uint32_t found = view_find_row(view, before->rows.items[at].id);
        if (found != ROW_NONE)
            return view->rows.items[found].open ? ROW_NONE : found;
    }
    return ROW_NONE;
}

void rows_arrive(struct browser *browser, const struct view *before)
{
    const struct view *view = browser->view;
    struct scroller *list = &browser->list;
    uint64_t *selected = &browser->query.selected;
    if (!before || before->query.view != view->query.view ||
        before->query.inverted != view->query.inverted ||
        before->query.function != view->query.function) {
        uint32_t found = view_find_row(view, *selected);
        if (found == ROW_NONE && view->query.view != VIEW_FOCUS)
            found = find_function(view, view->query.function);
        *list = (struct scroller){view->rows.count, .height = (int)view->query.page_rows};
        *selected = found == ROW_NONE ? 0 : view->rows.items[found].id;
        scroller_jump(list, found == ROW_NONE ? 0 : found);
        return;
    }
    uint32_t found = *selected ? view_find_row(view, *selected) : 0;
    if (found == ROW_NONE)
        found = find_hiding_ancestor(view, before, list->selected);
    scroller_follow(list, view->rows.count, found == ROW_NONE ? list->selected : found);
    /* A row that a half-typed filter hides may yet come back. */
    if (*selected && rows_selected(browser) && !browser->prompt.kind && browser_is_current(browser))
        *selected = rows_selected(browser)->id;
    if (view->query.hot_path && browser->query.hot_path)
        adopt_hot_path(browser);
}

static void fold(struct browser *browser, const struct row *row, bool open)
{
    if (!row->expandable || row->open == open)
        return;
    map_at(&browser->query.folds, row->id)->number = open ? FOLD_CHOICE_OPEN : FOLD_CHOICE_CLOSED;
    browser->query.selected = row->id;
    browser_ask(browser);
}

void rows_toggle(struct browser *browser, size_t index)
{
    rows_select(browser, index);
    const struct row *row = rows_selected(browser);
    fold(browser, row, !row->open);
}

static void fold_all(struct browser *browser, enum fold_rule rule)
{
    map_deinit(&browser->query.folds);
    browser->query.fold_rule = rule;
    browser_ask(browser);
}

static void keep_only(struct browser *browser, const struct row *row)
{
    SCOPED_VALUE(string_list_deinit) string_list terms = {0};
    view_drill_terms(browser->view, (uint32_t)browser->list.selected, &terms);
    browser->query.selected = row->id;
    if (trail_add_filters(browser, &terms))
        browser_ask(browser);
}

/* Takes `term`, which may be NULL. */
static void add_filter(struct browser *browser, char *term)
{
    if (term && trail_add_filters(browser, &(string_list){&term, 1}))
        browser_ask(browser);
    else
        browser_say(browser, STYLE_PLAIN, "There is no such filter to add for this row.");
    free(term);
}

static void keep_key(struct browser *browser, const struct row *row, enum sort_key key)
{
    const struct key_value *value = row_inherited_key(browser->view, row, key);
    add_filter(browser, value ? filter_term_for(value) : NULL);
}

static bool leads_to_focus(const struct view *view, const struct row *row)
{
    bool is_there = view->query.view == VIEW_FOCUS && row->function == view->query.function;
    return row->function && !is_there && !view->diff && focus_pane.exists(view);
}

static void go_to_match(struct browser *browser, bool forward)
{
    const struct view *view = browser->view;
    size_t count = view->rows.count;
    for (size_t step = 1; step <= count; step++) {
        size_t index = (browser->list.selected + (forward ? step : count - step)) % count;
        if (view->rows.items[index].matches) {
            scroller_jump(&browser->list, index);
            rows_select(browser, index);
            return;
        }
    }
    if (view->query.search)
        browser_say(browser, STYLE_PLAIN, "No open row matches; %s lists every function.",
                    browser_key(browser, ACTION_VIEW_FUNCTIONS).text);
    else
        browser_say(browser, STYLE_PLAIN, "%s searches first.",
                    browser_key(browser, ACTION_SEARCH).text);
}

static void invert(struct browser *browser, const struct row *row)
{
    struct query *query = &browser->query;
    if (query->view != VIEW_CALLS && query->view != VIEW_FLAME)
        return;
    query->inverted = !query->inverted;
    query->function = query->selected ? row->function : 0;
    browser_ask(browser);
}

static void annotate(struct browser *browser, const struct row *row)
{
    if (browser->query.baseline.to_rest) {
        browser_say(browser, STYLE_PLAIN, "Open one of the two files to see its code.");
        return;
    }
    /* A function's own code stands below it, among its callees. */
    if (row->kind == ROW_OWN_CODE)
        while (row > browser->view->rows.items && row->kind != ROW_KEYS)
            row--;
    if (!row->function) {
        browser_say(browser, STYLE_PLAIN, "Move to a function to see its source and assembly.");
        return;
    }
    if (!browser->has_annotated)
        browser->query.annotate_mode = ANNOTATE_SOURCE;
    browser->has_annotated = true;
    trail_visit(browser, VIEW_ANNOTATE, row->function, row_key(row, SORT_SYMBOL)->text);
}

void rows_act(struct browser *browser, enum action action)
{
    const struct row *row = rows_selected(browser);
    size_t index = browser->list.selected;
    if (!row)
        return;
    if (scroller_move(&browser->list, action)) {
        rows_select(browser, browser->list.selected);
        return;
    }
    switch (action) {
    case ACTION_LEFT:
        if (!row->open && row->parent != ROW_NONE)
            rows_select(browser, row->parent);
        fold(browser, row, false);
        break;
    case ACTION_RIGHT:
        if (row->open)
            rows_select(browser, index + 1);
        /* No samples land in it, so it has none to open into callers. */
        if (!row->self && row->kind == ROW_KEYS && leads_to_focus(browser->view, row))
            rows_act(browser, ACTION_DRILL);
        fold(browser, row, true);
        break;
    case ACTION_EXPAND:
    case ACTION_COLLAPSE:
        fold(browser, row, action == ACTION_EXPAND);
        break;
    case ACTION_TOGGLE:
        rows_toggle(browser, index);
        break;
    case ACTION_EXPAND_ALL:
    case ACTION_COLLAPSE_ALL:
        fold_all(browser, action == ACTION_EXPAND_ALL ? FOLD_OPEN : FOLD_CLOSED);
        break;
    case ACTION_DRILL:
    case ACTION_ONLY:
        if (action == ACTION_DRILL && leads_to_focus(browser->view, row)) {
            trail_visit(browser, VIEW_FOCUS, row->function, row_key(row, SORT_SYMBOL)->text);
            break;
        }
        if (row->kind != ROW_MORE && (action == ACTION_ONLY || browser->query.view != VIEW_FOCUS))
            keep_only(browser, row);
        if (browser->query.view != VIEW_FLAME)
            fold(browser, row, true);
        break;
    case ACTION_ANNOTATE:
        annotate(browser, row);
        break;
    case ACTION_HOT_PATH:
        browser->query.hot_path = browser->view->diff ? 0 : row->id;
        browser_ask(browser);
        break;
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        go_to_match(browser, action == ACTION_NEXT_MATCH);
        break;
    case ACTION_VARY:
        invert(browser, row);
        break;
    case ACTION_ONLY_COMM:
    case ACTION_ONLY_DSO:
        keep_key(browser, row, action == ACTION_ONLY_COMM ? SORT_COMM : SORT_DSO);
        break;
    case ACTION_EXCLUDE:
        add_filter(browser, view_exclude_term(browser->view, (uint32_t)index));
        break;
    case ACTION_SORT:
        columns_sort_by_next(browser);
        break;
    default:
        break;
    }
}

void rows_hint_drill(struct hints *hints)
{
    const struct view *view = hints->browser->view;
    const struct row *row = rows_selected(hints->browser);
    if (view->query.search)
        hints_add(hints, HINT_VITAL, ACTION_NEXT_MATCH, "next");
    if (row && leads_to_focus(view, row))
        hints_add(hints, HINT_MAIN, ACTION_DRILL,
                  view->query.view == VIEW_FOCUS ? "go there" : "calls");
    else if (row && row->key_count && view->query.view != VIEW_FOCUS)
        hints_add(hints, HINT_MAIN, ACTION_DRILL, "drill");
    if (row && (row->function || row->kind == ROW_OWN_CODE) && !view->query.baseline.to_rest)
        hints_add(hints, view->query.view == VIEW_FOCUS ? HINT_MAIN : HINT_USEFUL, ACTION_ANNOTATE,
                  "code");
}

void rows_hint(struct hints *hints)
{
    const struct row *row = rows_selected(hints->browser);
    if (row && row->expandable && !row->open)
        hints_add(hints, HINT_USEFUL, ACTION_RIGHT,
                  row->function && row->kind != ROW_CALLEE ? "callers" : "expand");
    rows_hint_drill(hints);
    hints_add(hints, HINT_USEFUL, ACTION_EXCLUDE, "exclude");
    if (query_is_table(&hints->browser->query))
        hints_add(hints, HINT_EXTRA, ACTION_SIDE_BY_SIDE, "all events");
    hints_add(hints, HINT_EXTRA, ACTION_OPTIONS, "options");
}
