/* Counts as `perf stat` prints them: its table, its CSV and its JSON lines. */
#pragma once

#include "base/buffer.h"
#include "model/counters/table.h"

struct stat_style {
    struct table_options table;
    const char *separator; /* for CSV; else NULL */
    bool json;
    bool metric_only;
    bool summary;         /* totals follow the intervals */
    bool no_summary_mark; /* in CSV, where the totals have "summary" for a time */
    bool hide_idle;       /* leaves out the parts that counted nothing */
    /* For the table: */
    bool group_digits, colour;
    bool list_runs;    /* each repeat's elapsed time */
    bool clear_screen; /* before each interval */
};

static inline bool stat_style_is_table(const struct stat_style *style)
{
    return !style->separator && !style->json;
}

struct stat_printer;

/* Both are borrowed. From now on only the log's intervals may change. */
NEVER_NULL struct stat_printer *stat_printer_create(const struct counter_log *log,
                                                    const struct stat_style *style);
void stat_printer_destroy(struct stat_printer *printer);
DEFINE_SCOPED(stat_printer_destroy, struct stat_printer *)

/* These append to `out`. In a log of intervals, totals are printed only with `summary`. */
void stat_print_interval(struct stat_printer *printer, const struct counter_interval *interval,
                         struct buffer *out);
void stat_print_totals(struct stat_printer *printer, struct buffer *out);
