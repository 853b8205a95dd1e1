/* Totals count a sample once for each row on its stack, however often the row recurs there.
 *
 * The cells pass by one after another while a running sum grows. A row notes the sum when its
 * first frame comes onto the current stack, and takes the difference when its last one leaves.
 * That is right in any order. In depth-first order each node of the stack table comes only once. */
#include "model/views/levels.h"

#include "base/sort.h"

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
    struct known_leaf *by_frame, *by_location;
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
        known->leaf = levels_leaf(tree, &point, sweep->nested);
    note_new_nodes(sweep);
    return known->leaf;
}

static void arrive(struct sweep *sweep, const struct cell *cell, stack_id stack)
{
    const struct store *store = sweep->tree->store;
    frame_id frame = store->stacks.items[stack].frame;
    bool inlines = sweep->tree->view->query.inlines;
    if (!inlines || !store->frames.items[frame].location) {
        struct known_leaf *known = &sweep->by_frame[frame];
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

/* Numbers the stacks so that each subtree's numbers are consecutive. The caller frees them. */
static uint32_t *depth_first_numbers(const struct store *store)
{
    const struct stack *stacks = store->stacks.items;
    uint32_t *numbers = xcalloc(store->stacks.count, sizeof *numbers);
    /* First a node's entry counts its descendants. Once the node is placed, it holds
     * the last number given out within its subtree. */
    for (size_t stack = store->stacks.count - 1; stack > STACK_ROOT; stack--)
        numbers[stacks[stack].parent] += numbers[stack] + 1;
    numbers[STACK_ROOT] = 0;
    for (size_t stack = 1; stack < store->stacks.count; stack++) {
        uint32_t descendants = numbers[stack], *given = &numbers[stacks[stack].parent];
        numbers[stack] = *given + 1;
        *given += descendants + 1;
    }
    return numbers;
}

static struct sort_item *order_cells(const struct tree *tree)
{
    const struct store *store = tree->store;
    const struct key_list *keys = &tree->view->keys;
    size_t count = tree->selection->cells.count;
    /* For a short window on a long history, numbering would cost more than it saves. */
    SCOPED(free)
    uint32_t *numbers = count * 64 > store->stacks.count ? depth_first_numbers(store) : NULL;
    SCOPED_VALUE(map_deinit) struct map groups = {0};
    struct sort_item *items = xreallocarray(NULL, count, sizeof *items);
    for (size_t at = 0; at < count; at++) {
        const struct cell *cell = tree->selection->cells.items[at];
        uint64_t context = 0;
        for (size_t i = 0; i < keys->count; i++) {
            const struct sort_key_info *key = &sort_keys[keys->keys[i]];
            if (!(key->traits & KEY_OF_CODE))
                context = hash_pair(context, key->identify(&(struct sample_point){store, cell}));
        }
        union map_value *group = map_at(&groups, context);
        if (!group->number)
            group->number = groups.count;
        items[at] =
            (struct sort_item){group->number << 32 | (numbers ? numbers[cell->stack] : 0), cell};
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
        .by_frame = xcalloc(tree->store->frames.count, sizeof *sweep.by_frame),
        .by_location = xcalloc(tree->store->locations.count, sizeof *sweep.by_location),
    };
    note_new_nodes(&sweep);
    for (size_t at = 0; at < tree->selection->cells.count; at++) {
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
    free(sweep.by_frame);
    free(sweep.by_location);
}
