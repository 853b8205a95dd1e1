/* The flags that say what to show. */
#pragma once

#include "cli/options.h"
#include "cli/view_options.h"
#include "model/time_span.h"

enum clock_choice { CLOCK_UNSAID, CLOCK_ON_CPU, CLOCK_OFF_CPU, CLOCK_WALL };

struct query_settings {
    enum clock_choice clock;
    struct key_list levels;
    /* The command sets the first. It then puts its own usual keys before those of "+KEY". */
    bool takes_every_key, extends_levels;
    enum choice hierarchy, absolute, inlines, totals;
    bool full_names;
    string_list filters;
    double percent_limit;
    struct view_settings views;
    struct time_spans spans;
};

extern const struct option_spec query_options[];
/* For the fields `levels` and `filters`. */
option_parser query_option_sort, query_option_comms, query_option_dsos, query_option_symbols;

void query_settings_deinit(struct query_settings *settings);
/* Lays what was said over `query`; filters are added to its own. */
void query_settings_apply(const struct query_settings *settings, struct query *query);
/* Turns --time into the query's window, once it is known what time the store covers. */
struct error *query_settings_apply_time(const struct query_settings *settings,
                                        const struct store *store, struct query *query);

/* Turns --clock into the query's event. */
struct error *query_settings_apply_clock(const struct query_settings *settings,
                                         const struct store *store, struct query *query);

/* The query that the screen starts from: a nested tree with relative percentages. */
void query_init_for_screen(struct query *query);
