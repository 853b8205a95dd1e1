/* Carries records from the thread that collects them to the engine, within a bounded memory.
 * When the engine falls behind, or needs over half a CPU, only some samples pass. */
#pragma once

#include "engine/records/record.h"

struct record_queue;

enum { RECORD_QUEUE_USUAL_LIMIT = 64 << 20 };

/* `limit` is in bytes. Only samples are ever dropped to keep it. */
struct error *record_queue_create(size_t limit, struct record_queue **out);
/* Takes NULL too. */
void record_queue_destroy(struct record_queue *queue);

/* For one producer at a time. Records reach the consumer at the next flush. */
void record_queue_add(struct record_queue *queue, const struct record *record);
/* Wakes the consumer, even if nothing was added. */
void record_queue_flush(struct record_queue *queue);
/* Flushes if that is worth it. Samples cost far less in long runs, which find the unwinder's tables
 * in the processor's cache. But a new process must be looked at while it lives, so news of tasks
 * passes at once, and the samples just after it soon. */
void record_queue_offer(struct record_queue *queue, uint64_t now);

/* Readable while there is something to consume. */
int record_queue_fd(const struct record_queue *queue);
/* Passes on flushed records, oldest first, up to the first one later than `until`.
 * It stops early once the monotonic clock passes `deadline`. */
void record_queue_consume(struct record_queue *queue, uint64_t until, uint64_t deadline,
                          void (*visit)(void *context, const struct record *record), void *context);
/* Whether samples were ever thinned out. */
bool record_queue_has_thinned(const struct record_queue *queue);
