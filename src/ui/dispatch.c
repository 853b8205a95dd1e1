#include "ui/dispatch.h"

#include "ui/baseline.h"
#include "ui/clocks.h"
#include "ui/frame/frame.h"
#include "ui/frame/notices.h"
#include "ui/panes/pane.h"
#include "ui/search.h"
#include "ui/settings.h"
#include "ui/time_window.h"

#include <string.h>

static void go_back(struct browser *browser)
{
    const struct pane *pane = pane_shown(browser);
    if ((pane->back && pane->back(browser)) || search_clear(browser))
        return;
    if (browser->trail.steps.count)
        trail_go_back(browser, browser->trail.steps.count - 1);
    else if (!pane->tab)
        pane_switch(browser, &tree_pane);
    else
        notices_dismiss(browser);
}

static void reset(struct browser *browser)
{
    trail_go_back(browser, 0);
    map_deinit(&browser->query.folds);
    browser->query.fold_rule = FOLD_HOT;
    browser->query.inverted = false;
    browser->query.window = browser->first_window;
    browser->query.selected = browser->query.zoom = browser->moment = browser->anchor = 0;
    if (pane_shown(browser)->tab)
        browser->query.function = 0;
    search_clear(browser);
    browser->list = (struct scroller){0};
    browser_ask(browser);
}

static struct error *open_named(struct browser *browser, const char *text)
{
    SCOPED(free) char *path = prompt_path(text);
    if (!*path || strcmp(path, "-") == 0)
        return error_new("type the name of a file");
    SCOPED_VALUE(query_deinit) struct query query;
    query_init(&query);
    struct engine *engine;
    TRY(browser->options->open_file(browser->options->context, path, &engine, &query));
    browser_start(browser, engine, &query);
    browser->owns_engine = true;
    return NULL;
}

static void open_file(struct browser *browser)
{
    static const struct prompt_kind prompt = {"Open", .accept = open_named};
    prompt_open(&browser->prompt, &prompt, "");
}

static void redraw(struct browser *browser)
{
    terminal_repaint(browser->terminal);
}

static void suspend(struct browser *browser)
{
    browser->is_done |= !terminal_suspend(browser->terminal);
}

static void quit(struct browser *browser)
{
    browser->is_done = true;
}

static void interrupt(struct browser *browser)
{
    if (browser->status.collecting && !browser->status.live && !browser->has_stopped_loading) {
        browser->has_stopped_loading = true;
        engine_stop(browser->engine);
    } else {
        quit(browser);
    }
}

static bool is_live(const struct browser *browser)
{
    return browser->status.live && browser->status.collecting;
}

static bool can_pause(const struct browser *browser)
{
    return browser->status.collecting || browser->query.window.end;
}

static bool has_time(const struct browser *browser)
{
    const struct view *view = browser->view;
    return !view->query.baseline.to_rest &&
           (browser->status.collecting || time_is_known(view->history_end - view->history_start));
}

static bool keeps_output(const struct browser *browser)
{
    return browser->status.keeps_output;
}

static bool has_events(const struct browser *browser)
{
    return browser->view->events.count > 1;
}

static bool can_open(const struct browser *browser)
{
    return browser->options->open_file;
}

/* When a key that was typed ahead may act. */
enum turn {
    AFTER_VIEW, /* once the view answers the query */
    AFTER_VIEW_AND_SAVE,
    AFTER_SAVE,
    AT_ONCE, /* ahead of all that waits, and also while typing */
};

/* An action with no `run` here is the pane's. */
static const struct handler {
    void (*run)(struct browser *browser);
    bool (*is_offered)(const struct browser *browser);
    const char *refusal; /* when it is not */
    enum turn turn;
} handlers[ACTION_COUNT] = {
    [ACTION_FILTER] = {trail_prompt_filter},
    [ACTION_SEARCH] = {search_prompt},
    [ACTION_BACK] = {go_back},
    [ACTION_RESET] = {reset},
    [ACTION_VIEW_CALLS] = {.refusal = "A call tree needs call stacks, and one file at a time."},
    [ACTION_VIEW_FLAME] = {.refusal = "These samples have no call stacks."},
    [ACTION_VIEW_TIMELINE] = {.refusal = "These samples have no times."},
    [ACTION_VIEW_COUNTERS] = {.refusal = "Nothing was counted beside these samples."},
    [ACTION_OUTPUT] = {NULL, keeps_output, "ptop did not launch a command."},
    [ACTION_PERCENTAGE] = {settings_switch_percentage},
    [ACTION_FULL_NAMES] = {settings_switch_full_names},
    [ACTION_INLINES] = {settings_switch_inlines},
    [ACTION_NEXT_EVENT] = {settings_next_event, has_events, "There is only one event."},
    [ACTION_PREVIOUS_EVENT] = {settings_previous_event, has_events, "There is only one event."},
    [ACTION_SIDE_BY_SIDE] = {settings_switch_side_by_side, has_events, "There is only one event."},
    [ACTION_CLOCK] = {clocks_next, clocks_exist, "This run did not measure waits; --off-cpu does."},
    [ACTION_BASELINE] = {baseline_switch, has_time, "These samples have no times."},
    [ACTION_PAUSE] = {time_window_pause, can_pause, "No more data is coming."},
    [ACTION_WINDOW] = {time_window_resize, has_time, "These samples have no times."},
    [ACTION_EARLIER] = {time_window_earlier, has_time, "These samples have no times."},
    [ACTION_LATER] = {time_window_later, has_time, "These samples have no times."},
    [ACTION_FORGET] = {time_window_forget, is_live, "Only a live run has a history to forget."},
    [ACTION_SAVE] = {save_begin, .turn = AFTER_VIEW_AND_SAVE},
    [ACTION_OPEN] = {open_file, can_open, "Files open from 'ptop report'.", AFTER_VIEW_AND_SAVE},
    [ACTION_REDRAW] = {redraw, .turn = AT_ONCE},
    [ACTION_SUSPEND] = {suspend, .turn = AT_ONCE},
    [ACTION_INTERRUPT] = {interrupt, .turn = AT_ONCE},
    [ACTION_QUIT] = {quit, .turn = AFTER_SAVE},
};

bool dispatch_offers(const struct browser *browser, enum action action)
{
    const struct pane *pane = pane_for_action(action);
    if (action != ACTION_NONE && pane && pane->exists)
        return pane->exists(browser->view);
    return !handlers[action].is_offered || handlers[action].is_offered(browser);
}

static bool has_its_turn(const struct browser *browser, enum action action)
{
    enum turn turn = handlers[action].turn;
    bool needs_view = turn == AFTER_VIEW || turn == AFTER_VIEW_AND_SAVE;
    bool needs_save = turn == AFTER_SAVE || turn == AFTER_VIEW_AND_SAVE;
    return (!needs_view || browser_is_current(browser)) &&
           (!needs_save || browser->save.stage == SAVE_IDLE);
}

void dispatch_action(struct browser *browser, enum action action)
{
    const struct handler *handler = &handlers[action];
    if (action == ACTION_NONE || !has_its_turn(browser, action))
        return;
    if (handler->turn != AT_ONCE && browser->sheet.kind && sheet_act(browser, action))
        return;
    if (!dispatch_offers(browser, action)) {
        if (handler->refusal)
            browser_say(browser, STYLE_PLAIN, "%s", handler->refusal);
    } else if (handler->run) {
        handler->run(browser);
    } else if (sheet_for_action(action)) {
        sheet_open(&browser->sheet, sheet_for_action(action));
    } else if (pane_for_action(action)) {
        pane_switch(browser, pane_for_action(action));
    } else {
        pane_shown(browser)->act(browser, action);
    }
}

static void click(struct browser *browser, struct input input)
{
    for (size_t i = browser->zones.count; i--;) {
        struct zone zone = browser->zones.items[i];
        if (area_holds(zone.area, input.x, input.y)) {
            browser->click_x = input.x;
            zone.click(browser, zone.argument);
            return;
        }
    }
}

static enum action action_of(const struct browser *browser, struct input input)
{
    return keymap_action(browser->keymap, input.key, false);
}

static bool is_ready_for(struct browser *browser, struct input input)
{
    if (browser->prompt.kind)
        return true;
    if (!has_its_turn(browser, action_of(browser, input)))
        return false;
    /* What a key or a click does depends on the layout, which may then ask for another view. */
    if (browser->needs_layout && browser->view)
        frame_draw(browser);
    return has_its_turn(browser, action_of(browser, input));
}

static struct input take_typed(struct browser *browser, size_t index)
{
    struct input *at = &browser->typed.items[index], input = *at;
    memmove(at, at + 1, (--browser->typed.count - index) * sizeof *at);
    return input;
}

/* Esc and a character typed quickly arrive like that character with Alt. */
static void split_unbound_alt(struct browser *browser)
{
    key_code *key = &browser->typed.items[0].key;
    if (*key & INPUT_ALT && !keymap_action(browser->keymap, *key, browser->prompt.kind)) {
        *key &= ~(key_code)INPUT_ALT;
        input_list_insert(&browser->typed, 0, (struct input){INPUT_ESCAPE});
    }
}

void dispatch_typed(struct browser *browser)
{
    while (browser->typed.count && !browser->is_done) {
        split_unbound_alt(browser);
        if (!is_ready_for(browser, browser->typed.items[0]))
            break;
        struct input input = take_typed(browser, 0);
        enum action action = action_of(browser, input);
        free(TAKE(browser->message));
        if (browser->prompt.kind && (handlers[action].turn != AT_ONCE || key_is_text(input.key)))
            prompt_type(browser, input.key);
        else if (input.key == INPUT_CLICK)
            click(browser, input);
        else
            dispatch_action(browser, action);
        browser->needs_layout |= actions[action].group != GROUP_MOVE;
    }
    for (size_t i = 0; i < browser->typed.count && !browser->is_done; i++) {
        struct input input = browser->typed.items[i];
        if (handlers[action_of(browser, input)].turn == AT_ONCE && !key_is_text(input.key))
            dispatch_action(browser, action_of(browser, take_typed(browser, i--)));
    }
}
