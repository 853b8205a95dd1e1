#include "ui/clocks.h"

#include "ui/settings.h"

#include <string.h>

enum clock { ON_CPU, OFF_CPU, WALL, CLOCK_COUNT };

static const struct {
    const char *event, *name, *meaning;
} clocks[CLOCK_COUNT] = {
    [ON_CPU] = {NULL, "on CPU", "On CPU: where threads run."},
    [OFF_CPU] = {EVENT_OFF_CPU, "waits", "Off CPU: where threads wait, and for how long."},
    [WALL] = {EVENT_WALL_CLOCK, "wall clock", "Wall clock: running and waiting together."},
};

static enum clock clock_of(const struct view *view, size_t event)
{
    for (enum clock clock = OFF_CPU; event < view->events.count && clock < CLOCK_COUNT; clock++)
        if (strcmp(view->events.items[event].name, clocks[clock].event) == 0)
            return clock;
    return ON_CPU;
}

/* The number of events where there is none. */
static size_t event_of(const struct view *view, enum clock clock)
{
    size_t event = 0;
    while (event < view->events.count && clock_of(view, event) != clock)
        event++;
    return event;
}

static bool has_clock(const struct view *view, enum clock clock)
{
    return event_of(view, clock) < view->events.count;
}

static enum clock next_clock(const struct view *view)
{
    enum clock next = (clock_of(view, view->query.event) + 1) % CLOCK_COUNT;
    return next == WALL && !has_clock(view, WALL) ? ON_CPU : next;
}

static void show(struct browser *browser, enum clock clock)
{
    if (!has_clock(browser->view, clock))
        return;
    settings_choose_event(browser, event_of(browser->view, clock));
    browser_say(browser, STYLE_PLAIN, "%s", clocks[clock].meaning);
}

bool clocks_exist(const struct browser *browser)
{
    return has_clock(browser->view, OFF_CPU) ||
           (browser->status.live && browser->status.collecting);
}

void clocks_next(struct browser *browser)
{
    if (has_clock(browser->view, OFF_CPU)) {
        show(browser, next_clock(browser->view));
        return;
    }
    engine_add_off_cpu(browser->engine);
    browser->awaits_off_cpu = true;
    browser_ask(browser);
}

void clocks_arrive(struct browser *browser)
{
    if (!browser->awaits_off_cpu || !browser_is_current(browser))
        return;
    browser->awaits_off_cpu = false;
    show(browser, OFF_CPU);
    if (has_clock(browser->view, OFF_CPU))
        browser_say(browser, STYLE_PLAIN, "Measuring where threads wait, from now on.");
    else
        browser_say(browser, STYLE_BAD, "Waits cannot be measured in this run; %s has the details.",
                    browser_key(browser, ACTION_DETAILS).text);
}

const char *clocks_next_name(const struct view *view)
{
    return clocks[next_clock(view)].name;
}

const char *clocks_busy_unit(const struct view *view)
{
    return clock_of(view, view->query.event) == ON_CPU ? "CPUs" : "Threads";
}
