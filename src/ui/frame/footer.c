#include "ui/frame/footer.h"

#include "ui/clocks.h"
#include "ui/dispatch.h"
#include "ui/panes/pane.h"

#include <string.h>

void hints_add(struct hints *hints, enum hint_rank rank, enum action action, const char *label)
{
    struct key_name key = browser_key(hints->browser, action);
    if (*key.text && dispatch_offers(hints->browser, action))
        phrases_add(&hints->phrases, action, rank, STYLE_PLAIN, "%s %s", key.text, label);
}

static void add_browsing_hints(struct hints *hints)
{
    const struct browser *browser = hints->browser;
    hints_add(hints, HINT_VITAL, ACTION_HELP, "help");
    hints_add(hints, HINT_MAIN, ACTION_FILTER, "filter");
    pane_shown(browser)->hint(hints);
    if (browser->trail.steps.count)
        hints_add(hints, HINT_VITAL, ACTION_BACK, "back");
    hints_add(hints, HINT_MAIN, ACTION_PAUSE,
              !browser->query.window.end   ? "pause"
              : browser->status.collecting ? "resume"
                                           : "newest");
    hints_add(hints, HINT_USEFUL, ACTION_OUTPUT, "output");
    hints_add(hints, HINT_USEFUL, ACTION_CLOCK, clocks_next_name(browser->view));
    hints_add(hints, HINT_USEFUL, ACTION_NEXT_EVENT, "event");
    hints_add(hints, HINT_EXTRA, ACTION_WINDOW, "window");
    hints_add(hints, HINT_USEFUL, ACTION_DETAILS, "details");
    hints_add(hints, HINT_MAIN, ACTION_SAVE, "save");
    hints_add(hints, HINT_VITAL, ACTION_QUIT, "quit");
}

void footer_draw(struct browser *browser, struct pen pen)
{
    enum { GAP = 2 };
    struct hints hints = {browser};
    if (browser->sheet.kind)
        sheet_hint(&hints);
    else
        add_browsing_hints(&hints);
    phrases_fit(&hints.phrases, pen_room(&pen), GAP);
    VEC_FOR_EACH (hint, &hints.phrases.list) {
        int start = pen.x, key_length = (int)strcspn(hint->text, " ");
        pen_printf(&pen, STYLE_ACCENT, "%.*s", key_length, hint->text);
        pen_text(&pen, STYLE_FAINT, hint->text + key_length);
        browser_add_button(browser, pen_trace(&pen, start), (enum action)hint->tag);
        pen_split(&pen, GAP);
    }
    phrases_deinit(&hints.phrases);
}
