/* The open events of a plan, and the rings that they write to. */
#pragma once

#include "engine/live/plan.h"
#include "engine/records/queue.h"

struct sampler;

/* Opens the rings, as large as the limits allow, and fits the plan to them. Borrows the plan and
 * the queue. Call sampler_destroy whether or not it fails. */
struct error *sampler_create(struct sampling_plan *plan, const struct number_set *cpus,
                             struct record_queue *queue, struct sampler **out);
/* Takes NULL too. */
void sampler_destroy(struct sampler *sampler);

struct attachment {
    pid_t pid;           /* a thread; -1 for whole CPUs; or a cgroup's descriptor */
    unsigned long flags; /* for perf_event_open */
    bool inherit;        /* also the threads and processes that it starts */
    bool on_exec;        /* starts by itself at the thread's exec */
};

/* Opens the events on each CPU, all or none. Their records have the thread as their `id`, or 0
 * for whole CPUs. They start at once if the sampler has started. */
struct error *sampler_attach(struct sampler *sampler, struct attachment attachment);
/* How many descriptors an attachment takes. */
size_t sampler_attachment_cost(const struct sampler *sampler);
size_t sampler_descriptors(const struct sampler *sampler);
/* Closes the attachments to threads that have ended and left no heir. */
void sampler_release_ended(struct sampler *sampler);

void sampler_start(struct sampler *sampler);
void sampler_stop(struct sampler *sampler);

/* Queues a record from elsewhere; a wait_sink whose context is the sampler. */
void sampler_add_record(void *sampler, struct record *record);
/* Moves all that has happened by now into the queue, and returns that time. */
uint64_t sampler_flush(struct sampler *sampler);

/* The samples that the kernel could not write, by its own count; 0 before Linux 6.0. A ring
 * reports a loss only with its next record, so this may be more than the records have said. */
uint64_t sampler_lost(const struct sampler *sampler);
