#include "formats/context.h"

#include "base/number.h"
#include "base/text.h"
#include "model/diff.h"

#include <inttypes.h>

const char *context_title(const struct view *view)
{
    const char *target = view_fact(view, FACT_TARGET);
    return *target ? target : "Profile";
}

static void add_line(struct context *context, const char *name, const char *value)
{
    SCOPED(free) char *clean = text_clean(value);
    if (*clean)
        VEC_PUSH(&context->lines, {name, arena_strdup(&context->arena, clean)});
}

static void add_comparison(struct context *context, const struct view *view)
{
    const struct selection_sums *old = &view->diff->baseline->sums, *new = &view->sums;
    if (time_is_known(old->end - old->start) && time_is_known(new->end - new->start))
        add_line(
            context, "window",
            arena_printf(
                &context->arena, "%s old, %s new%s", number_duration(old->end - old->start).text,
                number_duration(new->end - new->start).text,
                view->query.baseline.absolute ? "" : "; old values are scaled to the new length"));
}

static void add_window(struct context *context, const struct view *view)
{
    const struct selection_sums *sums = &view->sums;
    if (view->diff) {
        add_comparison(context, view);
        return;
    }
    if (!time_is_known(sums->end - sums->start))
        return;
    struct number_text length = number_duration(sums->end - sums->start);
    bool is_whole = sums->start <= view->history_start && sums->end >= view->history_end;
    add_line(context, "window",
             is_whole ? arena_printf(&context->arena, "%s, the whole run", length.text)
                      : arena_printf(&context->arena, "%s, from %.3f s to %.3f s", length.text,
                                     (double)sums->start / 1e9, (double)sums->end / 1e9));
}

static void add_filters(struct context *context, const struct view *view)
{
    SCOPED_VALUE(buffer_deinit) struct buffer terms = {0};
    VEC_FOR_EACH (term, &view->query.filters)
        buffer_printf(&terms, "%s%s", terms.size ? " " : "", *term);
    if (!terms.size)
        return;
    buffer_printf(&terms, " (percentages are of %s)",
                  view->query.absolute ? "all samples" : "the samples that pass");
    add_line(context, "filters", terms.bytes);
}

void context_init(struct context *context, const struct view *view)
{
    *context = (struct context){0};
    VEC_FOR_EACH (fact, &view->facts)
        add_line(context, fact->name, fact->value);

    SCOPED_VALUE(buffer_deinit) struct buffer events = {0};
    VEC_FOR_EACH (event, &view->events) {
        buffer_printf(&events, "%s%s", events.size ? ", " : "", event->name);
        if (event->frequency)
            buffer_printf(&events, " at %" PRIu64 " Hz", event->frequency);
        else if (event->period)
            buffer_printf(&events, " every %" PRIu64 " %s", event->period, event->unit);
    }
    add_line(context, view->events.count > 1 ? "events" : "event", buffer_text(&events));
    add_window(context, view);
    add_filters(context, view);
    VEC_FOR_EACH (notice, &view->notices)
        add_line(context, "note", *notice);
    VEC_FOR_EACH (advice, &view->advice)
        add_line(context, "hint", *advice);
}

void context_deinit(struct context *context)
{
    VEC_FREE(&context->lines);
    arena_deinit(&context->arena);
}
