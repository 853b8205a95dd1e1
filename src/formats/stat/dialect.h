/* What print.c, which chooses the lines, asks of the three ways to write them. */
#pragma once

#include "formats/stat/fields.h"
#include "formats/stat/print.h"

struct shown_metric {
    const struct metric *metric; /* NULL for a rate */
    double value;                /* NAN in a line of metrics that lacks this one */
    const char *unit;
    int decimals;
    const char *title; /* in a line of metrics: the unit, made to stand alone */
};

struct stat_line {
    const struct stat_style *style;
    const struct counter_table *table;
    const struct counter_interval *interval; /* NULL for totals */
    bool has_cgroups;                        /* some line has one, so all need the field */
    int unit_width;                          /* of the longest */
    const struct table_part *part;
    uint32_t cpus; /* in the part */
    const struct shown_metric *metrics;
    size_t metric_count;
    /* These are NULL in a line of metrics: */
    const struct table_event *event;
    const struct count *count;
};

struct stat_dialect {
    /* Before the lines of an interval or of the totals. `line` is one of metrics, which has none
     * unless only they are shown. `blocks` were printed before. May be NULL. */
    void (*heading)(struct buffer *out, const struct stat_line *line, size_t blocks);
    void (*count)(struct buffer *out, const struct stat_line *line);
    void (*metrics)(struct buffer *out, const struct stat_line *line);
    /* After the totals; may be NULL. */
    void (*footing)(struct buffer *out, const struct stat_line *line);
};

extern const struct stat_dialect table_dialect, csv_dialect, json_dialect;

/* Whether lines also tell how many CPUs their part has. */
static inline bool stat_line_has_cpus(const struct stat_line *line)
{
    enum counter_split split = line->style->table.split;
    return split >= SPLIT_CORE && split <= SPLIT_NODE;
}

static inline bool stat_line_is_known(const struct stat_line *line)
{
    return line->count->state == COUNT_KNOWN;
}

static inline double stat_line_value(const struct stat_line *line)
{
    return line->count->events * line->event->counter->scale;
}

static inline int stat_line_decimals(const struct stat_line *line)
{
    return counter_decimals(line->event->counter);
}

static inline bool stat_line_has_noise(const struct stat_line *line)
{
    return line->table->log->timing == TIMING_REPEATS;
}
