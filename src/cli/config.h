/* The user's defaults for flags, in $XDG_CONFIG_HOME/ptop/config; doc/configuration.md tells how.
 */
#pragma once

#include "base/hash.h"
#include "cli/options.h"

/* Sets the command's fields from the file, if there is one. It leaves alone those whose offsets in
 * `settings` are keys of `given`. A mistake in any section is an error with its file and line. */
struct error *config_apply(const struct command *command, void *settings, const struct map *given);
