/* Opening several files as one profile. Each is loaded whole first, and --time applies to each. */
#pragma once

#include "cli/input.h"
#include "cli/query_options.h"

enum combination { COMBINE_BY_MERGING, COMBINE_AS_DIFF, COMBINE_AS_DIFF_OF_RATES };

/* Starts an engine on the files' combined store. `paths` ends with NULL, and has two for a diff.
 * `*query` is the one to start from, and is left ready to use, with `settings` applied. */
struct error *several_open(char *const *paths, enum combination combination,
                           const struct query_settings *settings,
                           const struct recording_options *reading, bool needs_lines,
                           struct engine **engine, struct query *query);
