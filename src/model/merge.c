#include "model/merge.h"

#include "model/import.h"
#include "model/match.h"
#include "model/selection.h"
#include "model/slice.h"
#include "model/unit.h"

#include <string.h>

enum { NO_EVENT = UINT16_MAX };
#define MOST_SUM (UINT64_C(1) << 62)

/* One input on its way in. */
struct side {
    struct merge_input input;
    struct import import;
    uint16_t *events; /* the merged event for each of its own, or NO_EVENT */
};

struct merger {
    struct store *store;
    VEC(struct side) sides;
    uint64_t sums[STORE_MAX_EVENTS];
};

static void merger_deinit(struct merger *merger)
{
    VEC_FOR_EACH (side, &merger->sides) {
        import_deinit(&side->import);
        free(side->events);
    }
    VEC_FREE(&merger->sides);
    store_destroy(merger->store);
}

static void add_side(struct merger *merger, struct merge_input input)
{
    struct side side = {input};
    import_init(&side.import, merger->store, input.store);
    side.import.file = store_string(merger->store, input.name);
    side.events = xcalloc(input.store->events.count, sizeof *side.events);
    for (size_t i = 0; i < input.store->events.count; i++)
        side.events[i] = NO_EVENT;
    VEC_PUSH(&merger->sides, side);
}

static bool is_measured_throughout(const struct side *side, size_t index)
{
    const struct sampled_event *event = &side->input.store->events.items[index];
    struct time_range range = window_bounds(side->input.store, side->input.window);
    return !event->has_gaps && event->since <= range.start &&
           time_is_known(range.end - range.start);
}

static uint16_t add_event(struct merger *merger, struct side *side, size_t index)
{
    struct sampled_event event = side->input.store->events.items[index];
    event.name = import_string(&side->import, event.name);
    event.unit = import_string(&side->import, event.unit);
    event.since = 0;
    event.has_gaps = !is_measured_throughout(side, index);
    return side->events[index] = (uint16_t)VEC_PUSH(&merger->store->events, event);
}

static void join_event(struct merger *merger, struct side *side, size_t index, uint16_t merged)
{
    struct store *store = merger->store;
    const struct sampled_event *own = &side->input.store->events.items[index];
    struct sampled_event *event = &store->events.items[merged];
    side->events[index] = merged;
    event->has_stacks |= own->has_stacks;
    event->is_wall_clock |= own->is_wall_clock;
    event->has_gaps |= !is_measured_throughout(side, index);
    if (event->frequency != own->frequency || event->period != own->period)
        event->frequency = event->period = 0;
    const char *unit = store_text(store, event->unit);
    unsigned decimals = unit_decimals(store_text(side->input.store, own->unit));
    if (decimals > unit_decimals(unit))
        event->unit = store_string(store, unit_with_decimals(unit_base(unit), decimals).text);
}

static uint64_t period_factor(const struct merger *merger, const struct side *side, uint16_t event)
{
    const struct store *from = side->input.store, *to = merger->store;
    unsigned own = unit_decimals(store_text(from, from->events.items[event].unit));
    return unit_scale(unit_decimals(store_text(to, to->events.items[side->events[event]].unit)) -
                      own);
}

static bool add_cells(struct merger *merger, struct side *side, const struct slice *from)
{
    struct slice *to = &VEC_LAST(&merger->store->slices);
    for (uint16_t event = 0;
         event < (uint16_t)MIN(from->tallies.count, side->input.store->events.count); event++)
        if (side->events[event] != NO_EVENT)
            tally_add(slice_tally(to, side->events[event]), from->tallies.items[event]);
    uint16_t last_event = NO_EVENT;
    uint64_t factor = 1;
    VEC_FOR_EACH (original, &from->cells) {
        if (side->events[original->event] == NO_EVENT)
            continue;
        if (original->event != last_event)
            factor = period_factor(merger, side, last_event = original->event);
        struct cell cell = import_cell(&side->import, *original);
        cell.event = side->events[cell.event];
        uint64_t *sum = &merger->sums[cell.event];
        if (__builtin_mul_overflow(cell.period, factor, &cell.period) ||
            __builtin_add_overflow(*sum, MAX(cell.period, cell.samples), sum) || *sum > MOST_SUM)
            return false;
        VEC_PUSH(&to->cells, cell);
    }
    return true;
}

static struct error *add_samples(struct merger *merger, struct side *side)
{
    struct store *to = merger->store;
    const struct store *from = side->input.store;
    struct time_range range = window_bounds(from, side->input.window);
    /* Even an empty profile takes some time, so that a window can name it. */
    uint64_t length = MAX(range.end - range.start, 1), shift = to->end - range.start;
    bool fits = length <= MOST_SUM - to->end;
    VEC_FOR_EACH (slice, &from->slices) {
        if (!fits || !slice_lies_in(slice, range))
            continue;
        VEC_PUSH(&to->slices, {slice->start + shift, slice->end + shift});
        fits = add_cells(merger, side, slice);
    }
    if (!fits)
        return error_new("with %s, the sums are over the limit of 2^62", side->input.name);
    import_listings(&side->import);
    to->end += length;
    to->cpu_count = MAX(to->cpu_count, from->cpu_count);
    VEC_FOR_EACH (notice, &from->notices)
        store_notice(to, "%s: %s", side->input.name, store_text(from, *notice));
    return NULL;
}

/* Keeps the facts that hold for every input. */
static void add_facts(struct merger *merger)
{
    const struct store *first = merger->sides.items[0].input.store;
    VEC_FOR_EACH (fact, &first->facts) {
        const char *name = store_text(first, fact->name), *value = store_text(first, fact->value);
        bool is_shared = true;
        VEC_FOR_EACH (side, &merger->sides)
            is_shared &= strcmp(store_fact(side->input.store, name), value) == 0;
        if (is_shared)
            store_set_fact(merger->store, name, value);
    }
}

static struct error *merge_events(struct merger *merger, struct side *side)
{
    const struct store *from = side->input.store;
    size_t known = merger->store->events.count;
    SCOPED(free) bool *taken = xcalloc(known, sizeof *taken);
    for (size_t own = 0; own < from->events.count; own++) {
        uint16_t like = 0;
        while (like < known && (taken[like] || !match_events(from, own, merger->store, like)))
            like++;
        if (like < known) {
            taken[like] = true;
            join_event(merger, side, own, like);
        } else if (merger->store->events.count < STORE_MAX_EVENTS) {
            uint16_t added = add_event(merger, side, own);
            merger->store->events.items[added].has_gaps |= side > merger->sides.items;
        } else {
            return error_new("the files have over %d different events", STORE_MAX_EVENTS);
        }
    }
    for (size_t event = 0; event < known; event++)
        merger->store->events.items[event].has_gaps |= !taken[event];
    return NULL;
}

struct error *merge_profiles(const struct merge_input *inputs, size_t count, struct store **out)
{
    SCOPED_VALUE(merger_deinit) struct merger merger = {store_create()};
    for (size_t i = 0; i < count; i++) {
        add_side(&merger, inputs[i]);
        TRY(merge_events(&merger, &VEC_LAST(&merger.sides)));
    }
    VEC_FOR_EACH (side, &merger.sides)
        TRY(add_samples(&merger, side));
    add_facts(&merger);
    if (!*store_fact(merger.store, FACT_TARGET)) {
        SCOPED(free) char *target = xasprintf("%zu files", count);
        store_set_fact(merger.store, FACT_TARGET, target);
    }
    *out = TAKE(merger.store);
    return NULL;
}

static char *describe_events(const struct store *store)
{
    if (!store->events.count)
        return xstrdup("no samples");
    const struct sampled_event *event = &store->events.items[0];
    const char *name = store_text(store, event->name);
    if (strcmp(name, EVENT_UNNAMED) == 0)
        return xasprintf("weights in %s", unit_base(store_text(store, event->unit)));
    return xasprintf("%s%s", name, store->events.count > 1 ? " and more" : "");
}

/* Says why, if it has none. */
static bool has_rate(struct merger *merger, const struct side *side, size_t index)
{
    const struct store *from = side->input.store;
    if (is_measured_throughout(side, index))
        return true;
    store_notice(merger->store, "%s has %s for only part of its time, so its rate is not compared",
                 side->input.name, store_text(from, from->events.items[index].name));
    return false;
}

/* A side whose event has no name takes the other's, so `named` is one that names its events. */
static struct error *share_events(struct merger *merger, struct side *named, struct side *other,
                                  bool by_rates)
{
    const struct store *a = named->input.store, *b = other->input.store;
    for (size_t i = 0; i < a->events.count; i++) {
        for (size_t j = 0; j < b->events.count && named->events[i] == NO_EVENT; j++)
            if (other->events[j] == NO_EVENT &&
                (match_events(a, i, b, j) || match_unnamed_event(a, i, b, j)) &&
                (!by_rates || (has_rate(merger, named, i) && has_rate(merger, other, j))))
                join_event(merger, other, j, add_event(merger, named, i));
    }
    if (merger->store->events.count)
        return NULL;
    if (merger->store->notices.count)
        return error_new("%s", store_text(merger->store, merger->store->notices.items[0]));
    const struct merge_input *old = &merger->sides.items[0].input,
                             *new = &merger->sides.items[1].input;
    SCOPED(free) char *old_events = describe_events(old->store);
    SCOPED(free) char *new_events = describe_events(new->store);
    return error_hint(error_new("cannot compare different events: %s has %s, and %s has %s",
                                old->name, old_events, new->name, new_events),
                      "record both with the same -e");
}

static bool is_unnamed(const struct store *store)
{
    return store->events.count &&
           strcmp(store_text(store, store->events.items[0].name), EVENT_UNNAMED) == 0;
}

static void describe_side(struct store *store, const char *which, const struct merge_input *input)
{
    const char *target = store_fact(input->store, FACT_TARGET);
    SCOPED(free) char *text = xasprintf(*target ? "%s (%s)" : "%s", input->name, target);
    store_set_fact(store, which, text);
}

struct error *merge_for_diff(struct merge_input old, struct merge_input new, bool by_rates,
                             struct store **out, struct baseline *baseline)
{
    SCOPED_VALUE(merger_deinit) struct merger merger = {store_create()};
    add_side(&merger, old);
    add_side(&merger, new);
    struct side *sides = merger.sides.items;
    VEC_FOR_EACH (side, &merger.sides) {
        struct time_range range = window_bounds(side->input.store, side->input.window);
        if (by_rates && !time_is_known(range.end - range.start))
            return error_new("cannot compare rates: %s does not say how long it took",
                             side->input.name);
    }
    bool new_names_them = !is_unnamed(new.store);
    TRY(share_events(&merger, &sides[new_names_them], &sides[!new_names_them], by_rates));
    match_threads(&sides[0].import, &sides[1].import);
    match_functions(&sides[0].import, &sides[1].import,
                    is_unnamed(old.store) || is_unnamed(new.store));

    TRY(add_samples(&merger, &sides[0]));
    *baseline = (struct baseline){{merger.store->end}, .to_rest = true, .absolute = !by_rates};
    TRY(add_samples(&merger, &sides[1]));
    SCOPED(free) char *target = xasprintf("%s against %s", new.name, old.name);
    add_facts(&merger);
    store_set_fact(merger.store, FACT_TARGET, target);
    describe_side(merger.store, "old", &old);
    describe_side(merger.store, "new", &new);
    *out = TAKE(merger.store);
    return NULL;
}
