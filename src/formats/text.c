#include "formats/text.h"

#include "base/buffer.h"
#include "formats/context.h"
#include "formats/export.h"
#include "formats/text/table.h"
#include "formats/text_views.h"
#include "model/beside.h"
#include "model/counters/summary.h"
#include "model/unit.h"

#include <inttypes.h>
#include <string.h>

static void write_counters(FILE *out, const struct counter_summary *counters)
{
    if (!counters)
        return;
    fputs("#\n", out);
    VEC_FOR_EACH (row, &counters->rows) {
        fprintf(out, "# %18s %-4s %s%s", row->value_text, row->unit, row->part,
                *row->part ? " " : "");
        if (*row->metric_text)
            fprintf(out, "%-24s %s\n", row->event, row->metric_text);
        else
            fprintf(out, "%s\n", row->event);
    }
    if (*counters->missing)
        fprintf(out, "# %s\n", counters->missing);
}

static void write_context(FILE *out, const struct view *view)
{
    SCOPED_VALUE(context_deinit) struct context context;
    context_init(&context, view);
    VEC_FOR_EACH (line, &context.lines)
        fprintf(out, "# %-8s: %s\n", line->name, line->value);
    write_counters(out, view->counters);
}

/* As perf abbreviates it: 2987 is "2K". */
static void write_sample_count(FILE *out, uint64_t count)
{
    const char *unit = " KMG";
    for (; count > 1000 && unit[1]; unit++)
        count /= 1000;
    fprintf(out, "%" PRIu64 "%c", count, *unit);
}

/* The views that share one table: one, or those of a group of events. */
struct section {
    VEC(struct view *) views;
    const char *group_name; /* or NULL */
};

static void section_deinit(struct section *section)
{
    VEC_FOR_EACH (view, &section->views)
        view_destroy(*view);
    VEC_FREE(&section->views);
}

static void write_sums(FILE *out, const struct view *const *views, size_t count,
                       const char *group_name)
{
    uint64_t samples = 0, period = 0;
    SCOPED_VALUE(buffer_deinit) struct buffer names = {0};
    for (size_t i = 0; i < count; i++) {
        const struct view *view = views[i];
        bool absolute = view->query.absolute;
        samples += absolute ? view->sums.samples : view->sums.shown_samples;
        period += (absolute ? view->sums.period : view->sums.shown_period) /
                  unit_scale(unit_decimals(view_unit(view)));
        buffer_printf(&names, "%s%s", i ? ", " : "", view->events.items[view->query.event].name);
    }
    fputs("# Samples: ", out);
    write_sample_count(out, samples);
    if (group_name)
        fprintf(out, " of events '%s { %s }'\n", group_name, names.bytes);
    else
        fprintf(out, " of event '%s'\n", names.bytes);
    bool is_weight = strcmp(view_unit(views[0]), UNIT_WEIGHT) == 0;
    fprintf(out, "# %s: %" PRIu64 "\n#\n", is_weight ? "Total weight " : "Event count (approx.)",
            period);
}

static void write_losses(FILE *out, uint64_t lost)
{
    fprintf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", lost);
}

static void write_total_change(FILE *out, const struct view *view)
{
    struct change total = view->diff->total;
    fprintf(out, "#\n# Samples: %s old and %s new of event '%s'\n# Total: %s\n#\n",
            number_grouped(total.old_samples).text, number_grouped(view->sums.shown_samples).text,
            view->events.items[view->query.event].name, change_phrase(total, view_unit(view)).text);
}

static void write_section(FILE *out, const struct store *store, const struct view *const *views,
                          size_t count, const char *group_name, const struct text_style *style,
                          double percent_limit)
{
    if (!views[0]->events.count) {
        fputs(style->is_quiet ? "" : "#\n# No samples were recorded.\n", out);
        return;
    }
    if (!style->is_quiet && views[0]->diff)
        write_total_change(out, views[0]);
    else if (!style->is_quiet)
        write_sums(out, views, count, group_name);
    if (!text_views_write(out, views[0]))
        text_table_write(out, store, views, count, style, percent_limit);
}

static struct section section_at(const struct store *store, const struct query *query,
                                 const struct text_style *style, uint16_t event)
{
    struct section section = {0};
    struct query shown = *query;
    size_t count = 1;
    bool may_group = query->view == VIEW_TREE && query->fold_rule == FOLD_LEVELS &&
                     !query->side_by_side && !query_has_baseline(query);
    for (size_t i = 0; may_group && i < style->group_count; i++) {
        if (style->groups[i].first == event && style->groups[i].count > 1) {
            section.group_name = style->groups[i].name;
            count = style->groups[i].count;
            shown.percent_limit = 0;
        }
    }
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(&section.views, export_view_as_shown(store, &shown, (uint16_t)(event + i)));
    return section;
}

static uint64_t losses_in(const struct store *store, const struct query *query)
{
    struct time_range range = window_bounds(store, query->window);
    uint64_t lost = 0;
    VEC_FOR_EACH (slice, &store->slices)
        if (slice_lies_in(slice, range))
            VEC_FOR_EACH (tally, &slice->tallies)
                lost += tally->lost;
    return lost;
}

struct error *text_write_styled(FILE *out, const struct store *store, const struct query *query,
                                const struct text_style *style)
{
    uint16_t first, end;
    export_events(store, query, &first, &end);
    bool has_written = false;
    for (size_t event = first; event < end;) {
        SCOPED_VALUE(section_deinit)
        struct section section = section_at(store, query, style, (uint16_t)event);
        const struct view *view = section.views.items[0];
        TRY(text_views_check(store, view));
        if (event == first && !style->is_quiet) {
            write_context(out, view);
            if (!view->diff)
                write_losses(out, losses_in(store, query));
        }
        event += section.views.count;
        bool is_empty = style->skips_empty_events && (has_written || event < end) && !view->beside;
        VEC_FOR_EACH (member, &section.views)
            is_empty &= !(*member)->sums.samples;
        if (is_empty)
            continue;
        write_section(out, store, (const struct view *const *)section.views.items,
                      section.views.count, section.group_name, style, query->percent_limit);
        has_written = true;
        if (view->beside && view->beside->column_count == store->events.count)
            break;
    }
    return NULL;
}

struct error *text_write(FILE *out, const struct store *store, const struct query *query)
{
    return text_write_styled(out, store, query, &(struct text_style){0});
}
