/* The samples that a query keeps. Every view and every export sums these and nothing else. */
#pragma once

#include "model/query.h"

struct time_range {
    uint64_t start, end;
};

static inline bool slice_lies_in(const struct slice *slice, struct time_range range)
{
    return slice->start >= range.start && slice->end <= range.end;
}

/* Folded stacks and some pprof files do not say how long they took, and get a mere moment. */
static inline bool time_is_known(uint64_t length)
{
    return length >= 1000;
}

/* The part of the store's sealed time that `window` stands for. No slice lies across its edges. */
struct time_range window_bounds(const struct store *store, struct window window);
/* The part of that in which the event was measured. */
struct time_range event_bounds(const struct store *store, uint16_t event, struct window window);

struct selection_sums {
    uint64_t start, end;      /* the window's real bounds */
    uint64_t samples, period; /* of the event in the window, before the filters */
    uint64_t shown_samples, shown_period;
    struct tally tally;
};

/* The cells that one slice gave end before `cells_end`, and start where the last run's end. */
struct selection_run {
    const struct slice *slice;
    size_t cells_end;
};

struct selection {
    struct selection_sums sums;
    VEC(const struct cell *) cells; /* in time order; valid until the store changes */
    VEC(struct selection_run) runs;
};

/* Whether a pass over so many cells is worth sharing among processors. */
static inline bool cells_are_many(size_t count)
{
    return count >= 50000;
}

void selection_init(struct selection *selection, const struct store *store,
                    const struct query *query);
void selection_deinit(struct selection *selection);
