/* What to watch. A zeroed target is the whole machine. */
#pragma once

#include "base/number.h"

#include <sys/types.h>

struct target {
    bool all_cpus; /* asked for by name, so a command only sets how long to watch */
    struct number_set pids, tids, cpus;
    const char *cgroup;   /* of the CPUs' time, only this cgroup's; borrowed; or NULL */
    char *const *command; /* ends with NULL; borrowed; or NULL */
};

void target_deinit(struct target *target);

/* Whether it names running processes or threads. */
bool target_attaches(const struct target *target);
/* Whether it is whole CPUs rather than tasks. */
bool target_is_cpu_wide(const struct target *target);

/* Refuses a missing process, thread or CPU, and parts that contradict each other. */
struct error *target_check(const struct target *target);

/* Adds the CPUs to watch: those named, else all that are online. */
struct error *target_cpus(const struct target *target, struct number_set *cpus);
/* Adds the threads that `pids` and `tids` stand for now. */
void target_threads(const struct target *target, struct number_set *tids);

/* "whole machine", "pid 12 (nginx)", or the command line. The caller frees it. */
NEVER_NULL char *target_describe(const struct target *target);
