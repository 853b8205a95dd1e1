#include "ui/trail.h"

#include "model/filter.h"
#include "ui/panes/names.h"
#include "ui/panes/rows.h"

#include <string.h>

enum { LONGEST_NAME = 40 };

void trail_init(struct trail *trail, const struct query *query)
{
    *trail = (struct trail){0};
    for (size_t i = 0; i < query->filters.count; i++)
        VEC_PUSH(&trail->steps, (struct trail_step){xstrdup(query->filters.items[i]), STEP_FILTERS,
                                                    i, query->view});
}

void trail_deinit(struct trail *trail)
{
    VEC_FOR_EACH (step, &trail->steps)
        free(step->label);
    VEC_FREE(&trail->steps);
}

static bool has_term(const struct query *query, const char *term)
{
    VEC_FOR_EACH (present, &query->filters)
        if (strcmp(*present, term) == 0)
            return true;
    return false;
}

static struct trail_step step_from(const struct query *query)
{
    return (struct trail_step){NULL,         STEP_FILTERS,    query->filters.count,
                               query->view,  query->selected, query->function,
                               query->window};
}

void trail_visit(struct browser *browser, enum view_kind view, uint64_t function, const char *name)
{
    struct query *query = &browser->query;
    query->selected = rows_selected(browser)->id;
    struct trail_step step = step_from(query);
    step.kind = STEP_VISITS;
    SCOPED(free) char *shortened = name_shorten(name, LONGEST_NAME, NULL, 0);
    step.label = xasprintf(view == VIEW_ANNOTATE ? "code of %s" : "%s", shortened);
    VEC_PUSH(&browser->trail.steps, step);
    query->view = view;
    query->function = function;
    query->selected = 0;
    browser_ask(browser);
}

void trail_drop(struct trail *trail, enum step_kind kind)
{
    size_t kept = 0;
    VEC_FOR_EACH (step, &trail->steps) {
        if (step->kind == kind)
            free(step->label);
        else
            trail->steps.items[kept++] = *step;
    }
    trail->steps.count = kept;
}

void trail_add_range(struct browser *browser, struct window window)
{
    struct trail *trail = &browser->trail;
    /* One range replaces another. */
    if (!trail->steps.count || VEC_LAST(&trail->steps).kind != STEP_SETS_RANGE) {
        struct trail_step step = step_from(&browser->query);
        step.kind = STEP_SETS_RANGE;
        step.label = xstrdup("range of time");
        VEC_PUSH(&trail->steps, step);
    }
    browser->query.window = window;
    browser_ask(browser);
}

bool trail_add_filters(struct browser *browser, const string_list *terms)
{
    struct query *query = &browser->query;
    struct trail_step step = step_from(query);
    struct buffer label = {0};
    VEC_FOR_EACH (term, terms) {
        if (!has_term(query, *term)) {
            string_list_add(&query->filters, *term);
            buffer_printf(&label, "%s%s", label.size ? " " : "", *term);
        }
    }
    if (!label.size)
        return false;
    step.label = buffer_release(&label);
    VEC_PUSH(&browser->trail.steps, step);
    return true;
}

static void undo_steps(struct browser *browser, size_t count)
{
    struct query *query = &browser->query;
    while (browser->trail.steps.count > count) {
        struct trail_step step = browser->trail.steps.items[--browser->trail.steps.count];
        while (query->filters.count > step.filter_count)
            free(query->filters.items[--query->filters.count]);
        if (step.kind == STEP_SETS_RANGE)
            query->window = step.window;
        if (step.kind == STEP_VISITS) {
            query->view = step.view;
            query->function = step.function;
        }
        if (step.view == query->view)
            query->selected = step.selected;
        free(step.label);
    }
}

void trail_go_back(struct browser *browser, size_t count)
{
    undo_steps(browser, count);
    browser_ask(browser);
}

static void drop_draft(struct browser *browser)
{
    trail_go_back(browser, browser->trail.steps_before_draft);
}

static struct error *check_terms(const string_list *terms)
{
    VEC_FOR_EACH (term, terms)
        TRY(filter_check(*term));
    return NULL;
}

/* A line that is not valid yet leaves the rows as they were. */
static struct error *try_draft(struct browser *browser, const char *text)
{
    SCOPED_VALUE(string_list_deinit) string_list terms = {0};
    filter_split(text, &terms);
    TRY(check_terms(&terms));
    undo_steps(browser, browser->trail.steps_before_draft);
    trail_add_filters(browser, &terms);
    return NULL;
}

static void follow_typing(struct browser *browser, const char *text)
{
    SCOPED(error_destroy) struct error *unfinished = try_draft(browser, text);
    if (!unfinished)
        browser_ask(browser);
}

static char *show_syntax(const struct browser *browser)
{
    (void)browser;
    return xstrdup("function  under:caller  comm:  dso:  pid:  tid:  cpu:  !not  =exact  /regex/");
}

static const struct prompt_kind filter_prompt = {"Filter", show_syntax, .change = follow_typing,
                                                 .cancel = drop_draft, .accept = try_draft};

void trail_prompt_filter(struct browser *browser)
{
    browser->trail.steps_before_draft = browser->trail.steps.count;
    prompt_open(&browser->prompt, &filter_prompt, "");
}

void trail_draw(struct browser *browser, struct pen pen)
{
    const struct selection_sums *sums = &browser->view->sums;
    const struct trail_step *steps = browser->trail.steps.items;
    size_t count = browser->trail.steps.count;
    if (sums->period && browser->view->query.filters.count) {
        SCOPED(free)
        char *share =
            xasprintf("  %.1f%% of all", 100.0 * (double)sums->shown_period / (double)sums->period);
        pen_right(&pen, STYLE_PLAIN, share);
    }
    /* The newest steps matter most. */
    size_t first = count - 1;
    int room = pen_room(&pen) - columns_of("all › … › ") - columns_of(steps[first].label);
    while (first && (room -= columns_of(steps[first - 1].label) + 3) >= (first == 1 ? -4 : 0))
        first--;
    for (size_t kept = first; kept <= count; kept++) {
        int start = pen.x;
        if (kept == first) {
            pen_text(&pen, STYLE_FAINT, first ? "all › …" : "all");
        } else {
            pen_text(&pen, STYLE_FAINT, " › ");
            pen_text(&pen, kept == count ? STYLE_ACCENT : STYLE_PLAIN, steps[kept - 1].label);
        }
        VEC_PUSH(&browser->zones,
                 (struct zone){pen_trace(&pen, start), trail_go_back, kept == first ? 0 : kept});
    }
}
