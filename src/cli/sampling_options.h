/* The flags of the commands that sample this machine. */
#pragma once

#include "cli/output_options.h"
#include "cli/query_options.h"
#include "engine/samplers.h"

struct sampling_settings {
    struct live_options live;
    struct engine_options engine;
    enum sampler_choice sampler;
};

/* Their settings are a struct sampling_settings. */
extern const struct option_spec scope_options[], sampling_options[];
/* Their settings are a struct symbols_options. */
extern const struct option_spec symbols_flags[];

/* For commands that know these by other names too. */
option_parser sampling_option_user, sampling_option_kernel; /* live.level */
option_parser sampling_option_refresh;                      /* engine.refresh */

void sampling_settings_deinit(struct sampling_settings *settings);

/* --off-cpu shows the waits unless --clock says otherwise, and a clock of waits needs them. */
void sampling_settle_clock(struct sampling_settings *settings, struct query_settings *query);

/* Opens the events and starts an engine on them. `command` is the words after the flags.
 * The settings must outlive the engine. */
struct error *sampling_start(struct sampling_settings *settings, char **command,
                             struct engine **engine);

/* What to do with a launched command's output while the result goes to `output`. */
enum child_output sampling_child_output(const struct output *output);
