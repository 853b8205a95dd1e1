/* The counters over a window, ready to show. A summary owns all that it points to and never
 * changes. Its text is clean and never NULL. A number that is not known is NAN. */
#pragma once

#include "model/counters/log.h"
#include "model/counters/metrics.h"
#include "model/counters/split.h"

enum { COUNTER_HISTORY_POINTS = 60 };

/* A value over equal parts of the window, oldest first. */
struct counter_history {
    float points[COUNTER_HISTORY_POINTS];
    uint32_t count;
    float top; /* the most that the value can be, or 0 when it has no such limit */
};

struct counter_panel {
    const char *label; /* "CPU", "GHz", "IPC", "branch miss", "switches", ... */
    const char *text;  /* "1.97 of 2", "5.8%", "1.2K/s"; "-" while unknown */
    double value;
    enum metric_grade grade;
    struct counter_history history;
};

struct counter_row {
    uint64_t id; /* the same for this event and part in every summary */
    const char *event;
    const char *part; /* "" for the total; else "CPU3", "S0-D0-C1", "S0" or "nginx-1234" */
    double value;     /* scaled up for the time in which it did not count */
    const char *unit; /* of `value`; or "" */
    double rate;      /* `value` a second */
    double counted;   /* the share of the time in which it counted, 0 to 1 */
    double metric;
    const char *metric_unit; /* "CPUs utilized", "insn per cycle"; "/sec" for the rate; or "" */
    enum metric_grade grade;
    /* "1,234,567" or "<not supported>"; "1.2K/s" or ""; "1.33 insn per cycle" or "". */
    const char *value_text, *rate_text, *metric_text;
    struct counter_history history; /* of the rate */
};

struct counter_summary {
    uint64_t start, end; /* the time that it covers */
    /* Only those that exist, the most useful first. */
    VEC(struct counter_panel) panels;
    const char *missing; /* one line that says why the rest is not there; or "" */

    /* Each counter's total, followed by its parts under `split`. */
    VEC(struct counter_row) rows;
    enum counter_split split;            /* the one asked for if it is possible, else SPLIT_NONE */
    bool can_split[COUNTER_SPLIT_COUNT]; /* CPUs have no threads, and threads no CPUs */

    struct arena arena;
};

/* Over the intervals that lie mostly between `start` and `end` or, if there are none, those that
 * overlap that time. A NULL log gives NULL. */
struct counter_summary *counter_summary_create(const struct counter_log *log, uint64_t start,
                                               uint64_t end, enum counter_split split);
/* Takes NULL too. */
void counter_summary_destroy(struct counter_summary *summary);
DEFINE_SCOPED(counter_summary_destroy, struct counter_summary *)
