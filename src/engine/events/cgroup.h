/* Cgroups as perf_event_open takes them. */
#pragma once

#include "engine/events/host.h"

/* Opens the folder of a cgroup, for PERF_FLAG_PID_CGROUP. `name` starts at the root of the
 * hierarchy that has perf events, as in /proc/PID/cgroup, or is a whole path. */
struct error *cgroup_open(const struct event_host *host, const char *name, int *fd);

/* Whether a process is in the cgroup that cgroup_open gave, or in one below it. */
bool cgroup_holds(int fd, pid_t pid);
