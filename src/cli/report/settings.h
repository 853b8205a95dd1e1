/* What `ptop report` is asked for. */
#pragma once

#include "cli/input.h"
#include "cli/output_options.h"
#include "cli/query_options.h"
#include "formats/text/style.h"
#include "ui/ui.h"

struct report_settings {
    const char *input;
    char **several; /* NULL unless there is more than one file */
    struct query_settings query;
    struct output_settings output;
    struct ui_options screen;
    struct recording_options reading;
    struct text_style style;

    struct graph_flag {
        bool is_given;
        struct graph_style style;
    } graph;
    enum choice group, branches;
    bool callers_first, excludes_other, hides_unnamed, memory, branch_history;
    bool wants_screen, header, header_only, full_header, stats;
};

extern const struct option_spec report_input_options[], report_filter_options[],
    report_stack_options[], report_layout_options[], report_mode_options[];

/* Before the flags are parsed. */
void report_settings_init(struct report_settings *settings);
void report_settings_deinit(struct report_settings *settings);

/* Fills what is still unsaid from the [report] section of perf's own configuration. */
void report_read_perfconfig(struct report_settings *settings);

/* Of all the keys that it sorts, shows or filters by. */
unsigned report_key_traits(const struct report_settings *settings);

/* Works out what the flags imply for each other. */
struct error *report_settings_settle(struct report_settings *settings);
/* Fails if the flags need what the file lacks. One of the two is NULL. */
struct error *report_settings_check(const struct report_settings *settings, const char *name,
                                    struct recording *recording, const struct store *store);
