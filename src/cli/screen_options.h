/* The flags of the screen. Their settings are a struct ui_options. */
#pragma once

#include "cli/options.h"
#include "ui/ui.h"

extern const struct option_spec screen_options[];
