#include "model/beside.h"

#include <math.h>
#include <string.h>

double beside_ratio(const struct event_ratio *ratio, size_t row)
{
    struct weight above = ratio->above->weights[row], below = ratio->below->weights[row];
    if (MIN(above.samples, below.samples) < BESIDE_LEAST_SAMPLES)
        return NAN;
    double counts[ROLE_COUNT] = {0};
    counts[ratio->metric->subject] = (double)above.period;
    counts[ratio->metric->divisor] = (double)below.period;
    return metric_compute(ratio->metric, counts);
}

/* An event's name taken apart: "cycles:u" or "cpu_core/cycles/u". */
struct event_parts {
    enum counter_role role;
    size_t pmu_length;
    const char *name, *modifiers;
};

static struct event_parts parts_of(const struct view *view, const struct event_column *column)
{
    static const char *const other_names[][2] = {{"cpu-cycles", "cycles"},
                                                 {"branch-instructions", "branches"}};
    const char *name = view->events.items[column->event].name, *slash = strchr(name, '/');
    const char *start = slash ? slash + 1 : name;
    size_t length = strcspn(start, ":/,");
    SCOPED(free) char *kind = xstrndup(start, length);
    struct event_parts parts = {counter_role_of(kind), (size_t)(start - name), name,
                                slash ? strrchr(name, '/') : start + length};
    for (size_t i = 0; i < ARRAY_LENGTH(other_names); i++)
        if (strcasecmp(kind, other_names[i][0]) == 0)
            parts.role = counter_role_of(other_names[i][1]);
    return parts;
}

/* Precision changes where samples land, but not what is counted. */
static bool count_alike(struct event_parts first, struct event_parts second)
{
    for (const char *mode = "ukhGH"; *mode; mode++)
        if (!strchr(first.modifiers, *mode) != !strchr(second.modifiers, *mode))
            return false;
    return first.pmu_length == second.pmu_length &&
           strncmp(first.name, second.name, first.pmu_length) == 0;
}

static void offer_pair(const struct view *view, struct beside *beside,
                       const struct event_column *above, const struct event_column *below)
{
    struct event_parts subject = parts_of(view, above), divisor = parts_of(view, below);
    for (const struct metric *metric = metrics; metric->subject; metric++)
        if (metric->subject == subject.role && metric->divisor == divisor.role && metric->label &&
            !metric->formula && count_alike(subject, divisor) &&
            beside->ratio_count < BESIDE_MOST_EVENTS)
            beside->ratios[beside->ratio_count++] =
                (struct event_ratio){metric->label, metric->is_percent, above, below, metric};
}

/* A row that sums up small siblings gets what the others leave of their parent. */
static void fill_rest(const struct view *view, struct weight all, struct weight *weights)
{
    SCOPED(free) struct weight *left = xcalloc(view->rows.count, sizeof *left);
    for (size_t i = 0; i < view->rows.count; i++) {
        uint32_t parent = view->rows.items[i].parent;
        struct weight *rest = parent == ROW_NONE ? &all : &left[parent];
        if (view->rows.items[i].kind == ROW_MORE)
            weights[i] = *rest;
        left[i] = weights[i];
        rest->samples -= weights[i].samples;
        rest->period -= weights[i].period;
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
        fill_rest(view, (struct weight){source->sums.shown_samples, source->sums.shown_period},
                  column.weights);
    return column;
}

void beside_add(struct view *view, const struct store *store)
{
    /* Under the other events, the same rows are listed, and just the same are open. */
    SCOPED_VALUE(map_deinit) struct map folds = {0};
    VEC_FOR_EACH (row, &view->rows)
        if (row->kind != ROW_MORE)
            map_at(&folds, row->id)->number = row->open ? FOLD_CHOICE_OPEN : FOLD_CHOICE_CLOSED;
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
