#include "formats/export.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool open_summed_rows(const struct view *view, struct query *query)
{
    bool opened = false;
    VEC_FOR_EACH (row, &view->rows) {
        if (row->kind != ROW_MORE)
            continue;
        union map_value *choice = map_at(&query->folds, row->id);
        opened |= choice->number != FOLD_CHOICE_OPEN;
        choice->number = FOLD_CHOICE_OPEN;
    }
    return opened;
}

struct view *export_view_as_shown(const struct store *store, const struct query *query,
                                  uint16_t event)
{
    SCOPED_VALUE(query_deinit) struct query shown;
    query_copy(&shown, query);
    shown.event = event;
    for (;;) {
        struct view *view = view_create(store, &shown);
        /* A call tree has no end of small rows. */
        if (!query_is_table(query) || !open_summed_rows(view, &shown))
            return view;
        view_destroy(view);
    }
}

struct view *export_view_in_full(const struct store *store, const struct query *query,
                                 uint16_t event, bool totals)
{
    struct query full = *query;
    if (full.view != VIEW_FUNCTIONS)
        full.view = VIEW_TREE;
    full.event = event;
    full.totals |= totals;
    full.fold_rule = FOLD_LEVELS;
    full.folds = (struct map){0};
    return view_create(store, &full);
}

void export_events(const struct store *store, const struct query *query, uint16_t *first,
                   uint16_t *end)
{
    /* Whoever asks for the off-CPU or the wall clock wants that alone. */
    int off_cpu = store_find_event(store, EVENT_OFF_CPU);
    bool all = query->fold_rule == FOLD_LEVELS && !(off_cpu > 0 && query->event >= off_cpu);
    *first = all ? 0 : query->event;
    *end = (uint16_t)MAX(*first + 1U, all ? store->events.count : 0);
}

const char *export_title(const struct view *view)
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

/* Writes backwards from `end`, and returns the start. */
static char *digits_before(char *end, uint64_t value, unsigned decimals)
{
    for (unsigned place = 0; value || place <= decimals; place++, value /= 10) {
        if (place && place == decimals)
            *--end = '.';
        *--end = (char)('0' + value % 10);
    }
    return end;
}

void put_period(FILE *out, const char *before, uint64_t period, unsigned decimals)
{
    for (; decimals && period % 10 == 0; decimals--)
        period /= 10;
    char digits[24], *end = digits + sizeof digits;
    const char *start = digits_before(end, period, decimals);
    fputs(before, out);
    fwrite(start, 1, (size_t)(end - start), out);
}

void put_delta(FILE *out, const char *before, struct change change, unsigned decimals)
{
    fputs(before, out);
    put_period(out, change.new < change.old ? "-" : "",
               MAX(change.old, change.new) - MIN(change.old, change.new), decimals);
}

struct number_text fixed_text(double value, unsigned decimals)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    struct number_text result = {0};
    double scaled = value * powers[decimals];
    /* Close to a tie, the rounding of the product could tip the last digit. */
    if (!(scaled < 1e12) || fabs(scaled - floor(scaled) - 0.5) < 1e-3) {
        snprintf(result.text, sizeof result.text, "%.*f", (int)decimals, value);
        return result;
    }
    char digits[20], *end = digits + sizeof digits;
    const char *start = digits_before(end, (uint64_t)llround(scaled), decimals);
    memcpy(result.text, start, (size_t)(end - start));
    return result;
}
