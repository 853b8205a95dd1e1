/* The flags that say what to watch. Their settings are a struct target. */
#pragma once

#include "cli/options.h"
#include "engine/target.h"

extern const struct option_spec target_options[];
