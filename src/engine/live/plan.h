/* What to ask of the kernel: the events and their attributes, tried out on this machine. */
#pragma once

#include "engine/events/event.h"
#include "engine/live/live.h"

struct sampling_plan {
    struct event_list list; /* each instance's attr is as the kernel accepts it */
    struct perf_event_attr tracker;
    struct call_graph call_graph;
    bool hides_kernel; /* permissions keep time in the kernel from being sampled */
};

/* Tries the events at `place`, which stands for the whole target; `cpus` are those to use, and
 * `busy_cpus` how many of them the target is likely to keep busy.
 * A refusal has its errno in the error. Call plan_deinit whether or not it fails. */
struct error *plan_init(struct sampling_plan *plan, const struct live_options *options,
                        struct event_place place, const struct number_set *cpus, size_t busy_cpus);
void plan_deinit(struct sampling_plan *plan);

bool plan_dumps_stacks(const struct sampling_plan *plan);
/* Fits the stack dumps to the rings, or does without them where the rings are too small. */
void plan_fit_ring(struct sampling_plan *plan, size_t ring_size);

/* Adds the events, and what should be known about them, to the store. */
void plan_describe(const struct sampling_plan *plan, const struct live_options *options,
                   struct store *store);
