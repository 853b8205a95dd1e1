#include "model/timeline.h"

#include "base/clock.h"
#include "model/views/leaves.h"

enum { USUAL_COLUMNS = 100 };

/* A round step keeps the picture still while the history grows. */
static void plan_columns(struct timeline *timeline, const struct view *view)
{
    static const uint64_t tenths[] = {10, 15, 20, 25, 30, 40, 50, 60, 80};
    uint32_t asked = view->query.page_columns ? view->query.page_columns : USUAL_COLUMNS;
    uint64_t most = MIN(MAX(asked, 2), TIMELINE_MOST_COLUMNS);
    timeline->end = view->history_end;
    for (uint64_t unit = NS_PER_US;; unit *= 10) {
        for (size_t i = 0; i < ARRAY_LENGTH(tenths); i++) {
            timeline->step = unit > UINT64_MAX / 80 ? UINT64_MAX : unit * tenths[i];
            timeline->start = view->history_start - view->history_start % timeline->step;
            /* A rate over a sliver of time is mere chance, so that joins the column before. */
            uint64_t span = timeline->end - timeline->start;
            uint64_t count = span / timeline->step + (span % timeline->step >= timeline->step / 2);
            timeline->column_count = (uint32_t)MAX(count, 1);
            if (count <= most)
                return;
        }
    }
}

static void spread(const struct timeline *timeline, float *lane, const struct slice *slice,
                   uint64_t period)
{
    uint64_t end = MAX(slice->end, slice->start + 1);
    double rate = (double)period / (double)(end - slice->start) * 1e9;
    uint32_t column = (uint32_t)MIN((slice->start - timeline->start) / timeline->step,
                                    timeline->column_count - 1);
    for (; column < timeline->column_count; column++) {
        uint64_t from = timeline_column_start(timeline, column);
        uint64_t to = timeline_column_start(timeline, column + 1);
        if (from >= end || from >= to)
            break;
        uint64_t inside = MIN(end, to) - MAX(slice->start, from);
        lane[column] += (float)(rate * (double)inside / (double)(to - from));
    }
}

uint32_t timeline_peak(const struct timeline *timeline, size_t row)
{
    const float *lane = timeline_lane(timeline, row);
    uint32_t peak = 0;
    for (uint32_t column = 0; column < timeline->column_count; column++)
        peak = lane[column] > lane[peak] ? column : peak;
    return peak;
}

struct visit {
    node_id lane;
    const struct slice *slice;
    uint64_t period;
};
typedef VEC(struct visit) visit_list;

/* Sums the cells into nodes, and lists what each slice gave to each. */
static visit_list sum_lanes(struct tree *tree, const struct selection *history)
{
    struct time_range window = {tree->view->sums.start, tree->view->sums.end};
    visit_list visits = {0};
    SCOPED(free) node_id *lanes = leaves_of_cells(tree, history, false);
    /* By node: its last visit, plus one. */
    SCOPED(free) size_t *latest = xcalloc(tree->nodes.count, sizeof *latest);
    size_t at = 0;
    VEC_FOR_EACH (run, &history->runs) {
        bool is_shown = slice_lies_in(run->slice, window);
        for (size_t first = visits.count; at < run->cells_end; at++) {
            const struct cell *cell = history->cells.items[at];
            node_id id = lanes[at];
            struct node *node = tree_node(tree, id);
            node->total += cell->period;
            node->self += is_shown ? cell->period : 0;
            node->samples += is_shown ? cell->samples : 0;
            if (latest[id] <= first)
                latest[id] = VEC_PUSH(&visits, {id, run->slice}) + 1;
            visits.items[latest[id] - 1].period += cell->period;
        }
    }
    return visits;
}

static uint64_t least_listed(const struct tree *tree, const struct node *root)
{
    (void)root;
    uint64_t whole = 0;
    VEC_FOR_EACH (node, &tree->nodes)
        whole += node->total;
    return tree->nodes.count > TIMELINE_MOST_LANES ? whole / TIMELINE_MOST_LANES : 0;
}

static void add_heat(struct tree *tree, struct timeline *timeline, const visit_list *visits)
{
    struct view *view = tree->view;
    size_t count = view->rows.count, columns = timeline->column_count;
    timeline->heat = arena_alloc(&view->arena, (count + 1) * columns * sizeof *timeline->heat);
    /* What has no row of its own belongs to the last, if that sums up the small ones. */
    bool has_rest = count && VEC_LAST(&view->rows).kind == ROW_MORE;
    SCOPED(free) uint32_t *row_of = xcalloc(tree->nodes.count, sizeof *row_of);
    for (uint32_t row = 0; row < count; row++)
        row_of[tree_find(tree, view->rows.items[row].id)] = row + 1;
    VEC_FOR_EACH (visit, visits) {
        size_t row = row_of[visit->lane] ? row_of[visit->lane] : has_rest ? count : 0;
        if (row)
            spread(timeline, &timeline->heat[(row - 1) * columns], visit->slice, visit->period);
        spread(timeline, &timeline->heat[count * columns], visit->slice, visit->period);
    }
    for (size_t i = 0; i < count * columns; i++)
        timeline->highest = MAX(timeline->highest, timeline->heat[i]);
    if (has_rest)
        VEC_LAST(&view->rows).expandable = false;
}

void timeline_build(struct tree *tree)
{
    struct view *view = tree->view;
    struct query whole = view->query;
    whole.window = (struct window){0};
    bool is_whole = view->sums.start <= view->history_start && view->sums.end >= view->history_end;
    SCOPED_VALUE(selection_deinit) struct selection history = {0};
    if (!is_whole)
        selection_init(&history, tree->store, &whole);

    enum sort_key lanes = sort_keys[whole.lanes].traits & KEY_OF_CODE ? SORT_COMM : whole.lanes;
    view->keys = (struct key_list){{lanes}, 1};
    SCOPED(vec) visit_list visits = sum_lanes(tree, is_whole ? tree->selection : &history);
    tree->order = lanes == SORT_CPU || whole.order == ORDER_NAME ? ORDER_NAME : ORDER_TOTAL;
    tree->least_listed = least_listed;
    tree->totals_add_up = true;
    tree_lay_out(tree);
    view->timeline = arena_alloc(&view->arena, sizeof *view->timeline);
    plan_columns(view->timeline, view);
    add_heat(tree, view->timeline, &visits);
}
