/* Scaled counts and their metrics, for each event and each part of a split. A table is laid out
 * once for a log's counters and sites, and can then be filled from any of its intervals. */
#pragma once

#include "base/number.h"
#include "model/counters/log.h"
#include "model/counters/metrics.h"
#include "model/counters/split.h"

enum count_state {
    COUNT_KNOWN,
    COUNT_IDLE,        /* its tasks never ran, so the count is 0 */
    COUNT_ABSENT,      /* it does not count in this part, like a socket's event on most CPUs */
    COUNT_NOT_COUNTED, /* it never got a turn on the PMU, or is forbidden */
    COUNT_UNSUPPORTED,
};

struct count {
    enum count_state state;
    double events;                /* NAN unless known or idle; not yet times the counter's scale */
    double enabled, running;      /* ns, summed over sites */
    double noise;                 /* over repeats: the standard error as a percentage of the mean */
    uint32_t sites;               /* that gave a reading */
    double metrics[MOST_METRICS]; /* those of the event; NAN where there is no value */
    double rate;                  /* a second of CPU time, or NAN */
};

/* One or more counters that are shown as one. */
struct table_event {
    const struct counter *counter; /* the first of them, in the log */
    uint32_t counter_count;
    const char *name;
    enum counter_role role;
    bool works; /* on at least one PMU */
    /* Those for which all the needed events are there. */
    const struct metric *metrics[MOST_METRICS];
    size_t metric_count;
    /* The index of the event that gives each role to its metrics, or -1. NULL without metrics. */
    const int32_t *partners;
    int32_t clock; /* the event by whose time it has a rate, or -1 */
};

struct table_part {
    const char *label;        /* "", "CPU3", "S0-D0-C1", "N0", "nginx-1234" */
    struct counter_site site; /* its first */
    uint32_t site_count;
};

struct table_options {
    enum counter_split split;
    bool no_scale;
    bool no_merge; /* each PMU's counter is an event of its own */
};

/* A mean over repeats, or the one value of a single run. */
struct table_time {
    double ns, error_ns;
};

struct counter_table {
    const struct counter_log *log; /* its counters and sites must not change */
    struct table_options options;
    VEC(struct table_event) events;
    VEC(struct table_part) parts;

    /* Of the last fill: */
    struct count *counts;
    struct table_time elapsed;
    double user_ns, system_ns;
    size_t runs;

    struct table_scratch *scratch;
    struct arena arena;
};

/* Whether the log has sites that this split tells apart. */
bool counter_log_can_split(const struct counter_log *log, enum counter_split split);

NEVER_NULL struct counter_table *counter_table_create(const struct counter_log *log,
                                                      struct table_options options);
void counter_table_destroy(struct counter_table *table);
DEFINE_SCOPED(counter_table_destroy, struct counter_table *)

/* Sums `count` intervals or, in a log of repeats, takes their mean. */
void counter_table_fill(struct counter_table *table, const struct counter_interval *intervals,
                        size_t count);

static inline struct count *counter_table_at(const struct counter_table *table, size_t event,
                                             size_t part)
{
    return &table->counts[part * table->events.count + event];
}

/* The share of its time in which it counted, 0 to 1. */
static inline double count_share(const struct count *count)
{
    return count->running < count->enabled ? count->running / count->enabled : 1;
}

/* "<not supported>" or "<not counted>". */
static inline const char *count_absence(const struct count *count)
{
    return count->state == COUNT_UNSUPPORTED ? "<not supported>" : "<not counted>";
}

/* The places after the point that its values deserve. */
int counter_decimals(const struct counter *counter);
/* "1,234,567.89", with at most three decimals. */
struct number_text count_text(double value, int decimals);
