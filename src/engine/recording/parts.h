/* The inside of a recording, for the files of this folder. */
#pragma once

#include "engine/recording/loader.h"
#include "engine/recording/read_ahead.h"

struct recording {
    struct source source;
    struct read_ahead *ahead; /* while it has the reader, or NULL */
    struct reader reader;
    struct recording_options options;
    struct loader loader;
    size_t build_ids_told; /* bytes of the header's */
    uint64_t waits_since;  /* or 0 */
    bool has_ended;
};
