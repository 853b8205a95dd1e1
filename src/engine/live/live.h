/* The source that samples this machine. */
#pragma once

#include "engine/child.h"
#include "engine/source.h"
#include "engine/target.h"

enum stack_method { STACKS_AUTO, STACKS_FRAME_POINTER, STACKS_DWARF, STACKS_LBR, STACKS_NONE };

struct call_graph {
    enum stack_method method;
    uint32_t dump_size; /* bytes of stack to copy, or 0 for as many as fit */
};

struct live_options {
    struct target target;
    const char *user;         /* only this user's processes, or NULL */
    string_list events;       /* -e strings; none for the default */
    const char *event_filter; /* for the tracepoints among them, or NULL */
    const char *level;        /* "u" or "k", for those that name none; or NULL */
    uint64_t frequency;       /* 0 for the default; UINT64_MAX for the most that is allowed */
    uint64_t period;          /* instead of a frequency, or 0 */
    struct call_graph call_graph;
    bool off_cpu;
    const char *counters; /* the panels' events, or NULL */
    enum child_output child_output;
    struct symbols_options symbols;
};

/* Checks the target, forks its command and opens the events. Nothing is sampled, and the command
 * does not run, until an engine starts the source. `options` and this thread must outlive it. */
struct error *live_source_create(const struct live_options *options, struct source **out);
