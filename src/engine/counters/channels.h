/* The kernel's counters: opened in groups at each place, started, stopped and read. */
#pragma once

#include "engine/events/event.h"
#include "model/counters/log.h"

/* What stands behind one counter of the log. */
struct slot {
    const struct event *event;
    const struct event_instance *instance; /* NULL for what ptop measures by itself */
    const char *cgroup;                    /* or NULL */
    int cgroup_fd;                         /* or -1 */
    size_t group;                          /* the index of the first slot that it goes with */
    struct perf_event_attr attr;           /* as the kernel accepted it, once it has */
    struct error *refusal;                 /* why it does not count, or NULL */
    bool left_group;                       /* it did not fit, and counts by itself */
};
typedef VEC(struct slot) slot_list;

struct place {
    pid_t tid; /* or -1 */
    int cpu;   /* or -1 */
    uint32_t site;
    bool only_cpu_wide; /* it is here for the PMUs that cannot follow the target's tasks */
};

struct channels {
    const struct event_host *host;
    VEC(struct channel) items;
    VEC(uint64_t) buffer;
    bool has_stalled; /* a whole CPU's counter stood still between the last two readings */
};

/* Opens each slot that has no refusal yet, and gives it one if the kernel does. An error is a
 * fault of the user's, such as a bad filter. */
struct error *channels_open(struct channels *channels, slot_list *slots, const struct place *places,
                            size_t place_count);
void channels_deinit(struct channels *channels);

/* Starts all but those that start at an exec. */
void channels_start(struct channels *channels);
void channels_stop(struct channels *channels);

/* Appends what was gained since the last call. */
void channels_read(struct channels *channels, struct counter_interval *interval);
