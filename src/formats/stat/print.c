
#include "base/text.h"
#include "formats/stat/dialect.h"

#include <math.h>
#include <string.h>

/* A column of --metric-only. */
struct metric_column {
    size_t event;
    size_t metric; /* among the event's; MOST_METRICS for its rate */
};

struct ranked_part {
    size_t part;
    double events;
};

struct stat_printer {
    const struct stat_style *style;
    const struct stat_dialect *dialect;
    struct counter_table *table;
    VEC(struct metric_column) columns;
    VEC(struct shown_metric) shown; /* by column */
    VEC(struct ranked_part) ranking;
    size_t blocks;
    bool has_cgroups;
    int unit_width;
    struct arena arena;
};

static void add_column(struct stat_printer *printer, size_t index, size_t which)
{
    const struct table_event *event = &printer->table->events.items[index];
    const struct metric *metric = which < MOST_METRICS ? event->metrics[which] : NULL;
    const char *unit = metric ? metric->unit : "/sec", *cgroup = event->counter->cgroup;
    bool needs_name = !metric || text_after(unit, "of all");
    for (size_t i = 0; i < printer->shown.count; i++)
        needs_name |= printer->shown.items[i].metric == metric;
    const char *title = arena_printf(&printer->arena, "%s%s%s%s%s", needs_name ? event->name : "",
                                     needs_name ? " " : "", unit, *cgroup ? " " : "", cgroup);
    VEC_PUSH(&printer->columns, (struct metric_column){index, which});
    VEC_PUSH(&printer->shown,
             (struct shown_metric){metric, NAN, unit, metric ? metric->decimals : 3, title});
}

/* As in perf, CPUs utilized and rates are left out; but not where nothing else would be left. */
static void choose_columns(struct stat_printer *printer)
{
    for (int pass = 0; pass < 2 && !printer->columns.count; pass++) {
        for (size_t index = 0; index < printer->table->events.count; index++) {
            const struct table_event *event = &printer->table->events.items[index];
            if (!event->works || (!pass && role_is_clock(event->role)))
                continue;
            for (size_t which = 0; which < event->metric_count; which++)
                add_column(printer, index, which);
            if (pass && !event->metric_count && event->clock >= 0)
                add_column(printer, index, MOST_METRICS);
        }
    }
}

struct stat_printer *stat_printer_create(const struct counter_log *log,
                                         const struct stat_style *style)
{
    struct stat_printer *printer = xcalloc(1, sizeof *printer);
    printer->style = style;
    printer->dialect = style->json        ? &json_dialect
                       : style->separator ? &csv_dialect
                                          : &table_dialect;
    printer->table = counter_table_create(log, style->table);
    printer->unit_width = (int)strlen("unit");
    VEC_FOR_EACH (counter, &log->counters) {
        printer->has_cgroups |= *counter->cgroup != '\0';
        printer->unit_width = MAX(printer->unit_width, (int)strlen(counter->unit));
    }
    if (style->metric_only)
        choose_columns(printer);
    return printer;
}

void stat_printer_destroy(struct stat_printer *printer)
{
    counter_table_destroy(printer->table);
    VEC_FREE(&printer->columns);
    VEC_FREE(&printer->shown);
    VEC_FREE(&printer->ranking);
    arena_deinit(&printer->arena);
    free(printer);
}

static struct shown_metric shown_rate(double rate)
{
    static const char *const units[] = {"/sec", "K/sec", "M/sec", "G/sec"};
    size_t power = 0;
    for (; rate > 1000 && power + 1 < ARRAY_LENGTH(units); power++)
        rate /= 1000;
    return (struct shown_metric){NULL, rate, units[power], 3};
}

static void print_count(const struct stat_printer *printer, struct stat_line line, size_t event,
                        size_t part, struct buffer *out)
{
    const struct count *count = line.count = counter_table_at(printer->table, event, part);
    line.event = &printer->table->events.items[event];
    line.part = &printer->table->parts.items[part];
    line.cpus = count->sites || count->state == COUNT_ABSENT ? count->sites : line.part->site_count;
    if (count->state == COUNT_ABSENT && !stat_line_has_cpus(&line))
        return;
    if (printer->style->hide_idle && !(count->events > 0))
        return;

    struct shown_metric shown[MOST_METRICS];
    line.metrics = shown;
    line.metric_count = 0;
    for (size_t i = 0; stat_line_is_known(&line) && i < line.event->metric_count; i++) {
        const struct metric *metric = line.event->metrics[i];
        if (!isnan(count->metrics[i]))
            shown[line.metric_count++] =
                (struct shown_metric){metric, count->metrics[i], metric->unit, metric->decimals};
    }
    if (stat_line_is_known(&line) && !line.metric_count && !isnan(count->rate))
        shown[line.metric_count++] = shown_rate(count->rate);
    printer->dialect->count(out, &line);
}

static void print_metrics(struct stat_printer *printer, struct stat_line line, size_t part,
                          struct buffer *out)
{
    bool is_idle = true;
    for (size_t i = 0; i < printer->columns.count; i++) {
        struct metric_column column = printer->columns.items[i];
        const struct count *count = counter_table_at(printer->table, column.event, part);
        printer->shown.items[i].value =
            column.metric < MOST_METRICS ? count->metrics[column.metric] : count->rate;
        is_idle &= !(count->events > 0);
    }
    line.part = &printer->table->parts.items[part];
    line.cpus = line.part->site_count;
    if (!is_idle || !printer->style->hide_idle)
        printer->dialect->metrics(out, &line);
}

static int compare_ranks(const void *first, const void *second)
{
    const struct ranked_part *a = first, *b = second;
    return a->events != b->events ? COMPARE(b->events, a->events) : COMPARE(a->part, b->part);
}

/* Threads come busiest first, and CPUs in their order. */
static void print_event(struct stat_printer *printer, const struct stat_line *line, size_t event,
                        struct buffer *out)
{
    printer->ranking.count = 0;
    for (size_t part = 0; part < printer->table->parts.count; part++) {
        double events = counter_table_at(printer->table, event, part)->events;
        VEC_PUSH(&printer->ranking, (struct ranked_part){part, isnan(events) ? 0 : events});
    }
    if (printer->style->table.split == SPLIT_THREAD)
        VEC_SORT(&printer->ranking, compare_ranks);
    VEC_FOR_EACH (ranked, &printer->ranking)
        print_count(printer, *line, event, ranked->part, out);
}

static void print_block(struct stat_printer *printer, const struct counter_interval *interval,
                        struct buffer *out)
{
    const struct counter_table *table = printer->table;
    struct stat_line line = {
        .style = printer->style,
        .table = table,
        .interval = interval,
        .has_cgroups = printer->has_cgroups,
        .unit_width = printer->unit_width,
        .metrics = printer->shown.items,
        .metric_count = printer->shown.count,
    };
    if (printer->dialect->heading)
        printer->dialect->heading(out, &line, printer->blocks++);
    if (printer->style->metric_only) {
        for (size_t part = 0; part < table->parts.count; part++)
            print_metrics(printer, line, part, out);
    } else if (stat_line_has_cpus(&line)) {
        for (size_t part = 0; part < table->parts.count; part++)
            for (size_t event = 0; event < table->events.count; event++)
                print_count(printer, line, event, part, out);
    } else {
        for (size_t event = 0; event < table->events.count; event++)
            print_event(printer, &line, event, out);
    }
    if (!interval && printer->dialect->footing)
        printer->dialect->footing(out, &line);
}

void stat_print_interval(struct stat_printer *printer, const struct counter_interval *interval,
                         struct buffer *out)
{
    counter_table_fill(printer->table, interval, 1);
    print_block(printer, interval, out);
}

void stat_print_totals(struct stat_printer *printer, struct buffer *out)
{
    const struct counter_log *log = printer->table->log;
    if (log->timing == TIMING_INTERVALS && !printer->style->summary)
        return;
    counter_table_fill(printer->table, log->intervals.items, log->intervals.count);
    print_block(printer, NULL, out);
}
