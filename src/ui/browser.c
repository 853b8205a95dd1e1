#include "ui/browser.h"

#include "base/clock.h"
#include "ui/clocks.h"
#include "ui/dispatch.h"
#include "ui/frame/frame.h"
#include "ui/panes/pane.h"

#define HOLD_TIME (700 * NS_PER_MS)
#define MESSAGE_TIME (5 * NS_PER_SECOND)

static void drop_engine(struct browser *browser)
{
    if (!browser->engine)
        return;
    if (browser->owns_engine)
        engine_destroy(browser->engine);
    view_destroy(TAKE(browser->view));
    query_deinit(&browser->query);
    trail_deinit(&browser->trail);
}

void browser_start(struct browser *browser, struct engine *engine, const struct query *query)
{
    drop_engine(browser);
    browser->engine = engine;
    query_copy(&browser->query, query);
    if (browser->query.fold_rule == FOLD_LEVELS)
        browser->query.fold_rule = FOLD_HOT;
    frame_guess_page(&browser->canvas, &browser->query);
    browser->first_window = (struct window){.length = query->window.length};
    browser->list = (struct scroller){0};
    browser->answered = browser->moment = browser->anchor = 0;
    browser->has_stopped_loading = false;
    trail_init(&browser->trail, &browser->query);
    browser_ask(browser);
}

void browser_deinit(struct browser *browser)
{
    drop_engine(browser);
    VEC_FREE(&browser->typed);
    prompt_deinit(&browser->prompt);
    sheet_close(&browser->sheet);
    save_deinit(&browser->save);
    map_deinit(&browser->seen_notices);
    free(browser->message);
    canvas_deinit(&browser->canvas);
    VEC_FREE(&browser->zones);
}

void browser_ask(struct browser *browser)
{
    browser->has_unsent_changes = true;
}

void browser_send(struct browser *browser)
{
    if (!browser->has_unsent_changes)
        return;
    browser->asked = engine_set_query(browser->engine, &browser->query);
    browser->has_unsent_changes = browser->missed_view = false;
}

bool browser_is_current(const struct browser *browser)
{
    return !browser->has_unsent_changes && browser->answered == browser->asked;
}

void browser_receive(struct browser *browser)
{
    struct engine_update update = engine_take(browser->engine);
    browser->status = update.status;
    if (update.store)
        save_write(browser, update.store);
    if (!update.view)
        return;
    if (browser->hold_until && browser_is_current(browser)) {
        browser->missed_view = true;
        view_destroy(update.view);
        return;
    }
    SCOPED(view_destroy) struct view *before = browser->view;
    browser->view = update.view;
    browser->answered = update.query_serial;
    /* The engine has found the function that the command line named. */
    if (browser->query.function_name && browser->view->query.function) {
        browser->query.function = browser->view->query.function;
        free(TAKE(browser->query.function_name));
    }
    browser->needs_layout = true;
    pane_arrive(browser, before);
    clocks_arrive(browser);
}

void browser_hold(struct browser *browser)
{
    if (browser->status.collecting)
        browser->hold_until = clock_now() + HOLD_TIME;
}

uint64_t browser_tick(struct browser *browser)
{
    uint64_t now = clock_now();
    if (browser->hold_until && now >= browser->hold_until) {
        browser->hold_until = 0;
        /* The engine must also learn which row to keep in sight as the shares change. */
        if (browser->missed_view || !browser->query.window.end)
            browser_ask(browser);
    }
    if (browser->message && now >= browser->message_until)
        free(TAKE(browser->message));
    return MIN(browser->hold_until ? browser->hold_until : UINT64_MAX,
               browser->message ? browser->message_until : UINT64_MAX);
}

void browser_say(struct browser *browser, enum style style, const char *format, ...)
{
    free(browser->message);
    browser->message = FORMATTED(format);
    browser->message_style = style;
    browser->message_until = style == STYLE_BAD ? UINT64_MAX : clock_now() + MESSAGE_TIME;
}

char *browser_error_text(struct error *error)
{
    SCOPED_VALUE(string_list_deinit) string_list lines = {0};
    string_list_split(&lines, error->message, '\n');
    error_destroy(error);
    struct buffer text = {0};
    VEC_FOR_EACH (line, &lines)
        buffer_printf(&text, "%s%s", text.size ? "; " : "", *line);
    return buffer_release(&text);
}

struct key_name browser_key(const struct browser *browser, enum action action)
{
    key_code key = keymap_key(browser->keymap, action);
    return key ? key_name_of(key) : (struct key_name){0};
}

static void press(struct browser *browser, size_t action)
{
    dispatch_action(browser, (enum action)action);
}

void browser_add_button(struct browser *browser, struct area area, enum action action)
{
    VEC_PUSH(&browser->zones, (struct zone){area, press, action});
}
