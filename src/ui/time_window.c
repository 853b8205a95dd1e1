#include "ui/time_window.h"

#include "base/clock.h"
#include "base/number.h"

static const uint64_t lengths[] = {
    1 * NS_PER_SECOND,  3 * NS_PER_SECOND,   10 * NS_PER_SECOND,   30 * NS_PER_SECOND,
    60 * NS_PER_SECOND, 300 * NS_PER_SECOND, 1800 * NS_PER_SECOND,
};

static uint64_t history_of(const struct view *view)
{
    return view->history_end - view->history_start;
}

static void show_window(struct browser *browser)
{
    if (!browser->query.window.end)
        trail_drop(&browser->trail, STEP_SETS_RANGE);
    browser_ask(browser);
}

bool time_window_is_paused(const struct browser *browser)
{
    return browser->status.collecting && browser->view->query.window.end;
}

void time_window_pause(struct browser *browser)
{
    struct window *window = &browser->query.window;
    window->end = window->end ? 0 : MAX(browser->view->sums.end, 1);
    show_window(browser);
}

void time_window_resize(struct browser *browser)
{
    struct window *window = &browser->query.window;
    /* Lengths beyond the history would all look alike. */
    uint64_t longest = history_of(browser->view);
    if (browser->status.collecting)
        longest = MAX(longest, 60 * NS_PER_SECOND);
    size_t next = 0;
    while (next < ARRAY_LENGTH(lengths) && lengths[next] <= window->length)
        next++;
    window->length = next < ARRAY_LENGTH(lengths) && lengths[next] <= longest ? lengths[next] : 0;
    if (!window->length && !browser->status.collecting)
        window->end = 0;
    show_window(browser);
}

void time_window_earlier(struct browser *browser)
{
    const struct view *view = browser->view;
    struct window *window = &browser->query.window;
    if (view->sums.start > view->history_start) {
        window->end = MAX(view->sums.start, view->history_start + window->length);
    } else if (!window->length && history_of(view) > 2 * lengths[0]) {
        /* The whole run cannot move, so the first step takes a part of it. */
        window->length = lengths[0];
        for (size_t i = 0; i < ARRAY_LENGTH(lengths) && lengths[i] <= history_of(view) / 4; i++)
            window->length = lengths[i];
        window->end = view->sums.end;
    } else {
        browser_say(browser, STYLE_PLAIN, "This is the start of the history.");
        return;
    }
    show_window(browser);
}

void time_window_later(struct browser *browser)
{
    struct window *window = &browser->query.window;
    if (!window->end) {
        browser_say(browser, STYLE_PLAIN, "This is the newest data.");
        return;
    }
    window->end = browser->view->sums.end + window->length;
    if (!window->length || window->end >= browser->view->history_end)
        window->end = 0;
    show_window(browser);
}

void time_window_forget(struct browser *browser)
{
    engine_forget(browser->engine);
    browser->query.baseline = (struct baseline){0};
    browser->moment = browser->anchor = 0;
    browser->query.window.end = 0;
    show_window(browser);
    browser_say(browser, STYLE_PLAIN, "The history starts afresh.");
}

char *time_window_text(const struct browser *browser)
{
    const struct view *view = browser->view;
    const struct selection_sums *sums = &view->sums;
    struct window window = view->query.window;
    if (!window.end && window.length && browser->status.collecting)
        return xasprintf("last %s", number_duration(window.length).text);
    if (!time_is_known(history_of(view)) || view->query.baseline.to_rest)
        return xstrdup("");
    if (sums->start <= view->history_start && sums->end >= view->history_end)
        return xasprintf("all %s", number_duration(history_of(view)).text);
    return xasprintf("%s to %s of %s", sums->start ? number_duration(sums->start).text : "0",
                     number_duration(sums->end).text, number_duration(view->history_end).text);
}
