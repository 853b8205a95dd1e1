/* The counter log. Its ranges are checked by counter_log_is_valid once it is whole. */
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"
#include "model/counters/log.h"

void section_counter_log(struct table *table)
{
    struct store *store = table->transfer->store;
    if (!table_row(table, 0, store->counters != NULL))
        return;
    if (table->reading)
        store->counters = counter_log_create();
    struct counter_log log = *store->counters;
    const char *title = table_text(table, log.title);
    const char *missing = table_text(table, log.missing);
    log.cpu_count = (uint32_t)table_number(table, log.cpu_count, UINT32_MAX);
    log.timing = (enum counter_timing)table_number(table, log.timing, COUNTER_TIMING_COUNT - 1);
    log.cpu_wide = table_flag(table, log.cpu_wide);
    log.has_usage = table_flag(table, log.has_usage);
    log.chosen = table_flag(table, log.chosen);
    if (table_keeps(table)) {
        *store->counters = log;
        store->counters->title = counter_log_text(store->counters, title);
        store->counters->missing = counter_log_text(store->counters, missing);
    }
}

/* Without a log, the sections that belong to it must be empty. */
static struct counter_log *log_of(struct table *table)
{
    struct counter_log *log = table->transfer->store->counters;
    table_require(table, log || !table->row_count);
    return log;
}

void section_counters(struct table *table)
{
    struct counter_log *log = log_of(table);
    for (size_t i = 0; log && table_row(table, i, log->counters.count); i++) {
        struct counter counter = TABLE_ITEM(table, &log->counters, i);
        counter.name = table_text(table, counter.name);
        counter.kind = table_text(table, counter.kind);
        counter.pmu = table_text(table, counter.pmu);
        counter.cgroup = table_text(table, counter.cgroup);
        counter.unit = table_text(table, counter.unit);
        counter.scale = table_real(table, counter.scale);
        counter.without = (uint32_t)table_number(table, counter.without, UINT32_MAX);
        counter.state =
            (enum counter_state)table_number(table, counter.state, COUNTER_STATE_COUNT - 1);
        counter.continues = table_flag(table, counter.continues);
        counter.shares_time = table_flag(table, counter.shares_time);
        if (table_keeps(table))
            counter_log_add_counter(log, counter);
    }
}

void section_counter_sites(struct table *table)
{
    struct counter_log *log = log_of(table);
    for (size_t i = 0; log && table_row(table, i, log->sites.count); i++) {
        struct counter_site site = TABLE_ITEM(table, &log->sites, i);
        site.cpu = table_int32(table, site.cpu);
        site.core = table_int32(table, site.core);
        site.die = table_int32(table, site.die);
        site.socket = table_int32(table, site.socket);
        site.node = table_int32(table, site.node);
        site.tid = table_int32(table, site.tid);
        site.comm = table_text(table, site.comm);
        if (table_keeps(table))
            counter_log_add_site(log, site);
    }
}

void section_counter_intervals(struct table *table)
{
    struct counter_log *log = log_of(table);
    for (size_t i = 0; log && table_row(table, i, log->intervals.count); i++) {
        struct counter_interval interval = TABLE_ITEM(table, &log->intervals, i);
        interval.start = table_delta(table, interval.start, PROFILE_MAX_SUM);
        interval.end = table_delta(table, interval.end, PROFILE_MAX_SUM);
        interval.user_ns = table_number(table, interval.user_ns, PROFILE_MAX_SUM);
        interval.system_ns = table_number(table, interval.system_ns, PROFILE_MAX_SUM);
        if (table_keeps(table))
            *counter_log_add_interval(log, interval.start, interval.end) = interval;
    }
}

static void transfer_reading(struct table *table, struct counter_log *log, size_t interval,
                             struct counter_reading reading)
{
    interval = table_delta(table, interval, UINT32_MAX);
    reading.counter = (uint32_t)table_delta(table, reading.counter, UINT32_MAX);
    reading.site = (uint32_t)table_delta(table, reading.site, UINT32_MAX);
    reading.value = table_number(table, reading.value, UINT64_MAX);
    reading.enabled = table_delta(table, reading.enabled, UINT64_MAX);
    reading.running = table_near(table, reading.running, reading.enabled);
    table_require(table, interval < log->intervals.count);
    if (table_keeps(table))
        VEC_PUSH(&log->intervals.items[interval].readings, reading);
}

void section_counter_readings(struct table *table)
{
    struct counter_log *log = log_of(table);
    if (!log)
        return;
    if (table->reading) {
        for (size_t i = 0; table_row(table, i, 0); i++)
            transfer_reading(table, log, 0, (struct counter_reading){0});
        return;
    }
    for (size_t interval = 0; interval < log->intervals.count; interval++) {
        const struct counter_interval *from = &log->intervals.items[interval];
        for (size_t i = 0; table_row(table, i, from->readings.count); i++)
            transfer_reading(table, log, interval, from->readings.items[i]);
    }
}
