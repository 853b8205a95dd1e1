/* The menu of levels, columns and order. Each choice takes effect at once. */
#include "ui/browser.h"

#include <string.h>

static size_t level_of(const struct key_list *levels, size_t key)
{
    size_t level = 0;
    while (level < levels->count && levels->keys[level] != key)
        level++;
    return level;
}

static void show_tree(struct browser *browser)
{
    browser->query.view = VIEW_TREE;
    browser_ask(browser);
}

/* A new level of threads or processors goes before those of code, where it is mostly wanted. */
static void toggle_level(struct browser *browser, size_t key)
{
    struct key_list *levels = &browser->query.levels;
    size_t level = level_of(levels, key);
    enum sort_key *keys = levels->keys;
    if (level == levels->count) {
        for (; level && !(sort_keys[key].traits & KEY_OF_CODE) &&
               sort_keys[keys[level - 1]].traits & KEY_OF_CODE;
             level--)
            keys[level] = keys[level - 1];
        keys[level] = (enum sort_key)key;
        levels->count++;
    } else if (levels->count > 1) {
        memmove(&keys[level], &keys[level + 1], (--levels->count - level) * sizeof *keys);
    }
    show_tree(browser);
}

static void shift_level(struct browser *browser, size_t key, bool later)
{
    struct key_list *levels = &browser->query.levels;
    size_t level = level_of(levels, key), other = later ? level + 1 : level - 1;
    if (level < levels->count && other < levels->count) {
        levels->keys[level] = levels->keys[other];
        levels->keys[other] = (enum sort_key)key;
        show_tree(browser);
    }
}

static void toggle_nesting(struct browser *browser, size_t unused)
{
    (void)unused;
    browser->query.hierarchy = !browser->query.hierarchy;
    show_tree(browser);
}

static void add_item(struct sheet *sheet, const char *mark, const char *text,
                     void (*choose)(struct browser *, size_t), size_t argument)
{
    sheet_add_line(sheet,
                   (struct sheet_line){mark, text, STYLE_ACCENT, STYLE_PLAIN, choose, argument,
                                       choose == toggle_level ? shift_level : NULL});
}

static void fill(struct browser *browser, struct sheet *sheet)
{
    const struct query *query = &browser->query;
    SCOPED(free) char *levels = key_list_text(&query->levels);
    SCOPED(free) char *heading = xasprintf("Levels of the tree: %s", levels);
    sheet_add_heading(sheet, heading);
    for (size_t key = 0; key < SORT_KEY_COUNT; key++) {
        size_t level = level_of(&query->levels, key);
        if (level == query->levels.count &&
            key_list_has(&browser->view->absent_keys, (enum sort_key)key))
            continue;
        SCOPED(free)
        char *mark = xasprintf(level < query->levels.count ? "[%zu]" : "[ ]", level + 1);
        SCOPED(free) char *text = xasprintf("%-12s %s", sort_keys[key].name, sort_keys[key].help);
        add_item(sheet, mark, text, toggle_level, key);
    }
    add_item(sheet, query->hierarchy ? "[x]" : "[ ]", "Nest the levels", toggle_nesting, 0);

    sheet_add_heading(sheet, "Columns");
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        if (column_description(browser->view, id))
            add_item(sheet, column_is_wanted(browser, id) ? "[x]" : "[ ]",
                     column_description(browser->view, id), column_toggle, id);

    sheet_add_heading(sheet, "Order");
    static const char *const orders[ROW_ORDER_COUNT] = {"By size", "By total", "By name"};
    for (size_t order = 0; order < ROW_ORDER_COUNT; order++)
        if (order != ORDER_TOTAL || browser->view->has_totals)
            add_item(sheet, query->order == order ? "(•)" : "( )", orders[order], columns_sort_by,
                     order);
}

const struct sheet_kind options_sheet = {"Options", ACTION_OPTIONS, 64, 5, .fill = fill};
