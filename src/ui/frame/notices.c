#include "ui/frame/notices.h"

/* Advice comes first: it is what the user can act on. NULL follows the last. */
static const char *notice_at(const struct view *view, size_t index)
{
    if (index < view->advice.count)
        return view->advice.items[index];
    index -= view->advice.count;
    return index < view->notices.count ? view->notices.items[index] : NULL;
}

void notices_draw(struct browser *browser, struct area *area)
{
    const char *first = NULL, *text;
    size_t unseen = 0;
    for (size_t i = 0; (text = notice_at(browser->view, i)); i++)
        if (!map_find(&browser->seen_notices, hash_text(text)) && !unseen++)
            first = text;
    if (!first)
        return;
    struct area line = area_take_bottom(area, 1);
    struct pen pen = pen_at(&browser->canvas, line, 0);
    pen_text(&pen, STYLE_WARNING, " • ");
    if (unseen > 1 || columns_of(first) > pen_room(&pen)) {
        struct key_name key = browser_key(browser, ACTION_DETAILS);
        SCOPED(free)
        char *more = unseen > 1 ? xasprintf(" %s: %zu more ", key.text, unseen - 1)
                                : xasprintf(" %s: more ", key.text);
        pen_right(&pen, STYLE_FAINT, more);
    }
    pen_text(&pen, STYLE_WARNING, first);
    browser_add_button(browser, line, ACTION_DETAILS);
}

void notices_dismiss(struct browser *browser)
{
    const char *text;
    for (size_t i = 0; (text = notice_at(browser->view, i)); i++)
        map_at(&browser->seen_notices, hash_text(text));
}
