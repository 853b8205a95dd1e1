/* The flags of `ptop stat`, and what they come to. */
#pragma once

#include "cli/options.h"
#include "engine/counters/session.h"
#include "formats/stat/print.h"

/* -e, --filter and -G act on those before them, so they are kept in their order. */
struct event_flag {
    enum { FLAG_EVENTS, FLAG_FILTER, FLAG_CGROUPS } kind;
    const char *text;
};

struct event_settings {
    VEC(struct event_flag) flags;
    const char *each_cgroup;
    unsigned detail;
    bool topdown, transactions, smi_cost, null_run, group, all_user, all_kernel;
};

struct output_settings {
    struct stat_style style;
    enum choice big_numbers, metric_only;
    const char *path;
    bool append, quiet;
    uint64_t log_fd;
    unsigned verbosity;
};

struct stat_settings {
    struct target target;
    struct event_settings events;
    struct session_options session;
    struct output_settings output;
    const char *snapshot_path;
};

/* Their settings are the parts of a struct stat_settings with these names. */
extern const struct option_spec stat_event_options[], stat_session_options[], stat_split_options[],
    stat_output_options[];

void stat_settings_init(struct stat_settings *settings);
void stat_settings_deinit(struct stat_settings *settings);

/* The events to count, and the cgroup of each. */
struct stat_events {
    struct event_list list;
    string_list cgroups; /* NULL for an event without one */
};

void stat_events_deinit(struct stat_events *events);
/* Refuses flags that contradict each other, fills in what follows from them, and lists the events.
 */
struct error *stat_settings_resolve(struct stat_settings *settings, const struct event_host *host,
                                    struct stat_events *events);
