#include "model/views/tree.h"

#include "model/filter.h"

#include <string.h>

unsigned tree_trend_point(const struct tree *tree, const struct slice *slice)
{
    uint64_t middle = slice->start + (slice->end - slice->start) / 2;
    return (unsigned)MIN((middle - tree->trend.start) / tree->trend.step, TREND_POINTS - 1);
}

static void plan_trend(struct tree *tree)
{
    struct trend_plan *plan = &tree->trend;
    plan->start = tree->selection->sums.start;
    plan->step = MAX((tree->selection->sums.end - plan->start) / TREND_POINTS, 1);
    for (unsigned point = 0; point < TREND_POINTS; point++) {
        plan->seconds[point] = (double)plan->step / 1e9;
        plan->source[point] = point;
    }
    /* A slice brings all its time to its own point, and takes it from those that it overlaps. */
    uint64_t borrowed[TREND_POINTS] = {0};
    bool has_slice[TREND_POINTS] = {0};
    VEC_FOR_EACH (run, &tree->selection->runs) {
        unsigned own = tree_trend_point(tree, run->slice);
        has_slice[own] = true;
        for (unsigned point = 0; point < TREND_POINTS; point++) {
            uint64_t start = plan->start + point * plan->step;
            uint64_t from = MAX(start, run->slice->start);
            uint64_t to = MIN(start + plan->step, run->slice->end);
            if (from >= to || point == own)
                continue;
            plan->seconds[point] -= (double)(to - from) / 1e9;
            plan->seconds[own] += (double)(to - from) / 1e9;
            borrowed[point] += to - from;
            plan->source[point] = own;
        }
    }
    for (unsigned point = 0; point < TREND_POINTS; point++)
        if (has_slice[point] || borrowed[point] < plan->step / 2)
            plan->source[point] = point;
}

static void begin_search(struct tree *tree)
{
    struct view *view = tree->view;
    SCOPED(free) char *text = xasprintf(TERM_UNDER ":%s", view->query.search);
    tree->search = xcalloc(1, sizeof *tree->search);
    SCOPED(error_destroy) struct error *error = term_parse(tree->search, text);
    struct query matches = {.filters = {&text, 1}, .inlines = view->query.inlines};
    SCOPED(filter_destroy) struct filter *filter = filter_create(tree->store, &matches);
    VEC_FOR_EACH (cell, &tree->selection->cells)
        if (!error && filter_keeps(filter, *cell))
            view->matched_period += (*cell)->period;
}

void tree_init(struct tree *tree, const struct store *store, const struct selection *selection,
               struct view *view)
{
    *tree = (struct tree){store, selection, view, .order = view->query.order};
    VEC_EXTEND(&tree->nodes, 1);
    plan_trend(tree);
    if (view->query.search)
        begin_search(tree);
}

void tree_deinit(struct tree *tree)
{
    VEC_FREE(&tree->nodes);
    id_index_deinit(&tree->index);
    if (tree->search)
        term_deinit(tree->search);
    free(tree->search);
}

node_id tree_find(const struct tree *tree, uint64_t id)
{
    ID_INDEX_FOR_EACH (node, &tree->index, id)
        if (tree_node(tree, node)->id == id)
            return node;
    return NODE_ROOT;
}

node_id tree_child(struct tree *tree, node_id parent, const struct node *model)
{
    node_id child = tree_find(tree, model->id);
    if (child)
        return child;
    child = (node_id)VEC_PUSH(&tree->nodes, *model);
    id_index_add(&tree->index, model->id, child);
    tree_node(tree, child)->parent = parent;
    tree_node(tree, child)->next_sibling = tree_node(tree, parent)->first_child;
    tree_node(tree, parent)->first_child = child;
    return child;
}
