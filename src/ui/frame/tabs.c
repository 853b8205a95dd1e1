#include "ui/frame/tabs.h"

#include "ui/dispatch.h"
#include "ui/frame/phrases.h"
#include "ui/panes/pane.h"
#include "ui/settings.h"

static void draw_events(struct browser *browser, struct pen *pen)
{
    const struct view *view = browser->view;
    SCOPED_VALUE(phrases_deinit) struct phrases phrases = {0};
    for (size_t i = 0; i < view->events.count; i++) {
        bool is_shown = i == view->query.event;
        phrases_add(&phrases, i, is_shown, is_shown ? STYLE_ACCENT : STYLE_FAINT,
                    is_shown ? "[%s]" : "%s", view->events.items[i].name);
    }
    phrases_fit(&phrases, pen_room(pen) - 1, 2);
    for (size_t i = phrases.list.count; i--;) {
        const struct phrase *phrase = &phrases.list.items[i];
        int end = pen->end;
        pen_right(pen, phrase->style, phrase->text);
        VEC_PUSH(&browser->zones, (struct zone){{pen->end, pen->y, end - pen->end, 1},
                                                settings_choose_event,
                                                phrase->tag});
        pen->end -= 2;
    }
}

void tabs_draw(struct browser *browser, struct pen pen)
{
    const struct view *view = browser->view;
    pen.x = 0;
    for (const struct pane *const *pane = panes; *pane; pane++) {
        if (!(*pane)->tab || !dispatch_offers(browser, (*pane)->action))
            continue;
        int start = pen.x;
        struct key_name key = browser_key(browser, (*pane)->action);
        if (*pane == pane_shown(browser)) {
            pen_printf(&pen, STYLE_TAB, " %s %s ", key.text, (*pane)->tab);
        } else {
            pen_printf(&pen, STYLE_ACCENT, " %s", key.text);
            pen_printf(&pen, STYLE_PLAIN, " %s ", (*pane)->tab);
        }
        browser_add_button(browser, pen_trace(&pen, start), (*pane)->action);
    }
    if (view->events.count > 1)
        draw_events(browser, &pen);
    if (view->query.absolute && view->query.filters.count && pen_room(&pen) > 10)
        pen_right(&pen, STYLE_FAINT, "absolute");
}
