#include "ui/frame/header.h"

#include "base/number.h"
#include "model/counters/summary.h"
#include "model/unit.h"
#include "ui/frame/phrases.h"
#include "ui/time_window.h"

#include <string.h>

enum { WIDE_TITLE = 130 };
enum place { TARGET, LEFT, RIGHT };

const struct view_event *header_event(const struct view *view)
{
    return view->query.event < view->events.count ? &view->events.items[view->query.event] : NULL;
}

int header_whole_percent(const struct view *view)
{
    const struct view_event *event = header_event(view);
    if (!event || !event->has_stacks || !view->sums.samples)
        return -1;
    return (int)MIN(100.0 * (double)view->sums.tally.whole_stacks / (double)view->sums.samples,
                    100);
}

bool header_leaves_health(const struct browser *browser)
{
    const struct counter_summary *counters = browser->view->counters;
    return browser->canvas.width < WIDE_TITLE && counters && counters->panels.count;
}

/* A command that is too long loses its folders first. */
static const char *target_within(const struct view *view, int width)
{
    const char *target = view_fact(view, FACT_TARGET);
    const char *slash = memrchr(target, '/', strcspn(target, " "));
    return slash && slash[1] && columns_of(target) > width ? slash + 1 : target;
}

static void add_subject(const struct browser *browser, struct phrases *phrases, int width)
{
    /* This much of the target is sure of a place. The rest gets what room is left. */
    int sure = MAX(width / 4, 14);
    const char *target = target_within(browser->view, sure);
    phrases_add(phrases, TARGET, 8, STYLE_STRONG, "%.*s", (int)columns_prefix(target, sure),
                target);
    const struct view_event *event = header_event(browser->view);
    if (event && event->frequency && width >= 90)
        phrases_add(phrases, LEFT, 5, STYLE_PLAIN, "%s %s Hz", event->name,
                    number_grouped(event->frequency).text);
    else if (event && strcmp(event->name, EVENT_UNNAMED) != 0)
        phrases_add(phrases, LEFT, 5, STYLE_PLAIN, "%s", event->name);
    const char *sampler = view_fact(browser->view, FACT_SAMPLER);
    if (*sampler)
        phrases_add(phrases, LEFT, 8, STYLE_WARNING, "by %s", sampler);
    SCOPED(free) char *window = time_window_text(browser);
    phrases_add(phrases, LEFT, 7, STYLE_PLAIN, "%s", window);
}

static void add_health(const struct browser *browser, struct phrases *phrases)
{
    const struct selection_sums *sums = &browser->view->sums;
    if (!header_event(browser->view))
        return;
    phrases_add(phrases, RIGHT, 6, STYLE_FAINT, "%s sample%s", number_grouped(sums->samples).text,
                sums->samples == 1 ? "" : "s");
    phrases_add(phrases, RIGHT, sums->tally.lost ? 9 : 4,
                sums->tally.lost ? STYLE_BAD : STYLE_FAINT, "%s lost",
                number_grouped(sums->tally.lost).text);
    if (sums->tally.throttled)
        phrases_add(phrases, RIGHT, 9, STYLE_WARNING, "%s throttled",
                    number_grouped(sums->tally.throttled).text);
    if (browser->status.awaits_names)
        phrases_add(phrases, RIGHT, 7, STYLE_WARNING, "fetching names");
    if (header_leaves_health(browser))
        return;
    int whole = header_whole_percent(browser->view);
    if (whole >= 0)
        phrases_add(phrases, RIGHT, 3, STYLE_FAINT, "%d%% whole stacks", whole);
    if (browser->status.live && browser->status.collecting && browser->status.own_cpus >= 0)
        phrases_add(phrases, RIGHT, 2, STYLE_FAINT, "ptop itself %.1f%%",
                    100 * browser->status.own_cpus);
}

void header_draw_title(struct browser *browser, struct pen pen)
{
    SCOPED_VALUE(phrases_deinit) struct phrases phrases = {0};
    add_subject(browser, &phrases, pen_room(&pen));
    add_health(browser, &phrases);
    pen_text(&pen, STYLE_ACCENT, "ptop  ");
    if (time_window_is_paused(browser)) {
        int start = pen.x;
        pen_text(&pen, STYLE_BANNER, " PAUSED ");
        browser_add_button(browser, pen_trace(&pen, start), ACTION_PAUSE);
        pen_split(&pen, 1);
    }
    int spare = phrases_fit(&phrases, pen_room(&pen), 3);

    const struct phrase *first = phrases.list.items, *end = first + phrases.list.count;
    for (; end > first && end[-1].tag == RIGHT; end--) {
        pen_right(&pen, end[-1].style, end[-1].text);
        if (end - 1 > first && end[-2].tag == RIGHT)
            pen_right(&pen, STYLE_FAINT, " · ");
    }
    for (const struct phrase *phrase = first; phrase < end; phrase++) {
        pen_text(&pen, STYLE_FAINT, phrase > first ? " · " : "");
        int room = columns_of(phrase->text) + MAX(spare, 0);
        const char *text =
            phrase->tag == TARGET ? target_within(browser->view, room) : phrase->text;
        struct pen cell = pen_split(&pen, MIN(columns_of(text), room));
        pen_text(&cell, phrase->style, text);
    }
}

static void draw_progress(struct browser *browser, struct pen pen)
{
    pen_printf(&pen, STYLE_PLAIN, " Loading %3.0f%% ", 100 * browser->status.progress);
    SCOPED(free)
    char *hint = xasprintf("  %s stops here ", browser_key(browser, ACTION_INTERRUPT).text);
    pen_right(&pen, STYLE_FAINT, hint);
    pen_bar(&pen, STYLE_BAR, browser->status.progress);
    pen_repeat(&pen, STYLE_FAINT, U'░', pen_room(&pen));
}

void header_draw_banner(struct browser *browser, struct area *area)
{
    const struct engine_status *status = &browser->status;
    if (status->collecting && status->progress >= 0)
        draw_progress(browser, pen_at(&browser->canvas, area_take_top(area, 1), 0));
    if (status->collecting || !*status->ending)
        return;
    struct area line = area_take_top(area, 1);
    enum style style = status->failed || status->exit_status > 0 ? STYLE_ALARM : STYLE_BANNER;
    canvas_fill(&browser->canvas, line, style);
    struct pen pen = pen_at(&browser->canvas, line, 0);
    pen_printf(&pen, style, " %s",
               browser->has_stopped_loading && !status->failed
                   ? "Reading was stopped; this is what had come by then"
                   : status->ending);
    SCOPED(free)
    char *hint = xasprintf("  %s shows its output ", browser_key(browser, ACTION_OUTPUT).text);
    if (status->keeps_output && columns_of(hint) <= pen_room(&pen))
        pen_right(&pen, style, hint);
    browser_add_button(browser, line, status->keeps_output ? ACTION_OUTPUT : ACTION_DETAILS);
}
