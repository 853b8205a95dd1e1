/* What a log records of CPUs and threads. */
#pragma once

#include "engine/events/host.h"
#include "engine/target.h"
#include "model/counters/log.h"

/* Each adds a site and returns its index. Reading a CPU's topology takes a few files. */
uint32_t sites_add_cpu(struct counter_log *log, const struct event_host *host, int cpu,
                       bool with_topology);
uint32_t sites_add_thread(struct counter_log *log, pid_t tid);
/* The site that stands for the target as a whole, which is added if the log has none. */
uint32_t sites_whole(struct counter_log *log);

/* Adds those of the target's CPUs that are online. */
struct error *sites_cpus(const struct event_host *host, const struct target *target,
                         struct number_set *cpus);
