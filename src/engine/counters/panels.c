#include "engine/counters/panels.h"

#include "base/buffer.h"
#include "engine/counters/counting.h"
#include "engine/counters/sites.h"

#include <string.h>

struct panel_counters {
    struct event_list events;
    struct counting_options options;
    struct counting *counting;
    struct counter_log *log; /* until it starts */
    /* A copy of a target of whole CPUs, to open it again when CPUs come and go. */
    struct target cpus;
    bool is_cpu_wide;
};

static const char usual_events[] =
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";

/* The panels that go missing with each of the usual events. */
static const struct {
    const char *kind, *panel;
} panel_names[] = {
    {"instructions", "IPC"},          {"cycles", "GHz"},         {"branch-misses", "branch misses"},
    {"context-switches", "switches"}, {"page-faults", "faults"}, {"cpu-migrations", "migrations"},
};

static const struct error *refusal_of_kind(const struct panel_counters *counters, const char *kind)
{
    const struct error *refusal = NULL;
    for (size_t i = 0; i < counters->log->counters.count; i++)
        if (strcmp(counters->log->counters.items[i].kind, kind) == 0 &&
            !(refusal = counting_refusal(counters->counting, i)))
            break;
    return refusal;
}

/* "no IPC, GHz: CAUSE; no migrations: OTHER CAUSE" */
static void explain_usual(const struct panel_counters *counters, struct buffer *line)
{
    SCOPED(free) char *pending = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(panel_names); i++) {
        const struct error *refusal = refusal_of_kind(counters, panel_names[i].kind);
        if (!refusal)
            continue;
        char *cause = refusal_cause(refusal);
        if (pending && strcmp(pending, cause) != 0)
            buffer_printf(line, ": %s; no ", pending);
        else
            buffer_add_text(line, pending ? ", " : "no ");
        buffer_add_text(line, panel_names[i].panel);
        free(pending);
        pending = cause;
    }
    if (pending)
        buffer_printf(line, ": %s", pending);
}

static void explain(struct panel_counters *counters)
{
    SCOPED_VALUE(buffer_deinit) struct buffer line = {0};
    SCOPED_VALUE(string_list_deinit) string_list causes = {0};
    if (counters->log->chosen)
        counting_explain(counters->counting, &causes);
    else
        explain_usual(counters, &line);
    VEC_FOR_EACH (cause, &causes)
        buffer_printf(&line, "%s%s", line.size ? "; " : "", *cause);
    counters->log->missing = counter_log_text(counters->log, buffer_text(&line));
}

struct error *panel_counters_open(const struct event_host *host, const struct target *target,
                                  pid_t launched, const char *events, struct panel_counters **out)
{
    /* Leaves the sampler its share of the usual limit of 1,024. */
    enum { MOST_FILES = 512 };
    SCOPED(panel_counters_close) struct panel_counters *counters = xcalloc(1, sizeof *counters);
    struct event_list *list = &counters->events;
    counters->log = counter_log_create();
    counters->log->chosen = events != NULL;

    /* The CPU panel is always there, and other counts are measured against its clock. */
    const char *clock =
        target_is_cpu_wide(target) && !target->cgroup ? KIND_BUSY_TIME : "task-clock";
    TRY(event_list_parse(list, host, events ? events : usual_events));
    bool has_clock = false;
    VEC_FOR_EACH (event, &list->events)
        has_clock |= strcmp(event->kind, clock) == 0;
    if (!has_clock) {
        event_list_deinit(list);
        TRY(event_list_parse(list, host, clock));
        TRY(event_list_parse(list, host, events ? events : usual_events));
    }
    counters->options = (struct counting_options){
        .host = host,
        .events = list,
        .target = target,
        .launched = launched,
        .in_detail = true,
        .in_intervals = true,
        .most_files = MOST_FILES,
    };
    TRY(counting_open(&counters->options, counters->log, &counters->counting));
    counters->is_cpu_wide = target_is_cpu_wide(target);
    counters->cpus.cgroup = target->cgroup ? xstrdup(target->cgroup) : NULL;
    VEC_FOR_EACH (range, &target->cpus.ranges)
        number_set_add(&counters->cpus.cpus, range->first, range->last);
    counters->options.target = &counters->cpus;
    counters->options.launched = 0;
    SCOPED(free) char *description = target_describe(target);
    SCOPED(free) char *title = xasprintf("'%s'", description);
    counters->log->title = counter_log_text(counters->log, title);
    explain(counters);
    *out = TAKE(counters);
    return NULL;
}

void panel_counters_close(struct panel_counters *counters)
{
    if (!counters)
        return;
    if (counters->counting)
        counting_close(counters->counting);
    counter_log_destroy(counters->log);
    event_list_deinit(&counters->events);
    free((char *)counters->cpus.cgroup);
    target_deinit(&counters->cpus);
    free(counters);
}

struct counter_log *panel_counters_start(struct panel_counters *counters, uint64_t time)
{
    counting_start(counters->counting, time);
    return TAKE(counters->log);
}

static bool cpus_have_changed(const struct panel_counters *counters, const struct counter_log *log)
{
    SCOPED_VALUE(number_set_deinit) struct number_set online = {0};
    SCOPED(error_destroy)
    struct error *error = sites_cpus(counters->options.host, &counters->cpus, &online);
    return counting_has_stalled(counters->counting) ||
           (!error && number_set_count(&online) != log->cpu_count);
}

void panel_counters_read(struct panel_counters *counters, struct counter_log *log, uint64_t time)
{
    counting_read(counters->counting, log, time);
    if (!counters->is_cpu_wide || !cpus_have_changed(counters, log))
        return;
    struct counting *fresh = NULL;
    error_destroy(counting_open(&counters->options, log, &fresh));
    if (!fresh)
        return;
    counting_close(counters->counting);
    counters->counting = fresh;
    counting_start(fresh, time);
}
