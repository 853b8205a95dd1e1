/* Takes a recording's records into the store. It does what the converter, which live sampling
 * shares, has no need of. */
#pragma once

#include "engine/recording/extras.h"
#include "engine/recording/recording.h"
#include "engine/recording/summer.h"

/* What an event had counted when a thread ended. */
struct thread_count {
    int32_t pid, tid;
    uint16_t event; /* the header's */
    uint64_t value;
};

struct loader_event {
    int stored; /* its index in the store, or -1 */
    uint64_t period;
    uint64_t sample_records;
    uint64_t closing_losses; /* as perf sums them up at the end */
};

/* Zero it and set the first three. */
struct loader {
    struct converter *converter;
    struct header *header;
    const struct recording_options *options;

    struct time_range whole; /* from the first sample to the last, if `options` has percentages */
    struct time_range kept[TIME_SPANS_MOST];
    bool has_begun;
    uint64_t first_sample, last_sample, samples_seen, samples_kept;
    uint64_t latest; /* of all records */
    uint64_t ring_losses, oversized;

    VEC(struct loader_event) events; /* as in the header */
    struct map last_counts;          /* by id, for leader sampling */
    struct map cgroups;              /* id to path */
    struct map deferred;             /* by tid: samples that wait for their user chains */
    size_t deferred_bytes;
    struct extras extras;
    struct summer *summer;     /* or NULL */
    struct reshaper *reshaper; /* or NULL */
    VEC(struct thread_count) thread_counts;
    struct arena arena;
};

void loader_deinit(struct loader *loader);

/* Adds the header's new events to the store. */
void loader_add_events(struct loader *loader);
/* `record->event` is the header's. Changes the record. */
void loader_take(struct loader *loader, struct record *record);
/* After the last record. */
void loader_finish(struct loader *loader);
