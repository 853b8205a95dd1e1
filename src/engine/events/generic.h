/* The events that have the same name on every machine. */
#pragma once

#include "engine/events/event.h"

struct generic_event {
    char name[32];
    const char *alias; /* or NULL */
    uint32_t type;
    uint64_t config;
    const char *help;
    enum event_tool tool;
    bool in_kernel; /* it never happens in user mode */
};

/* Gives the event at `index`, or false past the last. */
bool generic_event_at(size_t index, struct generic_event *event);

/* By any of perf's spellings, in any letter case. */
bool generic_event_find(const char *name, struct generic_event *event);
