/* The flags that say where a result goes. */
#pragma once

#include "cli/options.h"
#include "formats/format.h"

struct output_settings {
    const char *path, *format;
    bool stdio;
};

extern const struct option_spec output_options[];

/* Where a result goes, and as what. */
struct output {
    const char *path;
    const struct format *format;
};

/* Whether the user asked for a file or for text rather than for the screen. */
bool output_is_asked_for(const struct output_settings *settings);
/* Chooses the format, and checks that the path can be written. */
struct error *output_prepare(const struct output_settings *settings, const char *usual_path,
                             struct output *output);
bool output_is_stdout(const struct output *output);
