#include "ui/settings.h"

static void flip(struct browser *browser, bool *setting, const char *when_on, const char *when_off)
{
    *setting = !*setting;
    browser_say(browser, STYLE_PLAIN, "%s", *setting ? when_on : when_off);
    browser_ask(browser);
}

void settings_switch_percentage(struct browser *browser)
{
    flip(browser, &browser->query.absolute, "Absolute: percentages are of all samples.",
         "Relative: percentages are of the samples that pass the filters.");
}

void settings_switch_full_names(struct browser *browser)
{
    flip(browser, &browser->query.full_names, "Full names, with parameters and template arguments.",
         "Short names.");
}

void settings_switch_inlines(struct browser *browser)
{
    flip(browser, &browser->query.inlines,
         "Inlined functions are frames of their own, where debug information has them.",
         "Inlined code counts for the function that holds it.");
}

void settings_switch_side_by_side(struct browser *browser)
{
    flip(browser, &browser->query.side_by_side,
         "The tree and the functions show the events side by side.", "One event at a time.");
}

void settings_choose_event(struct browser *browser, size_t event)
{
    browser->query.event = (uint16_t)(event % browser->view->events.count);
    /* The row under the cursor may count for nothing there. */
    browser->query.selected = 0;
    browser_ask(browser);
}

void settings_next_event(struct browser *browser)
{
    settings_choose_event(browser, browser->query.event + 1U);
}

void settings_previous_event(struct browser *browser)
{
    settings_choose_event(browser, browser->query.event + browser->view->events.count - 1);
}
