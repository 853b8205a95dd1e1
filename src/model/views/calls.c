#include "model/views/calls.h"

#include "model/views/callees.h"
#include "model/views/levels.h"

/* A node opens by itself, and stands apart from the sum of its small siblings, from one part in so
 * many of the whole. */
enum { PARTS_TO_OPEN = 10, PARTS_TO_LIST = 200, PARTS_OF_FLAME = 400 };
/* A longer run of only children shows just its ends. */
enum { LONGEST_RUN = 3 };

static uint64_t least_listed(const struct tree *tree, const struct node *parent)
{
    (void)parent;
    /* With a limit of the user's own, all that passes it is listed. */
    if (tree->view->query.percent_limit > 0)
        return 0;
    return tree->view->sums.shown_period / PARTS_TO_LIST;
}

static bool opens(const struct tree *tree, const struct node *node, unsigned run)
{
    const struct view *view = tree->view;
    if (view->query.fold_rule == FOLD_CLOSED)
        return false;
    if (view->query.fold_rule != FOLD_HOT)
        return node_weight(node) >= least_listed(tree, node);
    if (view->query.inverted)
        return node->parent && run;
    /* Most hot functions have an interrupt or two under them. */
    if (node->total - node->self < least_listed(tree, node))
        return false;
    return node_weight(node) >= view->sums.shown_period / PARTS_TO_OPEN || (node->parent && run);
}

static bool is_only_child(const struct view *view, size_t index)
{
    const struct row *rows = view->rows.items;
    return index < view->rows.count && rows[index].parent == index - 1 &&
           rows[index].kind == ROW_CALLEE &&
           rows[index].total == rows[index - 1].total - rows[index - 1].self;
}

/* How many rows from here on only hand their samples down, and may go unseen. */
static size_t length_of_passage(const struct view *view, size_t first)
{
    size_t end = first;
    for (const struct row *row = &view->rows.items[first];
         is_only_child(view, end) && is_only_child(view, end + 1) &&
         view->rows.items[first - 1].kind == ROW_CALLEE && row->self <= row->total / 100 &&
         row->id != view->query.selected && !row->matches && row->function != view->query.function;
         row++)
        end++;
    return end - first;
}

static struct row sum_passage(struct view *view, const struct row *rows, size_t length)
{
    struct row sum = rows[0];
    sum = (struct row){
        .id = hash_pair(sum.id, ROW_MORE),
        .parent = sum.parent,
        .kind = ROW_MORE,
        .expandable = true,
        .label = arena_printf(&view->arena, "through %zu calls", length),
        .origin = "",
        .advice = "",
        .samples = sum.samples,
        .total = sum.total,
        .on_hot_path = sum.on_hot_path,
    };
    for (size_t i = 0; i < length; i++)
        sum.self += rows[i].self;
    for (size_t point = 0; point < TREND_POINTS; point++)
        sum.trend[point] = rows[0].trend[point];
    return sum;
}

/* Puts one row in the place of each long passage, unless the user has opened that row. */
static void fold_passages(struct view *view)
{
    SCOPED(free) struct row *folded = xcalloc(view->rows.count, sizeof *folded);
    uint32_t count = 0;
    SCOPED(free) uint32_t *places = xcalloc(view->rows.count, sizeof *places);
    for (size_t at = 0, opened_until = 0; at < view->rows.count;) {
        struct row row = view->rows.items[at];
        size_t length = at < opened_until ? 0 : length_of_passage(view, at);
        if (length && map_find(&view->query.folds, hash_pair(row.id, ROW_MORE)))
            opened_until = at + length;
        if (length + 2 > LONGEST_RUN && at >= opened_until)
            row = sum_passage(view, &view->rows.items[at], length);
        else
            length = 1;
        if (row.parent != ROW_NONE) {
            row.parent = places[row.parent];
            row.depth = (uint16_t)(folded[row.parent].depth + 1);
        }
        for (; length; length--)
            places[at++] = count;
        folded[count++] = row;
    }
    for (view->rows.count = 0; view->rows.count < count; view->rows.count++)
        view->rows.items[view->rows.count] = folded[view->rows.count];
}

static void build(struct tree *tree)
{
    struct view *view = tree->view;
    view->has_totals = !view->query.inverted;
    view->keys = (struct key_list){{view->query.inverted ? SORT_SYMBOL : SORT_COMM}, 1};
    tree->folds_recursion = true;
    if (view->query.inverted)
        levels_build(tree, false);
    else
        callees_build(tree);
}

void calls_build(struct tree *tree)
{
    const struct query *query = &tree->view->query;
    tree->opens = opens;
    tree->least_listed = least_listed;
    tree->order = query->order == ORDER_NAME ? ORDER_NAME
                  : query->inverted          ? ORDER_SELF
                                             : ORDER_TOTAL;
    build(tree);
    if (query->fold_rule == FOLD_HOT && !query->inverted)
        fold_passages(tree->view);
}

static uint64_t least_in_flame(const struct tree *tree, const struct node *parent)
{
    const struct node *node = parent;
    while (node->id && node->id != tree->view->query.zoom)
        node = tree_node(tree, node->parent);
    return (node->id ? node_weight(node) : tree->view->sums.shown_period) / PARTS_OF_FLAME;
}

static bool opens_in_flame(const struct tree *tree, const struct node *node, unsigned run)
{
    (void)run;
    return node_weight(node) >= least_in_flame(tree, node);
}

void flame_build(struct tree *tree)
{
    tree->opens = opens_in_flame;
    tree->least_listed = least_in_flame;
    tree->ignores_closing = true;
    tree->order = ORDER_NAME;
    build(tree);
}
