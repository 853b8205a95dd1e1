/* The keys of the active keymap that are of use on this data. */
#include "ui/dispatch.h"

static void fill(struct browser *browser, struct sheet *sheet)
{
    for (enum action_group group = 0; group < ACTION_GROUP_COUNT; group++) {
        bool has_heading = false;
        for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++) {
            if (actions[action].group != group || !dispatch_offers(browser, action) ||
                !keymap_key(browser->keymap, action))
                continue;
            if (!has_heading)
                sheet_add_heading(sheet, action_group_titles[group]);
            has_heading = true;
            SCOPED(free) char *keys = keymap_key_names(browser->keymap, action, " ");
            sheet_add_line(sheet, (struct sheet_line){keys, actions[action].help, STYLE_ACCENT});
        }
    }
    sheet_add_heading(sheet, "Filters: all terms must hold");
    sheet_add(sheet, "TEXT", "The innermost function's name holds TEXT");
    sheet_add(sheet, "under:TEXT", "Any function on the stack does");
    sheet_add(sheet, "comm:TEXT dso:TEXT", "The thread's name, or the library's, does");
    sheet_add(sheet, "pid:N tid:N cpu:N", "The number is in a list such as 0,2-3");
    sheet_add(sheet, "=TEXT /TEXT/", "The exact name; a regular expression");
    sheet_add(sheet, "!TERM", "The term does not hold");
}

const struct sheet_kind help_sheet = {"Keys", ACTION_HELP, 84, 20, .fill = fill};
