/* The sections of a snapshot. Adding one is a row here, a function, and a row in
 * doc/snapshot-format.md; it needs no new version. */
#pragma once

#include "formats/snapshot/table.h"

/* tag, function, what it holds. A section comes after those that it refers to. One with no rows is
 * left out of the file. A reader skips a section that it does not know if the tag starts in lower
 * case, and else refuses the file, so use capitals where skipping would make numbers wrong. */
#define SNAPSHOT_SECTIONS(X)                                                                       \
    X("STRS", section_strings, "names")                                                            \
    X("RUN ", section_run, "times")                                                                \
    X("fact", section_facts, "facts")                                                              \
    X("note", section_notices, "notices")                                                          \
    X("EVNT", section_events, "events")                                                            \
    X("OBJS", section_objects, "objects")                                                          \
    X("FUNC", section_functions, "functions")                                                      \
    X("LOCS", section_locations, "source lines")                                                   \
    X("FRMS", section_frames, "frames")                                                            \
    X("CALL", section_calls, "calls")                                                              \
    X("STCK", section_stacks, "stacks")                                                            \
    X("TASK", section_tasks, "threads")                                                            \
    X("XTRA", section_extras, "branch and memory details")                                         \
    X("SLCS", section_slices, "time slices")                                                       \
    X("TALY", section_tallies, "tallies")                                                          \
    X("CELL", section_cells, "samples")                                                            \
    X("list", section_listings, "listings")                                                        \
    X("inst", section_instructions, "instructions")                                                \
    X("srcs", section_sources, "source files")                                                     \
    X("clog", section_counter_log, "counters")                                                     \
    X("cntr", section_counters, "counters")                                                        \
    X("csit", section_counter_sites, "counter sites")                                              \
    X("cint", section_counter_intervals, "counter intervals")                                      \
    X("cval", section_counter_readings, "counter readings")                                        \
    X("qury", section_query, "view settings")                                                      \
    X("qflt", section_filters, "filters")                                                          \
    X("qfld", section_folds, "folds")

#define AS_DECLARATION(tag, function, content) void function(struct table *table);
SNAPSHOT_SECTIONS(AS_DECLARATION)
#undef AS_DECLARATION
