/* Opening events, with every fallback, and saying why the kernel would not. */
#pragma once

#include "engine/events/event.h"

/* Returns a descriptor, or -1 with errno set and `attr` unchanged. On success `attr` is as the
 * kernel accepted it: compare it with what was asked to learn what is missing, and use it again
 * for the other CPUs and threads, which then open at the first try. `attr->size` is set here.
 *
 * While the kernel refuses, it lowers precise_ip; drops what is newer than Linux 4.14, newest
 * first (PERF_FORMAT_LOST, build_id, cgroup, ksymbol, PERF_SAMPLE_CGROUP, ...); turns
 * PERF_SAMPLE_WEIGHT_STRUCT into PERF_SAMPLE_WEIGHT; lowers sample_freq and sample_max_stack to
 * their sysctls; leaves out the kernel's side and its call chain, unless `keep_modes`; and raises
 * the soft limit on files, so fork a command before opening its events. */
int event_open(const struct event_host *host, struct perf_event_attr *attr,
               struct event_place place, bool keep_modes);

/* Applies `event->filter`, if there is one, to one of its descriptors. */
struct error *event_apply_filter(const struct event_host *host, const struct event *event, int fd);

/* Whether this errno means that the machine lacks the event, as opposed to forbidding it. */
bool event_is_unsupported(int errnum);

/* The cause of a failed event_open and, on a second line, its fix on this machine.
 * The error's `errnum` is the one given. */
NEVER_NULL struct error *event_refusal(const struct event_host *host, const char *name,
                                       const struct perf_event_attr *attr, struct event_place place,
                                       int errnum);
