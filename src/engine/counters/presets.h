/* The sets of events that `ptop stat` knows by a flag. Each call appends to `list`. */
#pragma once

#include "engine/events/event.h"

/* With a clock of whole CPUs if `cpu_wide`, and stalled cycles where the kernel names them. */
struct error *preset_usual(struct event_list *list, const struct event_host *host, bool cpu_wide);
/* -d once, twice or three times. */
struct error *preset_detail(struct event_list *list, const struct event_host *host, unsigned level);

/* These fail, in one line, where the CPU lacks their events. */

/* `*per_core` tells that the events count for a whole core, not for one of its threads. */
struct error *preset_topdown(struct event_list *list, const struct event_host *host,
                             bool *per_core);
struct error *preset_transactions(struct event_list *list, const struct event_host *host);
struct error *preset_smi(struct event_list *list, const struct event_host *host);
