/* The choice between the two sources that sample this machine. */
#pragma once

#include "engine/live/live.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

/* As live_source_create. SAMPLER_AUTO is perf events, or ptrace for a launched command where those
 * are refused altogether. When nothing can be sampled, the error says what would work. */
struct error *samplers_create_source(enum sampler_choice choice, const struct live_options *options,
                                     struct source **out);

/* NULL if this user may open a perf event on `pid` (0 is ptop, -1 a whole CPU), else why not and,
 * on a second line, the fix. */
struct error *samplers_perf_refusal(pid_t pid, bool with_kernel);
