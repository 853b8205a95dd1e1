/* The counters behind the live panels. They belong to one thread at a time. */
#pragma once

#include "engine/events/host.h"
#include "engine/target.h"
#include "model/counters/log.h"

struct panel_counters;

/* `events` is the text of --counters, or NULL for the default set. `launched` is the pid of the
 * target's command, which still waits before its exec, or 0. `target` is not kept.
 * It fails only for a fault in `events`. What the kernel refuses comes from /proc where that has
 * it, and is otherwise marked in the log. */
struct error *panel_counters_open(const struct event_host *host, const struct target *target,
                                  pid_t launched, const char *events, struct panel_counters **out);
/* Takes NULL too. */
void panel_counters_close(struct panel_counters *counters);
DEFINE_SCOPED(panel_counters_close, struct panel_counters *)

/* Starts counting at `time` since the start of the run; call it before launch_release.
 * Returns a log with no intervals yet, which the caller owns: put it in store->counters. */
NEVER_NULL struct counter_log *panel_counters_start(struct panel_counters *counters, uint64_t time);

/* Adds the interval from the last reading to `time`, which is now, to the log from
 * panel_counters_start or a copy of it. When a launched command ends, read once more, if possible
 * before it is reaped. */
void panel_counters_read(struct panel_counters *counters, struct counter_log *log, uint64_t time);
