#include "cli/stat/settings.h"

#include <string.h>

#define DEFINE_EVENT_FLAG(name, kind)                                                              \
    static struct error *name(void *field, const char *value)                                      \
    {                                                                                              \
        VEC_PUSH(&((struct event_settings *)field)->flags, (struct event_flag){kind, value});      \
        return NULL;                                                                               \
    }
DEFINE_EVENT_FLAG(add_events, FLAG_EVENTS)
DEFINE_EVENT_FLAG(add_filter, FLAG_FILTER)
DEFINE_EVENT_FLAG(add_cgroups, FLAG_CGROUPS)

#define AT(field) offsetof(struct event_settings, field)
const struct option_spec stat_event_options[] = {
    {"event", 'e', "EVENT,...", add_events, 0, "what to count; 'ptop list' shows the events"},
    {"filter", 0, "TEST", add_filter, 0,
     "count the tracepoints of the last -e only where TEST holds"},
    {"cgroup", 'G', "NAME,...", add_cgroups, 0,
     "count the events before it in one cgroup, or each in its own"},
    {"for-each-cgroup", 0, "NAME,...", option_text, AT(each_cgroup),
     "count all the events in each cgroup"},
    {"detailed", 'd', NULL, option_count, AT(detail),
     "add cache events; twice for TLBs, three times for prefetches"},
    {"topdown", 0, NULL, option_set_true, AT(topdown), "where the pipeline's slots go"},
    {"transaction", 'T', NULL, option_set_true, AT(transactions), "hardware transactions"},
    {"smi-cost", 0, NULL, option_set_true, AT(smi_cost),
     "cycles lost to system management interrupts"},
    {"null", 'n', NULL, option_set_true, AT(null_run), "count nothing; only take the time"},
    {"group", 'g', NULL, option_set_true, AT(group), "put all the events into one group"},
    {"all-user", 0, NULL, option_set_true, AT(all_user), "count in user mode only"},
    {"all-kernel", 0, NULL, option_set_true, AT(all_kernel), "count in the kernel only"},
    {0},
};
#undef AT

#define AT(field) offsetof(struct session_options, field)
const struct option_spec stat_session_options[] = {
    {"no-inherit", 'i', NULL, option_set_true, AT(counting.no_inherit),
     "leave out new threads and children"},
    {"repeat", 'r', "N", option_number, AT(runs),
     "run the command N times and print the mean; 0 runs until Ctrl-C"},
    {"interval-print", 'I', "MS", option_milliseconds, AT(interval),
     "print the counts every MS milliseconds"},
    {"interval-count", 0, "N", option_positive, AT(interval_count), "stop after N intervals"},
    {"delay", 'D', "MS", option_milliseconds, AT(delay), "start counting after MS milliseconds"},
    {"timeout", 0, "MS", option_milliseconds, AT(timeout),
     "stop after MS milliseconds, and end the command"},
    {"pre", 0, "SCRIPT", option_text, AT(before), "a shell command to run before each run"},
    {"post", 0, "SCRIPT", option_text, AT(after), "a shell command to run after each run"},
    {"sync", 'S', NULL, option_set_true, AT(sync), "call sync() before each run"},
    {0},
};
#undef AT

static struct error *set_split(enum counter_split *field, enum counter_split split)
{
    if (*field != SPLIT_NONE && *field != split)
        return error_usage("counts are already split by %s; choose one way",
                           counter_split_name(*field));
    *field = split;
    return NULL;
}

#define DEFINE_SPLIT_FLAG(name, split)                                                             \
    static struct error *name(void *field, const char *value)                                      \
    {                                                                                              \
        (void)value;                                                                               \
        return set_split(field, split);                                                            \
    }
DEFINE_SPLIT_FLAG(by_cpu, SPLIT_CPU)
DEFINE_SPLIT_FLAG(by_core, SPLIT_CORE)
DEFINE_SPLIT_FLAG(by_die, SPLIT_DIE)
DEFINE_SPLIT_FLAG(by_socket, SPLIT_SOCKET)
DEFINE_SPLIT_FLAG(by_node, SPLIT_NODE)
DEFINE_SPLIT_FLAG(by_thread, SPLIT_THREAD)

#define AT(field) offsetof(struct output_settings, field)
const struct option_spec stat_split_options[] = {
    {"no-aggr", 'A', NULL, by_cpu, AT(style.table.split), "a line for each CPU"},
    {"per-core", 0, NULL, by_core, AT(style.table.split), "for each core"},
    {"per-die", 0, NULL, by_die, AT(style.table.split), "for each die"},
    {"per-socket", 0, NULL, by_socket, AT(style.table.split), "for each socket"},
    {"per-node", 0, NULL, by_node, AT(style.table.split), "for each NUMA node"},
    {"per-thread", 0, NULL, by_thread, AT(style.table.split), "for each thread of -p, -t or -a"},
    {"no-merge", 0, NULL, option_set_true, AT(style.table.no_merge),
     "for each type of core, and each box of an uncore PMU"},
    {"hybrid-merge", 0, NULL, option_set_false, AT(style.table.no_merge), NULL},
    {"no-scale", 0, NULL, option_set_true, AT(style.table.no_scale),
     "do not make up for the time in which an event had no counter"},
    {"scale", 0, NULL, option_set_false, AT(style.table.no_scale), NULL},
    {0},
};

const struct option_spec stat_output_options[] = {
    {"field-separator", 'x', "SEP", option_separator, AT(style.separator),
     "print CSV with this separator"},
    {"json-output", 'j', NULL, option_set_true, AT(style.json),
     "print a JSON object for each line"},
    {"metric-only", 0, NULL, option_choose_yes, AT(metric_only),
     "print only the metrics, side by side"},
    {"no-metric-only", 0, NULL, option_choose_no, AT(metric_only),
     "print the counts of --topdown and --smi-cost too"},
    {"big-num", 'B', NULL, option_choose_yes, AT(big_numbers),
     "group digits (the default where the locale does)"},
    {"no-big-num", 0, NULL, option_choose_no, AT(big_numbers), "do not"},
    {"summary", 0, NULL, option_set_true, AT(style.summary),
     "print the totals after the intervals"},
    {"no-csv-summary", 0, NULL, option_set_true, AT(style.no_summary_mark),
     "without the word 'summary' in CSV"},
    {"interval-clear", 0, NULL, option_set_true, AT(style.clear_screen),
     "clear the screen before each interval"},
    {"table", 0, NULL, option_set_true, AT(style.list_runs), "list the time of each run of -r"},
    {"output", 'o', "FILE", option_text, AT(path), "print to FILE instead of stderr; - is stdout"},
    {"append", 0, NULL, option_set_true, AT(append), "add to that file"},
    {"log-fd", 0, "N", option_positive, AT(log_fd), "print to this file descriptor"},
    {"quiet", 0, NULL, option_set_true, AT(quiet), "print no counts"},
    {"verbose", 'v', NULL, option_count, AT(verbosity),
     "tell each event's encoding and raw readings"},
    {0},
};
