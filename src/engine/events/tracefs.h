/* The kernel's tracepoints. */
#pragma once

#include "engine/events/host.h"

/* Opens tracefs's folder of events. Where tracefs is not mounted and we may mount it, the mount
 * is attached nowhere, so no other process sees it and it ends with the descriptor. */
struct error *tracefs_open(const struct event_host *host, int *events_fd);

/* Appends "system:name" for each tracepoint that matches both globs, in any letter case.
 * They come in the kernel's order, as they do in perf. */
void tracefs_find(int events_fd, const char *system_glob, const char *name_glob,
                  string_list *names);

/* The attr.config of "system:name". */
struct error *tracefs_id(int events_fd, const char *name, uint64_t *id);
