#include "model/beside.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *heading;
    bool is_percent;
    const char *above, *below[2];
} known_ratios[] = {
    {"IPC", false, "instructions", {"cycles", "cpu-cycles"}},
    {"Br miss", true, "branch-misses", {"branches", "branch-instructions"}},
    {"Cache miss", true, "cache-misses", {"cache-references"}},
    {"L1d miss", true, "L1-dcache-load-misses", {"L1-dcache-loads"}},
    {"LLC miss", true, "LLC-load-misses", {"LLC-loads"}},
    {"dTLB miss", true, "dTLB-load-misses", {"dTLB-loads"}},
};

double beside_ratio(const struct event_ratio *ratio, size_t row)
{
    struct weight above = ratio->above->weights[row], below = ratio->below->weights[row];
    if (MIN(above.samples, below.samples) < BESIDE_LEAST_SAMPLES || !below.period)
        return NAN;
    return (ratio->is_percent ? 100 : 1) * (double)above.period / (double)below.period;
}

/* What follows `kind` in the event's name, if that is all of it but its modifiers; else NULL. */
static const char *modifiers_of(const char *name, const char *kind)
{
    if (!kind || strncasecmp(name, kind, strlen(kind)) != 0)
        return NULL;
    name += strlen(kind);
    return !*name || *name == ':' ? name : NULL;
}

/* Precision changes where samples land, but not what is counted. */
static bool count_alike(const char *first, const char *second)
{
    for (const char *mode = "ukhGH"; *mode; mode++)
        if (!strchr(first, *mode) != !strchr(second, *mode))
            return false;
    return true;
}

static void offer_pair(const struct view *view, struct beside *beside,
                       const struct event_column *above, const struct event_column *below)
{
    for (size_t i = 0; i < ARRAY_LENGTH(known_ratios); i++) {
        const char *first =
            modifiers_of(view->events.items[above->event].name, known_ratios[i].above);
        for (size_t j = 0; first && j < 2 && beside->ratio_count < BESIDE_MOST_EVENTS; j++) {
            const char *second =
                modifiers_of(view->events.items[below->event].name, known_ratios[i].below[j]);
            if (second && count_alike(first, second))
                beside->ratios[beside->ratio_count++] = (struct event_ratio){
                    known_ratios[i].heading, known_ratios[i].is_percent, above, below};
        }
    }
}

/* A row that sums up small siblings gets what the others leave of their parent. */
static void fill_rest(const struct view *view, struct weight *weights)
{
    SCOPED(free) struct weight *taken = xcalloc(view->rows.count, sizeof *taken);
    for (size_t i = 0; i < view->rows.count; i++) {
        uint32_t parent = view->rows.items[i].parent;
        if (parent == ROW_NONE)
            continue;
        if (view->rows.items[i].kind == ROW_MORE)
            weights[i] = (struct weight){weights[parent].samples - taken[parent].samples,
                                         weights[parent].period - taken[parent].period};
        taken[parent].samples += weights[i].samples;
        taken[parent].period += weights[i].period;
    }
}

static struct event_column column_of(struct view *view, const struct view *source)
{
    struct event_column column = {
        source->query.event,
        source->query.absolute ? source->sums.period : source->sums.shown_period,
        arena_alloc(&view->arena, view->rows.count * sizeof *column.weights),
    };
    SCOPED_VALUE(map_deinit) struct map rows = {0};
    VEC_FOR_EACH (row, &source->rows)
        map_at(&rows, row->id)->pointer = row;
    for (size_t i = 0; i < view->rows.count; i++) {
        const struct row *row = map_pointer(&rows, view->rows.items[i].id);
        if (row)
            column.weights[i] = (struct weight){row->samples, row->self};
    }
    if (source != view)
        fill_rest(view, column.weights);
    return column;
}

void beside_add(struct view *view, const struct store *store)
{
    /* Under the other events, just the same rows are open. */
    SCOPED_VALUE(map_deinit) struct map folds = {0};
    VEC_FOR_EACH (row, &view->rows)
        if (row->open)
            map_at(&folds, row->id)->number = FOLD_CHOICE_OPEN;
    struct query other = view->query;
    other.side_by_side = other.totals = false;
    other.order = ORDER_SELF;
    other.percent_limit = 0;
    other.fold_rule = FOLD_CLOSED;
    other.folds = folds;

    struct beside *beside = view->beside = arena_alloc(&view->arena, sizeof *beside);
    size_t first = (size_t)view->query.event / BESIDE_MOST_EVENTS * BESIDE_MOST_EVENTS;
    for (size_t event = first; event < MIN(view->events.count, first + BESIDE_MOST_EVENTS);
         event++) {
        other.event = (uint16_t)event;
        SCOPED(view_destroy)
        struct view *source = event == view->query.event ? NULL : view_create(store, &other);
        beside->columns[beside->column_count++] = column_of(view, source ? source : view);
    }
    for (size_t above = 0; above < beside->column_count; above++)
        for (size_t below = 0; below < beside->column_count; below++)
            offer_pair(view, beside, &beside->columns[above], &beside->columns[below]);
}
