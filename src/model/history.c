#include "model/history.h"

#include "model/counters/log.h"
#include "model/import.h"
#include "model/selection.h"
#include "model/slice.h"

/* A slice may grow to this fraction of its age. */
enum { USUAL_AGE_RATIO = 128 };

enum detail { DETAIL_FULL, DETAIL_FUNCTIONS, DETAIL_NAMES, DETAIL_SUMS };

struct pinned {
    struct time_range shown, baseline;
};

struct merge_rule {
    struct pinned pinned;
    uint64_t age_ratio; /* 0 merges by the grid of `slice_length` instead */
};

static bool is_sealed(const struct store *store, const struct slice *slice)
{
    return slice->end <= store->end;
}

static bool overlaps(struct time_range range, const struct slice *slice)
{
    return slice->start < range.end && slice->end > range.start;
}

static bool is_pinned(struct pinned pinned, const struct slice *slice)
{
    return overlaps(pinned.shown, slice) || overlaps(pinned.baseline, slice);
}

static struct time_range pinned_range(const struct store *store, struct window pinned)
{
    return pinned.end ? window_bounds(store, pinned) : (struct time_range){0};
}

static struct pinned pinned_by(const struct store *store, const struct query *query)
{
    return (struct pinned){pinned_range(store, query->window),
                           pinned_range(store, query->baseline.window)};
}

/* Whether an event began inside this time, so that it has samples for only a part of it. */
static bool splits_event(const struct store *store, uint64_t start, uint64_t end)
{
    VEC_FOR_EACH (event, &store->events)
        if (start < event->since && event->since < end)
            return true;
    return false;
}

static bool may_merge(const struct store *store, struct merge_rule rule, const struct slice *first,
                      const struct slice *last)
{
    if (!rule.age_ratio)
        return is_sealed(store, first) == is_sealed(store, last) &&
               first->start / store->slice_length == (last->end - 1) / store->slice_length;
    return is_sealed(store, last) &&
           !is_pinned(rule.pinned, &(struct slice){first->start, last->end}) &&
           !splits_event(store, first->start, last->end) &&
           last->end - first->start <= (store->end - last->end) / rule.age_ratio;
}

/* The newest slice may be open, so it never merges. */
static void merge_slices(struct store *store, struct merge_rule rule)
{
    struct slice *slices = store->slices.items;
    size_t kept = 0;
    for (size_t first = 0, next; first < store->slices.count; first = next) {
        next = first + 1;
        while (next + 1 < store->slices.count &&
               may_merge(store, rule, &slices[first], &slices[next]))
            next++;
        slices[kept++] = slice_merge(&slices[first], next - first);
    }
    store->slices.count = kept;
}

static void age(struct store *store, const struct query *pinning)
{
    struct pinned pinned = pinned_by(store, pinning);
    merge_slices(store, (struct merge_rule){pinned, USUAL_AGE_RATIO});
    counter_log_age(store->counters, pinned.shown.start, pinned.shown.end);
}

void history_limit_slices(struct store *store, size_t most)
{
    while (store->slices.count > MAX(most, 4) && store->slice_length < UINT64_C(1) << 62) {
        store->slice_length *= 2;
        merge_slices(store, (struct merge_rule){0});
    }
}

static struct cell with_detail(struct import *import, struct cell cell, enum detail detail)
{
    if (detail == DETAIL_FULL)
        return import_cell(import, cell);
    struct store *to = import->to;
    const struct store *from = import->from;
    struct task task = {.pid = -1, .tid = -1};
    frame_id frame = FRAME_UNKNOWN;
    if (detail <= DETAIL_NAMES) {
        task.comm = import_string(import, from->tasks.items[cell.task].comm);
        task.cgroup = import_string(import, from->tasks.items[cell.task].cgroup);
    }
    if (detail == DETAIL_FUNCTIONS)
        frame = import_frame(import, from->stacks.items[cell.stack].frame);
    cell.task = store_task(to, task);
    cell.stack = store_stack(to, store_stack(to, STACK_ROOT, FRAME_TRUNCATED), frame);
    cell.cpu = CPU_UNKNOWN;
    cell.extra = 0;
    return cell;
}

static struct slice copy_slice(struct import *import, const struct slice *slice, enum detail detail)
{
    struct slice copy = {slice->start, slice->end};
    SCOPED_VALUE(id_index_deinit) struct id_index index = {0};
    VEC_FOR_EACH (cell, &slice->cells) {
        if (detail == DETAIL_FULL)
            VEC_PUSH(&copy.cells, with_detail(import, *cell, detail));
        else
            slice_add(&copy, &index, with_detail(import, *cell, detail));
    }
    slice_trim(&copy);
    VEC_FOR_EACH (tally, &slice->tallies)
        VEC_PUSH(&copy.tallies, *tally);
    return copy;
}

struct store *history_copy(const struct store *store)
{
    SCOPED_VALUE(import_deinit) struct import import;
    import_init(&import, store_create(), store);
    import_context(&import);
    VEC_FOR_EACH (slice, &store->slices)
        if (is_sealed(store, slice))
            VEC_PUSH(&import.to->slices, copy_slice(&import, slice, DETAIL_FULL));
    return import.to;
}

static size_t bytes_in_cells(const struct store *store)
{
    size_t bytes = 0;
    VEC_FOR_EACH (slice, &store->slices)
        bytes += VEC_BYTES(&slice->cells);
    return bytes;
}

static struct store *shrink(struct store *store, size_t bytes, const struct query *pinning)
{
    struct pinned pinned = pinned_by(store, pinning);
    for (uint64_t ratio = USUAL_AGE_RATIO / 4; ratio >= 8 && bytes_in_cells(store) > bytes / 3;
         ratio /= 2)
        merge_slices(store, (struct merge_rule){pinned, ratio});

    SCOPED(store_destroy) struct store *old = store;
    SCOPED_VALUE(import_deinit) struct import import;
    import_init(&import, store_create(), old);
    import_context(&import);
    struct store *copy = import.to;
    VEC_EXTEND(&copy->slices, old->slices.count);

    /* From the newest back, each with as much detail as the room left allows. */
    enum detail detail = DETAIL_FULL;
    for (size_t i = old->slices.count; i-- > 0;) {
        struct slice *slice = &old->slices.items[i];
        size_t used = store_bytes(copy);
        if (used > bytes / 10 * 6)
            detail = used > bytes            ? DETAIL_SUMS
                     : used > bytes / 10 * 8 ? DETAIL_NAMES
                                             : DETAIL_FUNCTIONS;
        copy->slices.items[i] =
            copy_slice(&import, slice, is_pinned(pinned, slice) ? DETAIL_FULL : detail);
        slice_deinit(slice);
    }
    if (detail != DETAIL_FULL)
        store_notice(copy, "the oldest samples lost detail to fit --max-memory; totals are exact");
    return copy;
}

struct store *history_bound(struct store *store, struct history_budget *budget,
                            const struct query *pinning)
{
    age(store, pinning);
    /* Shrinking holds both stores at once, and growing arrays need room too. What is pinned may
     * not shrink at all, and must not make every call try again. */
    size_t most = MAX(budget->limit / 5 * 2, budget->last_shrunk / 4 * 5);
    if (!budget->limit || store_bytes(store) <= most)
        return store;
    store = shrink(store, budget->limit / 5, pinning);
    budget->last_shrunk = store_bytes(store);
    budget->shrinks++;
    return store;
}

struct store *history_forget(struct store *store)
{
    SCOPED(store_destroy) struct store *old = store;
    SCOPED_VALUE(import_deinit) struct import import;
    import_init(&import, store_create(), old);
    import_context(&import);
    counter_log_forget(import.to->counters);
    import.to->start = import.to->end;
    return import.to;
}
