#include "ui/search.h"

#include "model/filter.h"

static struct error *try_text(struct browser *browser, const char *text)
{
    SCOPED(free) char *term = xasprintf("under:%s", text);
    if (*text)
        TRY(filter_check(term));
    free(browser->query.search);
    browser->query.search = *text ? xstrdup(text) : NULL;
    browser_ask(browser);
    return NULL;
}

static void follow_typing(struct browser *browser, const char *text)
{
    SCOPED(error_destroy) struct error *unfinished = try_text(browser, text);
}

bool search_clear(struct browser *browser)
{
    if (!browser->query.search)
        return false;
    follow_typing(browser, "");
    return true;
}

static void cancel(struct browser *browser)
{
    search_clear(browser);
}

void search_prompt(struct browser *browser)
{
    static const struct prompt_kind prompt = {"Search", .change = follow_typing, .cancel = cancel,
                                              .accept = try_text};
    prompt_open(&browser->prompt, &prompt, "");
}

void search_draw(struct browser *browser, struct area *area)
{
    const struct view *view = browser->view;
    if (!view->query.search)
        return;
    struct pen pen = pen_at(&browser->canvas, area_take_bottom(area, 1), 0);
    pen_split(&pen, 1);
    pen_printf(&pen, STYLE_MATCH, " %s ", view->query.search);
    pen_printf(&pen, STYLE_STRONG, " %.1f%%", view_percent(view, view->matched_period));
    pen_text(&pen, STYLE_FAINT, " is in or under a match");
}
