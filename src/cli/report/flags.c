/* perf report's flags. */
#include "cli/report/settings.h"
#include "model/filter.h"

#include <string.h>

static struct error *add_filter(void *filters, const char *prefix, const char *value)
{
    SCOPED(free) char *term = xasprintf("%s:%s", prefix, value);
    string_list_add(filters, term);
    return filter_check(term);
}

#define FILTER_PARSER(prefix)                                                                      \
    static struct error *parse_##prefix(void *field, const char *value)                            \
    {                                                                                              \
        return add_filter(field, #prefix, value);                                                  \
    }
FILTER_PARSER(pid)
FILTER_PARSER(tid)
FILTER_PARSER(cpu)
FILTER_PARSER(socket)
FILTER_PARSER(sym)

static struct error *parse_graph(void *field, const char *value)
{
    struct graph_flag *graph = field;
    graph->is_given = true;
    return graph_style_parse(&graph->style, value);
}

static struct error *parse_fields(void *field, const char *value)
{
    return text_fields_parse(field, value);
}

static struct error *parse_widths(void *field, const char *value)
{
    return text_widths_parse(field, value);
}

#define AT(field) offsetof(struct report_settings, field)

const struct option_spec report_input_options[] = {
    {"input", 'i', "FILE", option_text, AT(input), "the file to open; - follows stdin"},
    {"queue-size", 0, "SIZE", option_size, AT(reading.queue_bytes),
     "the most records to hold back while putting them in order"},
    {"header", 0, NULL, option_set_true, AT(header), "first print what a perf.data says of itself"},
    {"header-only", 0, NULL, option_set_true, AT(header_only), "print only that"},
    {"show-info", 'I', NULL, option_set_true, AT(full_header),
     "add the machine's topology to the header"},
    {"stats", 0, NULL, option_set_true, AT(stats), "only count a perf.data's records by type"},
    {"tui", 0, NULL, option_set_true, AT(wants_screen), "open the screen, or fail"},
    /* What these turn on in perf, ptop always does. */
    {"force", 'f', NULL, option_ignore},
    {"modules", 'm', NULL, option_ignore},
    {"demangle", 0, NULL, option_ignore},
    {"demangle-kernel", 0, NULL, option_ignore},
    {"full-source-path", 0, NULL, option_ignore},
    {"skip-empty", 0, NULL, option_ignore},
    {0},
};

const struct option_spec report_filter_options[] = {
    {"comm", 'c', "NAME,...", query_option_comms, AT(query.filters), "short for --comms"},
    {"dso", 'd', "NAME,...", query_option_dsos, AT(query.filters), "short for --dsos"},
    {"symbol", 'S', "NAME,...", query_option_symbols, AT(query.filters), "short for --symbols"},
    {"symbol-filter", 0, "TEXT", parse_sym, AT(query.filters),
     "keep only functions whose name holds this"},
    {"pid", 0, "LIST", parse_pid, AT(query.filters), "keep only these processes"},
    {"tid", 0, "LIST", parse_tid, AT(query.filters), "keep only these threads"},
    {"cpu", 'C', "LIST", parse_cpu, AT(query.filters), "keep only these CPUs"},
    {"socket-filter", 0, "LIST", parse_socket, AT(query.filters), "keep only these sockets"},
    {"hide-unresolved", 'U', NULL, option_set_true, AT(hides_unnamed),
     "drop code that has no name"},
    {0},
};

const struct option_spec report_stack_options[] = {
    {"call-graph", 'g', "STYLE", parse_graph, AT(graph),
     "any of graph|fractal|flat|folded|none, a threshold in percent, caller|callee, "
     "function|srcline and percent|period|count (default graph,0.5)"},
    {"inverted", 'G', NULL, option_set_true, AT(callers_first), "short for -g caller"},
    {"max-stack", 0, "N", option_positive, AT(reading.reshape.max_stack),
     "keep only the innermost N frames"},
    {"parent", 'p', "REGEX", option_text, AT(reading.reshape.parent),
     "group by the nearest caller that matches"},
    {"exclude-other", 'x', NULL, option_set_true, AT(excludes_other),
     "drop samples that have no such caller"},
    {"ignore-callees", 0, "REGEX", option_text, AT(reading.reshape.ignore_callees),
     "count all that a matching function calls as its own"},
    {0},
};

const struct option_spec report_layout_options[] = {
    {"show-nr-samples", 'n', NULL, option_set_true, AT(style.shows_samples),
     "add a column of sample counts"},
    {"show-total-period", 0, NULL, option_set_true, AT(style.shows_period),
     "add a column of periods"},
    {"showcpuutilization", 0, NULL, option_set_true, AT(style.shows_modes),
     "add columns for the kernel's and the user's part"},
    {"show-cpu-utilization", 0, NULL, option_set_true, AT(style.shows_modes)},
    {"fields", 'F', "FIELD,...", parse_fields, AT(style.fields),
     "the columns: overhead, overhead_children, overhead_sys, overhead_us, sample, period and sort "
     "keys; + first adds to the usual ones"},
    {"field-separator", 't', "TEXT", option_separator, AT(style.separator),
     "put this between columns, and pad none"},
    {"column-widths", 'w', "N,...", parse_widths, AT(style.widths),
     "the width of each column; 0 fits the content"},
    {"quiet", 'q', NULL, option_set_true, AT(style.is_quiet), "print only the rows"},
    {"group", 0, NULL, option_choose_yes, AT(group),
     "put the events of a group, or else all, side by side"},
    {"no-group", 0, NULL, option_choose_no, AT(group), "give each event its own table"},
    {"threads", 'T', NULL, option_set_true, AT(reading.counts_threads),
     "add each thread's counts, from perf record -s"},
    {"time-quantum", 0, "TIME", option_duration, AT(reading.reshape.time_quantum),
     "the step of the time key (default 100ms)"},
    {0},
};

const struct option_spec report_mode_options[] = {
    {"branch-stack", 'b', NULL, option_choose_yes, AT(branches),
     "count the branches of perf record -b, not the samples"},
    {"no-branch-stack", 0, NULL, option_choose_no, AT(branches)},
    {"branch-history", 0, NULL, option_set_true, AT(branch_history),
     "show the branches that led to each sample as its callers"},
    {"mem-mode", 0, NULL, option_set_true, AT(memory),
     "weigh the memory accesses of perf mem record by their cost"},
    {0},
};
