/* The events that only this model of CPU has, by way of libpfm4. The library takes milliseconds
 * to start, so it is loaded at first use. It is not thread-safe. */
#pragma once

#include "engine/events/event.h"

/* Why there are no such events, or NULL if libpfm4 is there. */
const char *pfm_absence(void);

/* Adds an instance for each type of core that knows `name`, such as "inst_retired.any" or
 * "INST_RETIRED:ANY_P:c=1", and returns whether there was one. With `only_pmu` it tries no other
 * PMU of a hybrid CPU. */
bool pfm_add_instances(const struct event_host *host, const char *name, const char *only_pmu,
                       struct event *event);

typedef void pfm_visitor(void *context, const char *name, const char *help);
/* Visits each event, once for each of its unit masks, as "event.mask" in lower case. */
void pfm_list(pfm_visitor *visit, void *context);
