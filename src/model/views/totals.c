/* Totals count a sample once for each row on its stack, however often the row recurs there.
 *
 * The cells pass by one after another while a running sum grows. A row notes the sum when its
 * first frame comes onto the current stack, and takes the difference when its last one leaves.
 * That is right in any order. In depth-first order each node of the stack table comes only once. */
#include "model/views/levels.h"

#include "base/sort.h"
#include "model/stack_order.h"
#include "model/views/leaves.h"

#define HAS_STEPS UINT32_MAX

struct presence {
    uint32_t holders; /* its frames on the stack; for a level, its children that have any */
    node_id parent;
    uint64_t since, total;
};

struct step {
    stack_id stack;
    node_id leaf;
};

struct known_leaf {
    uint32_t group; /* plus one */
    node_id leaf;
};

struct sweep {
    struct tree *tree;
    bool nested;
    uint32_t group; /* cells that agree on every key but those of code, plus one */
    uint64_t sum;
    VEC(struct presence) presences; /* by node */
    VEC(struct step) path, arriving;
    /* A frame with no inlined steps is known by its function or, for keys of lines, by itself. */
    uint32_t *codes; /* by frame; HAS_STEPS for the others */
    struct known_leaf *by_code, *by_location;
};

static void enter(struct sweep *sweep, node_id node)
{
    struct presence *presences = sweep->presences.items;
    for (; node && presences[node].holders++ == 0; node = presences[node].parent)
        presences[node].since = sweep->sum;
}

static void leave_down_to(struct sweep *sweep, stack_id stack)
{
    struct presence *presences = sweep->presences.items;
    for (; sweep->path.count && VEC_LAST(&sweep->path).stack > stack; sweep->path.count--)
        for (node_id node = VEC_LAST(&sweep->path).leaf; node && --presences[node].holders == 0;
             node = presences[node].parent)
            presences[node].total += sweep->sum - presences[node].since;
}

static void note_new_nodes(struct sweep *sweep)
{
    const struct tree *tree = sweep->tree;
    for (size_t node = sweep->presences.count; node < tree->nodes.count; node++)
        VEC_PUSH(&sweep->presences, {.parent = tree->nodes.items[node].parent});
}

static node_id find_leaf(struct sweep *sweep, struct known_leaf *known, const struct cell *cell,
                         struct walk code)
{
    struct tree *tree = sweep->tree;
    bool is_function = code.function != FUNCTION_TRUNCATED || code.stack == cell->stack;
    struct sample_point point = {tree->store, cell, code};
    *known = (struct known_leaf){sweep->group, NODE_ROOT};
    if (is_function)
        known->leaf = leaf_of_point(tree, &point, sweep->nested);
    note_new_nodes(sweep);
    return known->leaf;
}

static void arrive(struct sweep *sweep, const struct cell *cell, stack_id stack)
{
    const struct store *store = sweep->tree->store;
    uint32_t number = sweep->codes[store->stacks.items[stack].frame];
    if (number != HAS_STEPS) {
        bool inlines = sweep->tree->view->query.inlines;
        struct known_leaf *known = &sweep->by_code[number];
        node_id leaf = known->group == sweep->group
                           ? known->leaf
                           : find_leaf(sweep, known, cell, walk_start(store, stack, inlines));
        VEC_PUSH(&sweep->arriving, {stack, leaf});
        return;
    }
    for (struct walk code = walk_start(store, stack, true); code.stack == stack;
         walk_next(store, &code)) {
        struct known_leaf *known = &sweep->by_location[code.location];
        node_id leaf =
            known->group == sweep->group ? known->leaf : find_leaf(sweep, known, cell, code);
        VEC_PUSH(&sweep->arriving, {stack, leaf});
    }
}

static void pass_cell(struct sweep *sweep, const struct cell *cell)
{
    /* Ids fall towards the root, so the two stacks can be walked to where they meet. */
    const struct stack *stacks = sweep->tree->store->stacks.items;
    for (stack_id stack = cell->stack;; stack = stacks[stack].parent) {
        leave_down_to(sweep, stack);
        if (!stack || (sweep->path.count && VEC_LAST(&sweep->path).stack == stack))
            break;
        arrive(sweep, cell, stack);
    }
    while (sweep->arriving.count) {
        struct step step = sweep->arriving.items[--sweep->arriving.count];
        enter(sweep, step.leaf);
        VEC_PUSH(&sweep->path, step);
    }
    sweep->sum += cell->period;
}

/* The caller frees them. */
static uint32_t *number_frames(const struct tree *tree)
{
    const struct store *store = tree->store;
    bool needs_lines = key_list_traits(&tree->view->keys) & KEY_NEEDS_LINES;
    uint32_t *codes = xreallocarray(NULL, store->frames.count, sizeof *codes);
    for (frame_id id = 0; id < store->frames.count; id++) {
        const struct frame *frame = &store->frames.items[id];
        codes[id] = tree->view->query.inlines && frame->location ? HAS_STEPS
                    : needs_lines                                ? id
                                                                 : frame->function;
    }
    return codes;
}

/* For a short window on a long history, ordering the stacks would cost more than it saves. */
static bool covers_many_stacks(const struct tree *tree)
{
    return tree->selection->cells.count * 64 > tree->store->stacks.count;
}

static struct sort_item *order_cells(const struct tree *tree)
{
    size_t count = tree->selection->cells.count;
    const uint32_t *positions =
        covers_many_stacks(tree) ? stack_order_of(tree->store)->positions : NULL;
    SCOPED_VALUE(groups_deinit) struct groups groups;
    groups_init(&groups, tree);
    struct sort_item *items = xreallocarray(NULL, count, sizeof *items);
    for (size_t at = 0; at < count; at++) {
        const struct cell *cell = tree->selection->cells.items[at];
        uint64_t group = groups_number(&groups, cell) + 1;
        items[at] =
            (struct sort_item){group << 32 | (positions ? positions[cell->stack] : 0), cell};
    }
    sort_by_key(items, count);
    return items;
}

void levels_add_totals(struct tree *tree, bool nested)
{
    if (!(key_list_traits(&tree->view->keys) & KEY_OF_CODE)) {
        VEC_FOR_EACH (node, &tree->nodes)
            node->total = node->self;
        return;
    }
    SCOPED(free) struct sort_item *items = order_cells(tree);
    struct sweep sweep = {
        .tree = tree,
        .nested = nested,
        .codes = number_frames(tree),
        .by_code = xcalloc(MAX(tree->store->frames.count, tree->store->functions.count),
                           sizeof *sweep.by_code),
        .by_location = xcalloc(tree->store->locations.count, sizeof *sweep.by_location),
    };
    note_new_nodes(&sweep);
    for (size_t at = 0; at < tree->selection->cells.count; at++) {
        size_t last = tree->selection->cells.count - 1;
        const struct cell *soon = items[MIN(at + 8, last)].value;
        __builtin_prefetch(items[MIN(at + 16, last)].value);
        __builtin_prefetch(&tree->store->stacks.items[soon->stack]);
        if (items[at].key >> 32 != sweep.group) {
            leave_down_to(&sweep, STACK_ROOT);
            sweep.group = (uint32_t)(items[at].key >> 32);
        }
        pass_cell(&sweep, items[at].value);
    }
    leave_down_to(&sweep, STACK_ROOT);
    for (size_t node = 0; node < sweep.presences.count; node++)
        tree->nodes.items[node].total =
            MAX(sweep.presences.items[node].total, tree->nodes.items[node].self);
    VEC_FREE(&sweep.presences);
    VEC_FREE(&sweep.path);
    VEC_FREE(&sweep.arriving);
    free(sweep.codes);
    free(sweep.by_code);
    free(sweep.by_location);
}
