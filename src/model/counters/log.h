/* What counters counted, as plain data. Times count from the start of the run.
 * All text is clean (see base/text.h) and never NULL. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdbool.h>

/* Files hold these numbers. */
enum counter_state {
    COUNTER_WORKS = 0,
    COUNTER_UNSUPPORTED = 1, /* the machine has no such event */
    COUNTER_FORBIDDEN = 2,   /* this user may not count it */
    COUNTER_STATE_COUNT
};

/* The modes that a counter leaves out. Files hold these bits. */
enum { WITHOUT_USER = 1, WITHOUT_KERNEL = 2, WITHOUT_HV = 4, WITHOUT_HOST = 8, WITHOUT_GUEST = 16 };

/* The kind of a counter of the nanoseconds in which CPUs were not idle. */
#define KIND_BUSY_TIME "busy-time"

/* An event on one PMU. */
struct counter {
    const char *name;   /* to show */
    const char *kind;   /* the event's usual name, such as "cycles", by which metrics find it */
    const char *pmu;    /* or "" */
    const char *cgroup; /* or "" */
    const char *unit;   /* of the count times `scale`; or "" */
    double scale;
    uint32_t without; /* WITHOUT_ bits */
    enum counter_state state;
    /* The same event as the counter before it, on another PMU, so that their counts add up. */
    bool continues;
    /* Its PMU is one type of core, so a task's time is divided between it and its like. */
    bool shares_time;
};

/* A CPU or a thread that was counted by itself. What does not apply, or is unknown, is -1. */
struct counter_site {
    int32_t cpu, core, die, socket, node;
    int32_t tid;
    const char *comm; /* of a thread; or "" */
};
#define COUNTER_SITE_NOWHERE ((struct counter_site){-1, -1, -1, -1, -1, -1, ""})

/* What one counter gained at one site in one interval, unscaled. `enabled` and `running` are ns. */
struct counter_reading {
    uint32_t counter, site; /* indexes */
    uint64_t value, enabled, running;
};

struct counter_interval {
    uint64_t start, end;
    uint64_t user_ns, system_ns; /* of the launched command, if the log `has_usage` */
    /* In any order. Those that are all zero may be left out; equal indexes add up. */
    VEC(struct counter_reading) readings;
};

/* What an interval stands for. Files hold these numbers. */
enum counter_timing {
    TIMING_WHOLE = 0,     /* a part of one run, which is reported as a whole */
    TIMING_INTERVALS = 1, /* a part of one run, reported by itself, as with `stat -I` */
    TIMING_REPEATS = 2,   /* a whole run, as with `stat -r` */
    COUNTER_TIMING_COUNT
};

struct counter_log {
    VEC(struct counter) counters;
    VEC(struct counter_site) sites;
    VEC(struct counter_interval) intervals; /* in time order, not overlapping */

    const char *title;   /* what was counted, as in perf's heading: "'system wide'" */
    const char *missing; /* one line that says why some counters do not work; or "" */
    uint32_t cpu_count;  /* that the target could use; 0 when unknown */
    enum counter_timing timing;
    bool cpu_wide; /* the sites are whole CPUs, whose clocks run while they idle */
    bool has_usage;
    bool chosen; /* the user named the counters, so each gets a panel */

    struct arena arena;
};

NEVER_NULL struct counter_log *counter_log_create(void);
/* These five take NULL for a log that does not exist. */
void counter_log_destroy(struct counter_log *log);
DEFINE_SCOPED(counter_log_destroy, struct counter_log *)
struct counter_log *counter_log_copy(const struct counter_log *log);
size_t counter_log_bytes(const struct counter_log *log);
/* Drops the intervals, and keeps the counters and sites. */
void counter_log_forget(struct counter_log *log);
/* Merges neighbours, the more the older they are, so that the number of intervals grows with the
 * logarithm of time. Those that touch the pinned time stay as they are; (0, 0) pins nothing.
 * Totals are exact. It is cheap enough to call after every reading. */
void counter_log_age(struct counter_log *log, uint64_t pinned_start, uint64_t pinned_end);

/* A clean copy of any text, which lasts as long as the log. NULL gives "". */
NEVER_NULL const char *counter_log_text(struct counter_log *log, const char *text);
/* These copy and clean the text in their argument, and return the new index. */
uint32_t counter_log_add_counter(struct counter_log *log, struct counter counter);
uint32_t counter_log_add_site(struct counter_log *log, struct counter_site site);
/* The interval to fill, valid until the intervals next change. */
NEVER_NULL struct counter_interval *counter_log_add_interval(struct counter_log *log,
                                                             uint64_t start, uint64_t end);

enum { COUNTER_LOG_MAX_COUNTERS = 1 << 14, COUNTER_LOG_MAX_PAIRS = 1 << 22 /* times sites */ };

/* Whether sizes, indexes, enums, scales and times are in range and in order. Check a log that was
 * filled from a file before anything else reads it. */
bool counter_log_is_valid(const struct counter_log *log);
