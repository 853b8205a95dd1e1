/* Events as users name them with -e; doc/events.md has the syntax. */
#pragma once

#include "engine/events/host.h"

/* What ptop measures by itself. Such an event has no instances, and cannot be sampled. */
enum event_tool { TOOL_NONE, TOOL_DURATION, TOOL_USER_TIME, TOOL_SYSTEM_TIME, TOOL_BUSY_TIME };

/* An event on one PMU. */
struct event_instance {
    /* Says what to count, in which modes and how precisely; the rest is for the caller to fill.
     * The terms period= and freq= set sample_period, or sample_freq with freq. */
    struct perf_event_attr attr;
    char *pmu;              /* such as "cpu_atom"; "" where the kernel chooses */
    struct number_set cpus; /* the only ones to open it on; empty for any */
    bool cpu_wide_only;     /* its PMU belongs to no core, so it cannot follow a task */
};

struct event {
    char *name; /* to show: as typed, or from name=, or one match of a glob */
    char *kind; /* its usual name without PMU and modifiers, such as "cycles"; or "" */
    /* One for each type of core on a hybrid CPU, or for each box of an uncore PMU. */
    VEC(struct event_instance) instances;
    /* The index of the first event of its group; its own when alone. An instance joins the
     * leader's instance of the same PMU. */
    size_t leader;
    char *filter; /* for PERF_EVENT_IOC_SET_FILTER, or NULL */
    char *unit;   /* of the count times `scale`; or "" */
    double scale;
    enum event_tool tool;
    /* No fallback may change its modes: modifiers chose them, or it happens only in the kernel. */
    bool modes_chosen;
};

struct event_list {
    VEC(struct event) events;
};

/* Starts an event with no name, kind, unit or instance. */
void event_init(struct event *event);
void event_deinit(struct event *event);
/* The new instance, valid until the next is added. */
NEVER_NULL struct event_instance *event_add_instance(struct event *event, const char *pmu,
                                                     uint32_t type, uint64_t config);
/* Replaces the name, kind or unit with a copy of `text`. */
void event_set_text(char **field, const char *text);

/* Confines it to the levels whose letters (u, k, h) are among `letters`, if any is. */
void event_choose_levels(struct event *event, const char *letters);
/* Its name with that modifier added. The caller frees it. */
NEVER_NULL char *event_name_at_level(const struct event *event, const char *letter);

enum { EVENT_LIST_MAX = 4096 };

void event_list_deinit(struct event_list *list);

/* Appends the events of one -e string, or none on failure. A fault in the string is a usage
 * error whose further lines show it with a caret and offer the nearest names. */
struct error *event_list_parse(struct event_list *list, const struct event_host *host,
                               const char *text);

/* Gives a filter to the events from index `first` on, such as those of the last -e string.
 * It is a usage error if none of them is a tracepoint. */
struct error *event_list_filter(struct event_list *list, size_t first, const char *filter);

static inline bool event_instance_allows(const struct event_instance *instance, int cpu)
{
    return cpu < 0 || !instance->cpus.ranges.count ||
           number_set_has(&instance->cpus, (uint32_t)cpu);
}
