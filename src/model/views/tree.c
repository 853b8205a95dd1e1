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
    uint64_t most_taken[TREND_POINTS] = {0};
    VEC_FOR_EACH (run, &tree->selection->runs) {
        unsigned own = tree_trend_point(tree, run->slice);
        for (unsigned point = 0; point < TREND_POINTS; point++) {
            uint64_t start = plan->start + point * plan->step;
            uint64_t from = MAX(start, run->slice->start);
            uint64_t to = MIN(start + plan->step, run->slice->end);
            if (from >= to || point == own)
                continue;
            plan->seconds[point] -= (double)(to - from) / 1e9;
            plan->seconds[own] += (double)(to - from) / 1e9;
            if (to - from > most_taken[point]) {
                most_taken[point] = to - from;
                plan->source[point] = own;
            }
        }
    }
    /* A rate over the sliver that is left of a point would be mere chance. */
    for (unsigned point = 0; point < TREND_POINTS; point++)
        if (plan->seconds[point] >= (double)plan->step / 2e9)
            plan->source[point] = point;
}

static char *term_of_search(const struct query *query)
{
    return xasprintf(TERM_UNDER ":%s", query->search);
}

uint64_t tree_matched_period(const struct tree *tree)
{
    if (tree->search->match == MATCH_NOTHING)
        return 0;
    const struct query *query = &tree->view->query;
    SCOPED(free) char *text = term_of_search(query);
    struct query matches = {.filters = {&text, 1}, .inlines = query->inlines};
    SCOPED(filter_destroy)
    struct filter *filter = filter_create(tree->store, &matches, tree->selection->cells.count);
    const struct cell *batch[1024];
    uint64_t period = 0;
    for (size_t at = 0, count; at < tree->selection->cells.count; at += count) {
        count = MIN(ARRAY_LENGTH(batch), tree->selection->cells.count - at);
        memcpy(batch, &tree->selection->cells.items[at], count * sizeof(struct cell *));
        for (size_t kept = filter_apply(filter, batch, count); kept > 0; kept--)
            period += batch[kept - 1]->period;
    }
    return period;
}

void tree_init(struct tree *tree, const struct store *store, const struct selection *selection,
               struct view *view)
{
    *tree = (struct tree){store, selection, view, .order = view->query.order};
    VEC_EXTEND(&tree->nodes, 1);
    VEC_EXTEND(&tree->next_siblings, 1);
    plan_trend(tree);
    if (!view->query.search)
        return;
    SCOPED(free) char *text = term_of_search(&view->query);
    tree->search = xcalloc(1, sizeof *tree->search);
    SCOPED(error_destroy) struct error *error = term_parse(tree->search, text);
}

void tree_deinit(struct tree *tree)
{
    VEC_FREE(&tree->nodes);
    VEC_FREE(&tree->next_siblings);
    id_index_deinit(&tree->index);
    map_deinit(&tree->revealed);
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

void tree_reserve(struct tree *tree, size_t count)
{
    VEC_RESERVE(&tree->nodes, tree->nodes.count + count + count / 8);
    id_index_reserve(&tree->index, tree->nodes.count + count);
}

node_id tree_add(struct tree *tree, node_id parent, const struct node *model)
{
    VEC_RESERVE(&tree->nodes, tree->nodes.count + 1);
    node_id child = (node_id)tree->nodes.count++;
    struct node *node = tree_node(tree, child);
    *node = *model;
    node->parent = parent;
    VEC_PUSH(&tree->next_siblings, tree_node(tree, parent)->first_child);
    tree_node(tree, parent)->first_child = child;
    id_index_add(&tree->index, model->id, child);
    return child;
}

node_id tree_child(struct tree *tree, node_id parent, const struct node *model)
{
    node_id child = tree_find(tree, model->id);
    return child ? child : tree_add(tree, parent, model);
}
