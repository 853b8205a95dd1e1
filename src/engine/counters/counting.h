/* Counts a list of events on a target, into a log. What the kernel refuses comes from another
 * source where there is one. It belongs to one thread at a time. */
#pragma once

#include "engine/events/event.h"
#include "engine/target.h"
#include "model/counters/log.h"

struct counting_options {
    const struct event_host *host;
    const struct event_list *events; /* must outlive the counting */
    const char *const *cgroups;      /* a name or NULL for each event; or NULL for the target's */
    const struct target *target;
    pid_t launched;  /* the target's command, which still waits before its exec; or 0 */
    bool is_delayed; /* counting starts at counting_start, even for the command */
    bool no_inherit;
    bool in_detail;    /* each thread's own counts, and each CPU's place, will be asked for */
    bool in_intervals; /* it will be read while the target runs */
    size_t most_files; /* for a target of threads; beyond them it uses /proc. 0 for no limit. */
};

struct counting;

/* Describes the counters and sites in `log`, unless an earlier counting with the same events has.
 * A refusal by the kernel is no error; see counting_refusal. */
struct error *counting_open(const struct counting_options *options, struct counter_log *log,
                            struct counting **out);
void counting_close(struct counting *counting);
DEFINE_SCOPED(counting_close, struct counting *)

/* Why the log's counter with this index does not count, or NULL if it does. */
const struct error *counting_refusal(const struct counting *counting, size_t counter);
/* Its cause alone, without the event's name and the fix. The caller frees it. */
NEVER_NULL char *refusal_cause(const struct error *refusal);
/* Appends a line for each cause of missing counts, and for groups that had to be split. */
void counting_explain(const struct counting *counting, string_list *lines);

/* Call it before launch_release, unless it `is_delayed`. Times are those of the log. */
void counting_start(struct counting *counting, uint64_t time);
void counting_stop(struct counting *counting);
/* Adds the interval from the start or the last reading to `time`, which is now. The last reading
 * of a launched command must come before it is reaped. */
NEVER_NULL struct counter_interval *counting_read(struct counting *counting,
                                                  struct counter_log *log, uint64_t time);
/* Whether the last reading found counters dead, as they are once their CPU has been offline. */
bool counting_has_stalled(const struct counting *counting);
