/* The thread that only empties the rings, in time order, into the queue. It exists because the
 * first sight of a large library takes the engine longer than a ring can wait. */
#pragma once

#include "engine/live/ring.h"
#include "engine/records/queue.h"

/* Every event must sample at least these, so that time and id lie at fixed places. */
#define DRAIN_SAMPLE_FIELDS                                                                        \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* The `event` of a record from an event that tracks tasks instead of sampling. */
enum { EVENT_TRACKING = UINT16_MAX };

/* How to read the records of one descriptor and its heirs. */
struct stream {
    const struct perf_event_attr *attr; /* outlives the drain */
    uint16_t event;
    uint32_t origin; /* becomes the record's `id` */
};

struct drain;

/* Borrows the rings and the queue. The first `tracking_count` rings hold no samples. */
struct error *drain_create(struct ring *rings, size_t count, size_t tracking_count,
                           struct record_queue *queue, struct drain **out);
/* Takes NULL too. */
void drain_destroy(struct drain *drain);

/* Any thread may call these. A stream must be added before its event is enabled. */
void drain_add_stream(struct drain *drain, uint64_t id, struct stream stream);
/* Queues a record from elsewhere, as of now. One with a stack comes after all that it depends on.
 */
void drain_add_record(struct drain *drain, struct record *record);
/* Moves all that has happened by now into the queue, and returns that time. */
uint64_t drain_now(struct drain *drain);
