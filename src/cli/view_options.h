/* The flags that choose a view. Their rows are in the table of query_options.c. */
#pragma once

#include "cli/options.h"
#include "model/query.h"

struct view_settings {
    bool is_chosen;
    enum view_kind view;
    const char *function; /* or NULL */
    bool inverted, side_by_side;
    bool has_annotate_mode;
    enum annotate_mode annotate_mode;
    string_list source_dirs;
};

/* The field of each is the whole struct. */
option_parser view_option_view, view_option_callers, view_option_annotate;
option_parser view_option_annotate_mode, view_option_source_dir;

void view_settings_deinit(struct view_settings *settings);
/* `levels` are those of --sort, of which the first also parts the timeline. */
void view_settings_apply(const struct view_settings *settings, const struct key_list *levels,
                         struct query *query);
