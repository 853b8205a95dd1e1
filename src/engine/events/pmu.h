/* The PMUs that the kernel describes in sysfs. Names of events and terms match in any case. */
#pragma once

#include "engine/events/event.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* Appends the PMUs that `typed` stands for: the one of that name, else those that match it as a
 * glob, else the boxes of an uncore PMU ("imc" finds uncore_imc_0 and uncore_imc_1). On a hybrid
 * CPU "cpu" finds every type of core. */
void pmu_find(const struct event_host *host, const char *typed, string_list *pmus);

/* Appends the PMU of each type of core, or none unless there are several types. */
void pmu_hybrid_cores(const struct event_host *host, string_list *pmus);

/* Adds an instance with the PMU's type and CPUs, and no configuration yet. */
NEVER_NULL struct event_instance *pmu_add_instance(const struct event_host *host, const char *pmu,
                                                   struct event *event);

/* Whether it is the CPU's own, and so knows the generic hardware events. */
bool pmu_is_core(const struct event_host *host, const char *pmu);

/* Append the names of its events, and of the terms that it takes. */
void pmu_event_names(const struct event_host *host, const char *pmu, string_list *names);
void pmu_term_names(const struct event_host *host, const char *pmu, string_list *names);

/* Sets one of config, config1, config2, period, freq and the terms of the instance's PMU.
 * The error's errnum is ENOENT for an unknown term. */
struct error *pmu_set_term(const struct event_host *host, struct event_instance *instance,
                           const char *term, uint64_t value);

/* Applies the terms of a named event to `instance`, and its kind, unit and scale to `event`.
 * Terms that it leaves for the user to give are appended to `open_terms`. The error's errnum is
 * ENOENT for an unknown name. */
struct error *pmu_set_event(const struct event_host *host, struct event *event,
                            struct event_instance *instance, const char *name,
                            string_list *open_terms);

/* Decimal, or hexadecimal after 0x. */
bool pmu_parse_number(const char *text, uint64_t *value);
