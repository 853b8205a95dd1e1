#include "model/views/levels.h"

#include "base/jobs.h"
#include "model/views/callers.h"
#include "model/views/leaves.h"
#include "model/views/totals_scan.h"

/* Below this share of what is shown, a level does not open by itself. */
static const double HOT_SHARE = 0.05;

/* Of a large profile's functions, FOLD_OPEN opens those with one part in so many. */
enum { MOST_OPEN_FUNCTIONS = 2000 };

struct levels {
    node_id *leaves; /* for each selected cell */
    struct callers callers;
    uint64_t largest_branch; /* it opens even where no branch is hot */
    /* The selected cells in the order of their leaves; made when the first leaf opens. */
    uint32_t *by_leaf, *leaf_starts;
};

static void sum_cells(struct tree *tree, const node_id *leaves)
{
    enum { AHEAD = 16 };
    const struct selection *selection = tree->selection;
    size_t at = 0;
    VEC_FOR_EACH (run, &selection->runs) {
        unsigned point = tree_trend_point(tree, run->slice);
        for (; at < run->cells_end; at++) {
            const struct node *next =
                tree_node(tree, leaves[MIN(at + AHEAD, selection->cells.count - 1)]);
            __builtin_prefetch(&next->samples);
            __builtin_prefetch(&next->trend[point]);
            const struct cell *cell = selection->cells.items[at];
            struct node *leaf = tree_node(tree, leaves[at]);
            leaf->samples += cell->samples;
            leaf->self += cell->period;
            leaf->trend[point] += (float)cell->period;
        }
    }
    for (node_id id = (node_id)tree->nodes.count - 1; id > NODE_ROOT; id--) {
        const struct node *node = tree_node(tree, id);
        struct node *parent = tree_node(tree, node->parent);
        parent->samples += node->samples;
        parent->self += node->self;
        for (unsigned point = 0; point < TREND_POINTS; point++)
            parent->trend[point] += node->trend[point];
    }
}

static void order_by_leaf(const struct tree *tree, struct levels *levels)
{
    size_t count = tree->selection->cells.count;
    uint32_t *starts = levels->leaf_starts = xcalloc(tree->nodes.count + 2, sizeof *starts);
    levels->by_leaf = xreallocarray(NULL, count, sizeof *levels->by_leaf);
    for (size_t i = 0; i < count; i++)
        starts[levels->leaves[i] + 2]++;
    for (size_t node = 2; node < tree->nodes.count + 2; node++)
        starts[node] += starts[node - 1];
    for (uint32_t i = 0; i < count; i++)
        levels->by_leaf[starts[levels->leaves[i] + 1]++] = i;
}

static void offer_cells_of(struct tree *tree, struct levels *levels, node_id leaf)
{
    if (!levels->by_leaf)
        order_by_leaf(tree, levels);
    const struct selection_run *run = tree->selection->runs.items;
    for (uint32_t i = levels->leaf_starts[leaf]; i < levels->leaf_starts[leaf + 1]; i++) {
        while (levels->by_leaf[i] >= run->cells_end)
            run++;
        const struct cell *cell = tree->selection->cells.items[levels->by_leaf[i]];
        callers_offer(
            &levels->callers, leaf,
            (struct callee){walk_start(tree->store, cell->stack, tree->view->query.inlines),
                            cell->samples, cell->period, tree_trend_point(tree, run->slice)});
    }
}

static void grow(struct tree *tree, node_id node)
{
    struct levels *levels = tree->context;
    if (tree_node(tree, node)->kind == ROW_KEYS)
        offer_cells_of(tree, levels, node);
    callers_grow(&levels->callers, tree, node);
}

static bool opens(const struct tree *tree, const struct node *node, unsigned run)
{
    if (node->kind == ROW_CALLER)
        return callers_open_by_themselves(tree, node, run);
    bool is_level = !node->can_grow;
    switch (tree->view->query.fold_rule) {
    case FOLD_LEVELS:
        return is_level;
    case FOLD_HOT: {
        const struct levels *levels = tree->context;
        double least = HOT_SHARE * (double)tree->view->sums.shown_period;
        const struct node *parent = tree_node(tree, node->parent);
        bool has_room = tree->nodes.count <= tree->view->query.page_rows;
        return is_level && ((double)node->self >= least || node->in_sight || has_room ||
                            (node->parent && node->self > parent->self / 2) ||
                            node->self == levels->largest_branch);
    }
    case FOLD_OPEN:
        return is_level || tree->selection->cells.count <= MOST_OPEN_FUNCTIONS ||
               node->self >= tree->view->sums.shown_period / MOST_OPEN_FUNCTIONS;
    default:
        return false;
    }
}

struct summing {
    struct tree *tree;
    bool nested;
    struct totals_scan *scan; /* or NULL */
    node_id *leaves;
};

static void do_summing(void *context, size_t job)
{
    struct summing *summing = context;
    if (job) {
        totals_scan_do_job(summing->scan, job - 1);
    } else {
        summing->leaves = leaves_of_cells(summing->tree, summing->tree->selection, summing->nested);
        sum_cells(summing->tree, summing->leaves);
    }
}

/* Adds the nodes with their sums, and returns the leaf of each cell. */
static node_id *sum_levels(struct tree *tree, bool nested)
{
    bool has_totals = tree->view->has_totals;
    struct summing summing = {tree, nested, has_totals ? totals_scan_create(tree, nested) : NULL};
    jobs_run(1 + (summing.scan ? totals_scan_job_count(summing.scan) : 0),
             cells_are_many(tree->selection->cells.count), do_summing, &summing);
    if (summing.scan)
        totals_scan_finish(summing.scan, tree);
    else if (has_totals)
        levels_add_totals(tree, nested);
    return summing.leaves;
}

void levels_build(struct tree *tree, bool nested)
{
    struct levels levels = {sum_levels(tree, nested)};
    for (node_id id = tree_node(tree, NODE_ROOT)->first_child; id; id = tree_next_sibling(tree, id))
        levels.largest_branch = MAX(levels.largest_branch, tree_node(tree, id)->self);
    tree->grow = grow;
    tree->opens = tree->opens ? tree->opens : opens;
    tree->context = &levels;
    tree_lay_out(tree);
    tree->context = NULL;
    free(levels.leaves);
    free(levels.by_leaf);
    free(levels.leaf_starts);
    callers_deinit(&levels.callers);
}
