#include "model/counters/table.h"

#include "base/clock.h"
#include "model/counters/layout.h"

#include <math.h>
#include <string.h>

struct sum {
    uint64_t value, enabled, running;
};

/* A mean and its spread, by Welford's method. */
struct spread {
    double count, mean, squares;
};

struct table_scratch {
    uint32_t *part_of_site;
    uint32_t *event_of_counter;
    struct sum *sums;       /* by site, then counter */
    struct spread *spreads; /* like the counts */
    struct count *run;      /* the counts of one repeat */
};

static void spread_add(struct spread *spread, double value)
{
    double distance = value - spread->mean;
    spread->mean += distance / ++spread->count;
    spread->squares += distance * (value - spread->mean);
}

static double standard_error(const struct spread *spread)
{
    return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1) / spread->count) : 0;
}

static size_t count_total(const struct counter_table *table)
{
    return table->events.count * table->parts.count;
}

struct counter_table *counter_table_create(const struct counter_log *log,
                                           struct table_options options)
{
    struct counter_table *table = xcalloc(1, sizeof *table);
    struct arena *arena = &table->arena;
    struct table_scratch *scratch = table->scratch = arena_alloc(arena, sizeof *scratch);
    table->log = log;
    table->options = options;
    scratch->part_of_site = arena_alloc(arena, log->sites.count * sizeof(uint32_t));
    scratch->event_of_counter = arena_alloc(arena, log->counters.count * sizeof(uint32_t));
    scratch->sums = arena_alloc(arena, log->sites.count * log->counters.count * sizeof(struct sum));
    layout_events(table);
    layout_parts(table, scratch->part_of_site);
    for (uint32_t event = 0, counter = 0; event < table->events.count; event++)
        for (size_t i = 0; i < table->events.items[event].counter_count; i++)
            scratch->event_of_counter[counter++] = event;
    table->counts = arena_alloc(arena, count_total(table) * sizeof(struct count));
    if (log->timing == TIMING_REPEATS) {
        scratch->spreads = arena_alloc(arena, count_total(table) * sizeof(struct spread));
        scratch->run = arena_alloc(arena, count_total(table) * sizeof(struct count));
    }
    return table;
}

void counter_table_destroy(struct counter_table *table)
{
    VEC_FREE(&table->events);
    VEC_FREE(&table->parts);
    arena_deinit(&table->arena);
    free(table);
}

/* Adds one event's counters, from `first` up to `end`, at one site. A task's counter on one type
 * of core is enabled, but not running, while the task is on the other type. So they are scaled
 * together, by the time in which none of them ran. */
static void add_event_at_site(const struct counter_table *table, const struct sum *sums,
                              size_t first, size_t end, struct count *counts)
{
    const struct counter *counters = table->log->counters.items;
    bool shares_time = counters[first].shares_time && !table->log->cpu_wide;
    double longest = 0, all_running = 0;
    for (size_t i = first; i < end; i++) {
        longest = MAX(longest, (double)sums[i].enabled);
        all_running += (double)sums[i].running;
    }
    /* With a type of core uncounted, nothing tells its time from time lost to multiplexing. */
    bool can_scale = !table->options.no_scale && !(shares_time && end - first == 1);
    for (size_t i = first; i < end; i++)
        can_scale &= !shares_time || counters[i].state == COUNTER_WORKS;

    const struct count *previous = NULL;
    for (size_t i = first; i < end; i++) {
        struct count *count = &counts[table->scratch->event_of_counter[i]];
        const struct sum *sum = &sums[i];
        if (counters[i].state != COUNTER_WORKS || !(sum->enabled || sum->running || sum->value))
            continue;
        double enabled = shares_time ? longest : (double)sum->enabled;
        double running = shares_time ? all_running : (double)sum->running;
        bool is_scaled = can_scale && running > 0 && running < enabled;
        count->events += (double)sum->value * (is_scaled ? enabled / running : 1);
        count->running += (double)sum->running;
        count->enabled += shares_time && count == previous ? 0 : enabled;
        count->sites += count != previous;
        previous = count;
    }
}

static enum count_state state_without_readings(const struct counter_table *table, size_t index,
                                               const struct count *counts)
{
    const struct table_event *event = &table->events.items[index];
    enum count_state state = COUNT_UNSUPPORTED;
    for (size_t i = 0; i < event->counter_count; i++) {
        if (event->counter[i].state == COUNTER_FORBIDDEN)
            return COUNT_NOT_COUNTED;
        if (event->counter[i].state == COUNTER_WORKS)
            state = COUNT_IDLE;
    }
    if (state != COUNT_IDLE)
        return state;
    /* What was read only for the whole target is unknown in its parts. */
    const struct counter_log *log = table->log;
    size_t counter = (size_t)(event->counter - log->counters.items);
    for (size_t site = 0; site < log->sites.count; site++)
        if (table->scratch->part_of_site[site] == NO_PART &&
            table->scratch->sums[site * log->counters.count + counter].enabled)
            return COUNT_NOT_COUNTED;
    if (!log->cpu_wide || *event->counter->cgroup)
        return COUNT_IDLE;
    for (size_t part = 0; part < table->parts.count; part++)
        if (counts[part * table->events.count + index].sites)
            return COUNT_ABSENT;
    return COUNT_NOT_COUNTED;
}

static void sum_intervals(struct counter_table *table, const struct counter_interval *intervals,
                          size_t interval_count, struct count *counts)
{
    const struct counter_log *log = table->log;
    struct table_scratch *scratch = table->scratch;
    size_t width = log->counters.count;
    memset(scratch->sums, 0, log->sites.count * width * sizeof *scratch->sums);
    memset(counts, 0, count_total(table) * sizeof *counts);
    for (size_t i = 0; i < interval_count; i++) {
        VEC_FOR_EACH (reading, &intervals[i].readings) {
            struct sum *sum = &scratch->sums[reading->site * width + reading->counter];
            sum->value += reading->value;
            sum->enabled += reading->enabled;
            sum->running += reading->running;
        }
    }
    for (size_t site = 0; site < log->sites.count; site++) {
        uint32_t part = scratch->part_of_site[site];
        for (size_t first = 0, end; part != NO_PART && first < width; first = end) {
            for (end = first + 1; end < width && log->counters.items[end].continues;)
                end++;
            add_event_at_site(table, &scratch->sums[site * width], first, end,
                              &counts[part * table->events.count]);
        }
    }
    for (size_t event = 0; event < table->events.count; event++) {
        enum count_state silent = COUNT_KNOWN;
        for (size_t part = 0; part < table->parts.count; part++) {
            struct count *count = &counts[part * table->events.count + event];
            if (!count->sites && silent == COUNT_KNOWN)
                silent = state_without_readings(table, event, counts);
            count->state = !count->sites                             ? silent
                           : count->running > 0 || count->events > 0 ? COUNT_KNOWN
                                                                     : COUNT_NOT_COUNTED;
            if (count->state > COUNT_IDLE)
                count->events = NAN;
        }
    }
}

static void average_runs(struct counter_table *table, const struct counter_interval *runs,
                         size_t run_count)
{
    struct table_scratch *scratch = table->scratch;
    sum_intervals(table, NULL, 0, table->counts);
    memset(scratch->spreads, 0, count_total(table) * sizeof *scratch->spreads);
    for (size_t run = 0; run < run_count; run++) {
        sum_intervals(table, &runs[run], 1, scratch->run);
        for (size_t i = 0; i < count_total(table); i++) {
            struct count *mean = &table->counts[i], *count = &scratch->run[i];
            mean->state = run ? MIN(mean->state, count->state) : count->state;
            mean->enabled += count->enabled / (double)run_count;
            mean->running += count->running / (double)run_count;
            mean->sites = MAX(mean->sites, count->sites);
            if (!isnan(count->events))
                spread_add(&scratch->spreads[i], count->events);
        }
    }
    for (size_t i = 0; i < count_total(table); i++) {
        const struct spread *spread = &scratch->spreads[i];
        table->counts[i].events = spread->count > 0 ? spread->mean : NAN;
        table->counts[i].noise = spread->mean > 0 ? 100 * standard_error(spread) / spread->mean : 0;
    }
}

/* Clocks are in ns, and slots come with a scale that the formulas rely on. */
static double operand(const struct counter_table *table, int32_t index, size_t part)
{
    if (index < 0)
        return NAN;
    const struct table_event *event = &table->events.items[index];
    double events = counter_table_at(table, (size_t)index, part)->events;
    /* /proc tells busy time in ticks, and a few of them are too rough to divide by. */
    if (event->role == ROLE_BUSY_TIME && events < 50 * NS_PER_MS)
        return NAN;
    return role_is_clock(event->role) ? events : events * event->counter->scale;
}

static void compute_metrics(const struct counter_table *table, size_t index, size_t part)
{
    const struct table_event *event = &table->events.items[index];
    struct count *count = counter_table_at(table, index, part);
    double rate = count->events * event->counter->scale / operand(table, event->clock, part) * 1e9;
    count->rate = isfinite(rate) && !role_is_clock(event->role) ? rate : NAN;

    double operands[ROLE_COUNT];
    for (enum counter_role role = 0; event->partners && role < ROLE_COUNT; role++)
        operands[role] = operand(table, event->partners[role], part);
    operands[ROLE_ELAPSED] = table->elapsed.ns;
    if (role_is_clock(event->role))
        operands[event->role] = count->events;
    for (size_t i = 0; i < MOST_METRICS; i++)
        count->metrics[i] =
            i < event->metric_count ? metric_compute(event->metrics[i], operands) : NAN;
}

void counter_table_fill(struct counter_table *table, const struct counter_interval *intervals,
                        size_t count)
{
    bool repeats = table->log->timing == TIMING_REPEATS;
    struct spread lengths = {0};
    table->runs = repeats ? MAX(count, 1) : 1;
    table->elapsed.ns = table->user_ns = table->system_ns = 0;
    for (size_t i = 0; i < count; i++) {
        double length = (double)(intervals[i].end - intervals[i].start);
        spread_add(&lengths, length);
        table->elapsed.ns += length / (double)table->runs;
        table->user_ns += (double)intervals[i].user_ns / (double)table->runs;
        table->system_ns += (double)intervals[i].system_ns / (double)table->runs;
    }
    table->elapsed.error_ns = repeats ? standard_error(&lengths) : 0;
    if (repeats)
        average_runs(table, intervals, count);
    else
        sum_intervals(table, intervals, count, table->counts);
    for (size_t part = 0; part < table->parts.count; part++)
        for (size_t event = 0; event < table->events.count; event++)
            compute_metrics(table, event, part);
}

int counter_decimals(const struct counter *counter)
{
    return counter->scale == floor(counter->scale) ? 0 : 2;
}

struct number_text count_text(double value, int decimals)
{
    struct number_text plain;
    if (value >= 1e19) {
        snprintf(plain.text, sizeof plain.text, "%.6g", value);
        return plain;
    }
    snprintf(plain.text, sizeof plain.text, "%.*f", decimals, value);
    char *fraction;
    struct number_text grouped = number_grouped(strtoull(plain.text, &fraction, 10));
    size_t length = strlen(grouped.text);
    snprintf(grouped.text + length, sizeof grouped.text - length, "%s", fraction);
    return grouped;
}
