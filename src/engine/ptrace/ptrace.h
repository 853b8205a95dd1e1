/* The source for where perf events are refused. It stops running threads for a moment, and weighs
 * each sample by the CPU time that the thread has used since its last. */
#pragma once

#include "engine/live/live.h"

/* NULL if it can do what `options` ask for, else a usage error. */
struct error *ptrace_source_check(const struct live_options *options);

/* NULL if this user may trace the process, else why not and what to do. It disturbs nothing.
 * With 0 it answers for a command that ptop would launch. */
struct error *ptrace_refusal(pid_t pid);

/* As live_source_create. `stands_in` says that perf events were refused. */
struct error *ptrace_source_create(const struct live_options *options, bool stands_in,
                                   struct source **out);
