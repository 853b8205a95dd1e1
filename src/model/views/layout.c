/* Turns a tree's nodes into rows: sorts them, and follows the folds. */
#include "model/views/tree.h"

#include "base/number.h"
#include "model/views/siblings.h"

enum {
    MAX_DEPTH = 4096,
    FEWEST_CHILDREN = 3, /* that a hot row shows before it sums up the rest */
    PARTS_OF_LINE = 10,
    LONG_LIST = 4000, /* rows */
};

static enum fold_choice choice_for(const struct tree *tree, uint64_t id)
{
    enum fold_choice choice = query_fold(&tree->view->query, id);
    if (!choice && map_find(&tree->revealed, id))
        return FOLD_CHOICE_OPEN;
    return tree->ignores_closing && choice == FOLD_CHOICE_CLOSED ? FOLD_CHOICE_NONE : choice;
}

static uint32_t add_row(struct tree *tree, const struct node *node, uint32_t parent)
{
    struct view *view = tree->view;
    struct row row = {
        .id = node->id,
        .parent = parent,
        .depth = parent == ROW_NONE ? 0 : (uint16_t)(view->rows.items[parent].depth + 1),
        .kind = node->kind,
        .inlined = node->inlined,
        .recursive = node->recursive,
        .label = node->kind == ROW_OWN_CODE ? "[its own code]" : "[start of stack]",
        .origin = "",
        .advice = "",
        .samples = node->samples,
        .self = node->self,
        .total = node->total,
    };
    row.expandable = (node->first_child || node->can_grow) && row.depth < MAX_DEPTH;
    for (unsigned point = 0; point < TREND_POINTS; point++) {
        unsigned source = tree->trend.source[point];
        if (node->trend[source] > 0)
            row.trend[point] = node->trend[source] / (float)tree->trend.seconds[source];
    }
    return (uint32_t)VEC_PUSH(&view->rows, row);
}

static void name_row(const struct tree *tree, struct row *row, const struct sibling *sibling)
{
    const struct store *store = tree->store;
    row->keys = sibling->keys;
    row->key_count = sibling->key_count;
    for (const struct key_value *key = row->keys; key < row->keys + row->key_count; key++) {
        row->label = key->text;
        if (!(sort_keys[key->key].traits & KEY_OF_CODE))
            continue;
        function_id function = tree_node(tree, sibling->node)->point.code.function;
        const struct code_object *object =
            &store->objects.items[store->functions.items[function].object];
        if (key->key == SORT_SYMBOL) {
            row->function = store->functions.items[function].key;
            row->matches = tree->search && term_matches(tree->search, key);
        }
        row->code = object->kind;
        row->origin = store_text(store, object->origin);
        row->advice = store_text(store, object->advice);
    }
}

static void sum_into(const struct tree *tree, struct node *sum, const struct node *node)
{
    sum->samples += node->samples;
    sum->self += node->self;
    /* Where totals overlap, the largest is all that can be said of them. */
    sum->total = tree->totals_add_up ? sum->total + node->total
                                     : MAX(MAX(sum->total, node->total), sum->self);
    for (unsigned point = 0; point < TREND_POINTS; point++)
        sum->trend[point] += node->trend[point];
}

static bool opened_by_itself(const struct tree *tree, node_id parent)
{
    const struct node *node = tree_node(tree, parent);
    return tree->view->query.fold_rule == FOLD_HOT && parent != NODE_ROOT &&
           tree->order != ORDER_NAME && !tree->least_listed && node->kind == ROW_KEYS &&
           choice_for(tree, node->id) != FOLD_CHOICE_OPEN &&
           choice_for(tree, row_id_of_more(node->id)) != FOLD_CHOICE_OPEN;
}

/* A row that opened by itself must leave room for its siblings: it gets its share of the page, and
 * spends none of that on children that would fill a small part of a line. */
static size_t children_to_show(const struct tree *tree, node_id parent,
                               const sibling_list *children)
{
    if (!opened_by_itself(tree, parent))
        return children->count;
    double line =
        (double)MAX(tree->view->sums.shown_period, 1) / MAX(tree->view->query.page_rows, 1);
    double self = (double)tree_node(tree, parent)->self, small = 0;
    size_t large = 0;
    VEC_FOR_EACH (child, children) {
        double weight = (double)node_weight(tree_node(tree, child->node));
        large += weight >= line / PARTS_OF_LINE;
        small += weight >= line / PARTS_OF_LINE ? 0 : weight;
    }
    size_t room = MAX((size_t)(self / line * 0.6), FEWEST_CHILDREN);
    if (small < line / 4)
        room = MIN(room, MAX(large, 1));
    return room + 1 >= children->count ? children->count : room;
}

/* Naming and sorting 100,000 rows takes as long as summing them, and nobody scrolls that far. So on
 * the screen a long list ends in a row for the rest, whose id this sets, and which opens by stages.
 */
static size_t length_of_list(const struct tree *tree, node_id parent, size_t count, uint64_t *rest)
{
    const struct view *view = tree->view;
    if (!view->query.page_rows || view->query.fold_rule == FOLD_LEVELS || tree->search ||
        tree->order == ORDER_NAME || tree->nodes.count <= LONG_LIST)
        return count;
    double share = parent ? (double)node_weight(tree_node(tree, parent)) /
                                (double)MAX(view->sums.shown_period, 1)
                          : 1;
    size_t length = MAX((size_t)(share * LONG_LIST), view->query.page_rows);
    for (; length + 1 < count; length *= 4) {
        *rest = hash_number(*rest);
        if (choice_for(tree, *rest) != FOLD_CHOICE_OPEN)
            return length;
    }
    return count;
}

/* The weight below which children are summed up. One such child is listed all the same. */
static uint64_t least_to_list(const struct tree *tree, node_id parent, const sibling_list *children)
{
    const struct node *node = tree_node(tree, parent);
    if (!tree->least_listed || choice_for(tree, row_id_of_more(node->id)) == FOLD_CHOICE_OPEN)
        return 0;
    uint64_t least = tree->least_listed(tree, node);
    size_t small = 0;
    VEC_FOR_EACH (child, children)
        small += node_weight(tree_node(tree, child->node)) < least;
    return small > 1 ? least : 0;
}

/* The child through which the hot path goes on, or NODE_ROOT. It ends at a function that keeps
 * more for itself than it hands to any callee. */
static node_id hot_child(const struct tree *tree, node_id parent, uint32_t parent_row)
{
    if (parent_row == ROW_NONE || !tree->view->rows.items[parent_row].on_hot_path)
        return NODE_ROOT;
    node_id best = tree_node(tree, parent)->first_child;
    for (node_id id = best; id; id = tree_next_sibling(tree, id))
        if (node_weight(tree_node(tree, id)) >= node_weight(tree_node(tree, best)))
            best = id;
    const struct node *child = tree_node(tree, best);
    return child->kind == ROW_CALLEE && child->total < tree_node(tree, parent)->self ? NODE_ROOT
                                                                                     : best;
}

static void lay_out_children(struct tree *tree, node_id parent, uint32_t parent_row, unsigned run);

static void lay_out_node(struct tree *tree, const struct sibling *sibling, uint32_t parent_row,
                         unsigned run, bool is_hot)
{
    const struct node *node = tree_node(tree, sibling->node);
    uint32_t index = add_row(tree, node, parent_row);
    struct row *row = &tree->view->rows.items[index];
    name_row(tree, row, sibling);
    row->on_hot_path = is_hot || node->id == tree->view->query.hot_path;
    if (!row->expandable)
        return;
    enum fold_choice choice = row->on_hot_path ? FOLD_CHOICE_OPEN : choice_for(tree, node->id);
    row->open = choice ? choice == FOLD_CHOICE_OPEN : tree->opens(tree, node, run);
    if (!row->open)
        return;
    if (node->can_grow)
        tree->grow(tree, sibling->node);
    row->recursive = tree_node(tree, sibling->node)->recursive;
    lay_out_children(tree, sibling->node, index, choice ? 0 : run);
}

static sibling_list children_of(const struct tree *tree, node_id parent)
{
    sibling_list children = {0};
    double limit = tree->view->query.percent_limit;
    node_id first = tree_node(tree, parent)->first_child, ahead = first;
    for (int lead = 0; lead < 16; lead++)
        ahead = tree_next_sibling(tree, ahead);
    for (node_id id = first; id; id = tree_next_sibling(tree, id)) {
        ahead = tree_next_sibling(tree, ahead);
        __builtin_prefetch(tree_node(tree, ahead));
        __builtin_prefetch(&tree_node(tree, ahead)->total);
        const struct node *node = tree_node(tree, id);
        if ((node->samples || node_weight(node)) &&
            (limit <= 0 || view_percent(tree->view, node_weight(node)) >= limit))
            VEC_PUSH(&children, sibling_of(tree, id));
    }
    return children;
}

/* Whether it is listed however small it is. */
static bool is_wanted(const struct tree *tree, node_id id, node_id hot)
{
    const struct node *node = tree_node(tree, id);
    const struct query *query = &tree->view->query;
    if (query->view == VIEW_FUNCTIONS && query->function && node->kind == ROW_KEYS &&
        tree->store->functions.items[node->point.code.function].key == query->function)
        return true;
    return id == hot || node->in_sight || node->id == query->selected || choice_for(tree, node->id);
}

static void lay_out_children(struct tree *tree, node_id parent, uint32_t parent_row, unsigned run)
{
    SCOPED(vec) sibling_list children = children_of(tree, parent);
    size_t count = children.count, shown = children_to_show(tree, parent, &children), hidden = 0;
    uint64_t least = least_to_list(tree, parent, &children);
    node_id hot = hot_child(tree, parent, parent_row);
    struct node rest = {
        .id = row_id_of_more(tree_node(tree, parent)->id), .kind = ROW_MORE, .can_grow = true};
    if (shown == count && !least)
        shown = length_of_list(tree, parent, count, &rest.id);

    /* Those that are sure to be summed up need no name and no place. */
    uint64_t lightest = shown < count ? siblings_weight_at(&children, shown - 1) : 0;
    for (size_t i = 0; (least || lightest) && i < count; i++) {
        struct sibling child = children.items[i];
        const struct node *node = tree_node(tree, child.node);
        if ((child.first >= lightest && node_weight(node) >= least) ||
            is_wanted(tree, child.node, hot)) {
            children.items[i - hidden] = child;
        } else {
            sum_into(tree, &rest, node);
            hidden++;
        }
    }
    children.count -= hidden;
    siblings_sort(tree, &children);

    VEC_RESERVE(&tree->view->rows, tree->view->rows.count + MIN(shown, children.count));
    for (size_t i = 0; i < children.count; i++) {
        const struct sibling *child = &children.items[i];
        const struct sibling *next = &children.items[MIN(i + 8, children.count - 1)];
        __builtin_prefetch(tree_node(tree, next->node));
        __builtin_prefetch(tree_node(tree, next->node)->trend);
        __builtin_prefetch(next->keys);
        if (i < shown || is_wanted(tree, child->node, hot)) {
            lay_out_node(tree, child, parent_row, count == 1 ? run + 1 : 0, child->node == hot);
        } else {
            sum_into(tree, &rest, tree_node(tree, child->node));
            hidden++;
        }
    }
    if (hidden) {
        uint32_t index = add_row(tree, &rest, parent_row);
        tree->view->rows.items[index].label =
            arena_printf(&tree->view->arena, "%s more", number_grouped(hidden).text);
    }
}

static void keep_in_sight(struct tree *tree, node_id node)
{
    for (; node && !tree_node(tree, node)->in_sight; node = tree_node(tree, node)->parent)
        tree_node(tree, node)->in_sight = true;
}

static void keep_choices_in_sight(struct tree *tree)
{
    const struct query *query = &tree->view->query;
    keep_in_sight(tree, tree_node(tree, tree_find(tree, query->selected))->parent);
    MAP_FOR_EACH (fold, &query->folds)
        if (fold->value.number == FOLD_CHOICE_OPEN)
            keep_in_sight(tree, tree_find(tree, fold->key));
    for (node_id id = 1; id < tree->nodes.count; id++) {
        if (!tree_node(tree, id)->first_child)
            continue;
        uint64_t more = row_id_of_more(tree_node(tree, id)->id);
        if (more == query->selected || choice_for(tree, more) == FOLD_CHOICE_OPEN)
            keep_in_sight(tree, id);
    }
}

void tree_lay_out(struct tree *tree)
{
    if (tree->view->query.fold_rule == FOLD_HOT)
        keep_choices_in_sight(tree);
    lay_out_children(tree, NODE_ROOT, ROW_NONE, 0);
}
