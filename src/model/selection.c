#include "model/selection.h"

#include "base/jobs.h"
#include "model/filter.h"
#include "model/slice.h"

#include <string.h>

struct time_range window_bounds(const struct store *store, struct window window)
{
    struct time_range asked = {store->start, store->end};
    if (window.end)
        asked.end = MIN(MAX(window.end, store->start), store->end);
    if (window.length && window.end > store->end)
        window.length -= MIN(window.length, window.end - store->end);
    else if (!window.length)
        window.length = UINT64_MAX;
    asked.start = asked.end - MIN(window.length, asked.end - store->start);

    struct time_range nearest = asked, outer = asked;
    VEC_FOR_EACH (slice, &store->slices) {
        uint64_t middle = slice->start + (slice->end - slice->start) / 2;
        if (slice->start < asked.start && asked.start < slice->end) {
            outer.start = slice->start;
            nearest.start = asked.start <= middle ? slice->start : slice->end;
        }
        if (slice->start < asked.end && asked.end < slice->end) {
            outer.end = slice->end;
            nearest.end = asked.end <= middle ? slice->start : slice->end;
        }
    }
    return nearest.start < nearest.end ? nearest : outer;
}

struct time_range event_bounds(const struct store *store, uint16_t event, struct window window)
{
    struct time_range range = window_bounds(store, window);
    uint64_t since = event < store->events.count ? store->events.items[event].since : 0;
    VEC_FOR_EACH (slice, &store->slices)
        if (slice->start < since && since < slice->end)
            since = slice->start;
    range.start = MIN(MAX(range.start, since), range.end);
    return range;
}

/* The one event whose cells count, given twice; or the two that make up the wall clock. */
struct event_pair {
    uint16_t first, second;
};

static struct event_pair events_behind(const struct store *store, uint16_t event)
{
    bool is_sum = event < store->events.count && store->events.items[event].is_wall_clock;
    int off_cpu = is_sum ? store_find_event(store, EVENT_OFF_CPU) : -1;
    return off_cpu < 0 ? (struct event_pair){event, event}
                       : (struct event_pair){0, (uint16_t)off_cpu};
}

/* What one slice gives. Its cells start where they would if all earlier ones were kept. */
struct share {
    const struct slice *slice;
    size_t first, kept;
    uint64_t samples, period, shown_samples, shown_period;
};

struct selector {
    struct event_pair events;
    struct filter *filter;
    const struct cell **cells;
    VEC(struct share) shares;
};

static void select_share(void *context, size_t index)
{
    const struct selector *selector = context;
    struct event_pair events = selector->events;
    struct share *share = &selector->shares.items[index];
    const struct cell **cells = selector->cells + share->first;
    uint64_t samples = 0, period = 0;
    size_t count = 0;
    VEC_FOR_EACH (cell, &share->slice->cells) {
        if (cell->event != events.first && cell->event != events.second)
            continue;
        samples += cell->samples;
        period += cell->period;
        cells[count++] = cell;
    }
    share->samples = samples;
    share->period = period;
    share->kept = filter_apply(selector->filter, cells, count);
    if (share->kept < count) {
        samples = period = 0;
        for (size_t i = 0; i < share->kept; i++) {
            samples += cells[i]->samples;
            period += cells[i]->period;
        }
    }
    share->shown_samples = samples;
    share->shown_period = period;
}

static void add_share(struct selection *selection, const struct share *share,
                      struct event_pair events)
{
    struct selection_sums *sums = &selection->sums;
    const struct slice *slice = share->slice;
    if (events.first < slice->tallies.count)
        tally_add(&sums->tally, slice->tallies.items[events.first]);
    if (events.second != events.first && events.second < slice->tallies.count)
        tally_add(&sums->tally, slice->tallies.items[events.second]);
    sums->samples += share->samples;
    sums->period += share->period;
    sums->shown_samples += share->shown_samples;
    sums->shown_period += share->shown_period;
    const struct cell **cells = selection->cells.items;
    if (selection->cells.count < share->first)
        memmove(cells + selection->cells.count, cells + share->first, share->kept * sizeof *cells);
    selection->cells.count += share->kept;
    VEC_PUSH(&selection->runs, {slice, selection->cells.count});
}

void selection_init(struct selection *selection, const struct store *store,
                    const struct query *query)
{
    struct time_range range = event_bounds(store, query->event, query->window);
    *selection = (struct selection){.sums = {.start = range.start, .end = range.end}};
    struct selector selector = {events_behind(store, query->event)};
    size_t room = 0;
    VEC_FOR_EACH (slice, &store->slices) {
        if (!slice_lies_in(slice, range))
            continue;
        VEC_PUSH(&selector.shares, {slice, room});
        room += slice->cells.count;
    }
    VEC_RESERVE(&selection->cells, room + 1);
    selector.cells = selection->cells.items;
    SCOPED(filter_destroy) struct filter *filter = filter_create(store, query, room);
    selector.filter = filter;
    jobs_run(selector.shares.count, cells_are_many(room) && filter_is_settled(filter), select_share,
             &selector);
    VEC_FOR_EACH (share, &selector.shares)
        add_share(selection, share, selector.events);
    VEC_FREE(&selector.shares);
}

void selection_deinit(struct selection *selection)
{
    VEC_FREE(&selection->cells);
    VEC_FREE(&selection->runs);
}
