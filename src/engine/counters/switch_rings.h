/* Context switches for a user who may watch only user mode. The kernel's counter reads 0 for them,
 * but it still writes a record at each switch, also for tasks that live too briefly for /proc. */
#pragma once

#include "engine/events/host.h"

struct switch_rings;

/* `model` gives inherit and enable_on_exec. NULL if the kernel or the limits do not allow it. */
struct switch_rings *switch_rings_create(const struct event_host *host,
                                         const struct perf_event_attr *model,
                                         const struct number_set *tids,
                                         const struct number_set *cpus);
/* Takes NULL too. */
void switch_rings_destroy(struct switch_rings *rings);

/* PERF_EVENT_IOC_ENABLE or PERF_EVENT_IOC_DISABLE. */
void switch_rings_control(struct switch_rings *rings, unsigned long request);

/* The switches since the last call. */
uint64_t switch_rings_read(struct switch_rings *rings);
