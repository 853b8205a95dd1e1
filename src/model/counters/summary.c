#include "model/counters/summary.h"

#include "base/hash.h"
#include "base/number.h"
#include "model/counters/table.h"

#include <math.h>
#include <string.h>

/* The panels that need no asking, in their order. Those with a label show a rate. */
static const struct {
    enum counter_role role;
    const char *rate_label;
} usual_panels[] = {
    {ROLE_BUSY_TIME},
    {ROLE_TASK_CLOCK},
    {ROLE_CPU_CLOCK},
    {ROLE_INSTRUCTIONS},
    {ROLE_BRANCH_MISSES},
    {ROLE_CYCLES},
    {ROLE_SWITCHES, "switches"},
    {ROLE_FAULTS, "faults"},
    {ROLE_MIGRATIONS, "migrations"},
};

struct panel_source {
    size_t event;
    const struct metric *metric; /* or NULL for the rate */
};

struct row_source {
    const struct counter_table *table;
    size_t event, part;
};

struct builder {
    struct counter_summary *summary;
    const struct counter_log *log;
    const struct counter_interval *intervals; /* those of the window */
    size_t interval_count;
    struct counter_table *totals, *parts; /* `parts` may be NULL */
    VEC(struct panel_source) panel_sources;
    VEC(struct row_source) row_sources;
};

static void choose_intervals(struct builder *builder, uint64_t start, uint64_t end)
{
    for (int pass = 0; pass < 2 && !builder->interval_count; pass++) {
        VEC_FOR_EACH (interval, &builder->log->intervals) {
            uint64_t middle = interval->start + (interval->end - interval->start) / 2;
            if (pass ? interval->end <= start || interval->start >= end
                     : middle < start || middle > end)
                continue;
            if (!builder->interval_count)
                builder->intervals = interval;
            builder->interval_count = (size_t)(interval - builder->intervals) + 1;
        }
    }
    if (builder->interval_count) {
        builder->summary->start = builder->intervals[0].start;
        builder->summary->end = builder->intervals[builder->interval_count - 1].end;
    }
}

static double value_of(const struct counter_table *table, size_t event, size_t part)
{
    return counter_table_at(table, event, part)->events * table->events.items[event].counter->scale;
}

static double rate_of(const struct counter_table *table, size_t event, size_t part)
{
    return table->elapsed.ns > 0 ? value_of(table, event, part) / table->elapsed.ns * 1e9 : NAN;
}

static double panel_value(const struct counter_table *totals, struct panel_source source)
{
    if (!source.metric)
        return rate_of(totals, source.event, 0);
    return counter_table_at(totals, source.event, 0)->metrics[0];
}

static const char *rate_text(struct arena *arena, double rate, const char *unit)
{
    return isnan(rate)
               ? ""
               : arena_printf(arena, "%s%s%s/s", number_short(rate).text, *unit ? " " : "", unit);
}

static void add_panel(struct builder *builder, size_t index, const char *rate_label)
{
    struct arena *arena = &builder->summary->arena;
    const struct table_event *event = &builder->totals->events.items[index];
    const struct metric *metric = event->metrics[0];
    struct panel_source source = {index, metric};
    struct counter_panel panel = {.value = panel_value(builder->totals, source)};
    const char *label = !metric ? rate_label : metric->label ? metric->label : metric->unit;
    bool is_clock = role_is_clock(event->role);
    /* Cycles in user mode over all CPU time are not the clock's frequency. */
    bool is_partial =
        event->role == ROLE_CYCLES && metric && event->counter->without & WITHOUT_KERNEL;
    panel.label = arena_printf(arena, "%s%s", is_partial ? "user " : "", label);
    panel.grade = metric ? metric_grade(metric, panel.value) : GRADE_FINE;

    uint32_t cpus = builder->log->cpu_count;
    if (is_clock && cpus)
        panel.history.top = (float)cpus;
    if (isnan(panel.value))
        panel.text = "-";
    else if (!metric)
        panel.text = rate_text(arena, panel.value, event->counter->unit);
    else if (is_clock && cpus)
        panel.text = arena_printf(arena, "%.2f of %u", fmin(panel.value, cpus), cpus);
    else
        panel.text = arena_printf(arena, metric->is_percent ? "%.1f%%" : "%.2f", panel.value);
    VEC_PUSH(&builder->summary->panels, panel);
    VEC_PUSH(&builder->panel_sources, source);
}

static void add_panels(struct builder *builder)
{
    const struct counter_table *totals = builder->totals;
    bool has_clock = false;
    for (size_t i = 0; i < ARRAY_LENGTH(usual_panels); i++) {
        bool is_clock = role_is_clock(usual_panels[i].role);
        if (is_clock ? has_clock : builder->log->chosen)
            continue;
        for (size_t index = 0; index < totals->events.count; index++) {
            const struct table_event *event = &totals->events.items[index];
            /* A whole CPU's clock runs while it idles. */
            bool counts_idle = is_clock && event->role != ROLE_BUSY_TIME &&
                               builder->log->cpu_wide && !*event->counter->cgroup;
            if (event->role != usual_panels[i].role || !event->works || counts_idle ||
                !(event->metric_count || usual_panels[i].rate_label))
                continue;
            add_panel(builder, index, usual_panels[i].rate_label);
            has_clock |= is_clock;
            break;
        }
    }
    for (size_t index = 0; builder->log->chosen && index < totals->events.count; index++) {
        const struct table_event *event = &totals->events.items[index];
        if (event->works && !role_is_clock(event->role))
            add_panel(builder, index, event->name);
    }
}

static void add_row(struct builder *builder, const struct counter_table *table, size_t index,
                    size_t part)
{
    struct arena *arena = &builder->summary->arena;
    const struct table_event *event = &table->events.items[index];
    const struct counter *counter = event->counter;
    const struct count *count = counter_table_at(table, index, part);
    const char *label = table->parts.items[part].label;
    struct counter_row row = {
        .id = hash_pair(hash_pair(index, hash_text(event->name)), hash_text(label)),
        .event = arena_strdup(arena, event->name),
        .part = arena_strdup(arena, label),
        .value = value_of(table, index, part),
        .unit = arena_strdup(arena, counter->unit),
        .rate = rate_of(table, index, part),
        .counted = count->state <= COUNT_IDLE || count->sites ? count_share(count) : NAN,
        .metric = count->metrics[0],
        .metric_text = "",
    };
    row.value_text =
        isnan(row.value)
            ? count_absence(count)
            : arena_strdup(arena, count_text(row.value, counter_decimals(counter)).text);
    row.rate_text = strcmp(row.unit, "msec") == 0 && !isnan(row.rate)
                        ? arena_printf(arena, "%.2f s/s", row.rate / 1000)
                        : rate_text(arena, row.rate, row.unit);
    if (isnan(row.metric)) {
        row.metric = row.rate;
        row.metric_unit = isnan(row.rate) ? "" : "/sec";
    } else {
        const struct metric *metric = event->metrics[0];
        row.metric_unit = metric->unit;
        row.grade = metric_grade(metric, row.metric);
        row.metric_text = arena_printf(arena, "%.*f%s %s", MIN(metric->decimals, 2), row.metric,
                                       metric->is_percent ? "%" : "", metric->unit);
    }
    VEC_PUSH(&builder->summary->rows, row);
    VEC_PUSH(&builder->row_sources, (struct row_source){table, index, part});
}

static void add_rows(struct builder *builder)
{
    for (size_t event = 0; event < builder->totals->events.count; event++) {
        add_row(builder, builder->totals, event, 0);
        for (size_t part = 0; builder->parts && part < builder->parts->parts.count; part++) {
            const struct count *count = counter_table_at(builder->parts, event, part);
            if (count->sites || count->state == COUNT_IDLE)
                add_row(builder, builder->parts, event, part);
        }
    }
}

static void fill_tables(struct builder *builder, size_t first, size_t count)
{
    const struct counter_interval *intervals = count ? builder->intervals + first : NULL;
    counter_table_fill(builder->totals, intervals, count);
    if (builder->parts)
        counter_table_fill(builder->parts, intervals, count);
}

static void add_point(struct counter_history *history, double value)
{
    history->points[history->count++] = (float)value;
}

/* Each point sums the intervals whose middles lie in its part of the time. A part that has none
 * lies within a long interval, and takes that. */
static void add_histories(struct builder *builder)
{
    struct counter_summary *summary = builder->summary;
    size_t points = MIN(builder->interval_count, COUNTER_HISTORY_POINTS), next = 0;
    for (size_t point = 0; point < points; point++) {
        double step = (double)(summary->end - summary->start) / (double)points;
        double limit = (double)summary->start + step * (double)(point + 1);
        size_t first = next;
        while (
            next < builder->interval_count &&
            (point + 1 == points ||
             ((double)builder->intervals[next].start + (double)builder->intervals[next].end) / 2 <
                 limit))
            next++;
        if (next == first && first &&
            (first == builder->interval_count ||
             (double)builder->intervals[first].start > limit - step / 2))
            first--;
        fill_tables(builder, first, next > first ? next - first : 1);
        for (size_t i = 0; i < summary->panels.count; i++)
            add_point(&summary->panels.items[i].history,
                      panel_value(builder->totals, builder->panel_sources.items[i]));
        for (size_t i = 0; i < summary->rows.count; i++) {
            struct row_source source = builder->row_sources.items[i];
            add_point(&summary->rows.items[i].history,
                      rate_of(source.table, source.event, source.part));
        }
    }
}

struct counter_summary *counter_summary_create(const struct counter_log *log, uint64_t start,
                                               uint64_t end, enum counter_split split)
{
    if (!log)
        return NULL;
    struct counter_summary *summary = xcalloc(1, sizeof *summary);
    summary->missing = arena_strdup(&summary->arena, log->missing);
    for (enum counter_split each = 0; each < COUNTER_SPLIT_COUNT; each++)
        summary->can_split[each] = counter_log_can_split(log, each);
    summary->split = split < COUNTER_SPLIT_COUNT && summary->can_split[split] ? split : SPLIT_NONE;

    SCOPED(counter_table_destroy)
    struct counter_table *totals = counter_table_create(log, (struct table_options){0});
    SCOPED(counter_table_destroy)
    struct counter_table *parts =
        summary->split ? counter_table_create(log, (struct table_options){summary->split}) : NULL;
    struct builder builder = {.summary = summary, .log = log, .totals = totals, .parts = parts};
    choose_intervals(&builder, start, end);
    fill_tables(&builder, 0, builder.interval_count);
    add_panels(&builder);
    add_rows(&builder);
    add_histories(&builder);
    VEC_FREE(&builder.panel_sources);
    VEC_FREE(&builder.row_sources);
    return summary;
}

void counter_summary_destroy(struct counter_summary *summary)
{
    if (!summary)
        return;
    VEC_FREE(&summary->panels);
    VEC_FREE(&summary->rows);
    arena_deinit(&summary->arena);
    free(summary);
}
