/* One sweep over the stack table gives each stack its total under each thread name. A node of the
 * view then holds a list of the places that it calls, and shares them out only when it opens. */
#include "model/views/callees.h"

#include "model/views/levels.h"

/* A stack under one thread name. The first to use a stack has the branch with that stack's id; the
 * others' come after those. 0 means none. */
struct branch {
    uint64_t total;
    node_id thread;
    node_id holder; /* the deepest node that its samples are known to pass through */
    uint32_t first_child, next_sibling;
};

struct extra_branch {
    stack_id stack;
    uint32_t next; /* of the same stack */
};

/* One step of a branch: `inlined` steps out from its innermost function. */
struct place {
    uint32_t branch, inlined;
    uint32_t next; /* of the same node, plus one */
};

struct callees {
    struct tree *tree;
    VEC(struct branch) branches;
    VEC(struct extra_branch) extras;
    struct map extra_of;     /* by thread and stack */
    struct map first_extras; /* by stack */
    uint8_t *has_extras;     /* by stack */
    uint32_t *branch_of;     /* by selected cell */
    VEC(struct place) places;
    VEC(uint32_t) first_place; /* by node, plus one */
    VEC(struct place) pending;
};

static void callees_deinit(struct callees *callees)
{
    VEC_FREE(&callees->branches);
    VEC_FREE(&callees->extras);
    map_deinit(&callees->extra_of);
    map_deinit(&callees->first_extras);
    free(callees->has_extras);
    free(callees->branch_of);
    VEC_FREE(&callees->places);
    VEC_FREE(&callees->first_place);
    VEC_FREE(&callees->pending);
}

static struct extra_branch *extra_at(const struct callees *callees, uint32_t branch)
{
    return &callees->extras.items[branch - callees->tree->store->stacks.count];
}

static stack_id stack_of(const struct callees *callees, uint32_t branch)
{
    return branch < callees->tree->store->stacks.count ? branch : extra_at(callees, branch)->stack;
}

static uint32_t branch_for(struct callees *callees, node_id thread, stack_id stack)
{
    struct branch *own = &callees->branches.items[stack];
    if (!own->thread)
        own->thread = thread;
    if (own->thread == thread)
        return stack;
    union map_value *known = map_at(&callees->extra_of, (uint64_t)thread << 32 | stack);
    if (!known->number) {
        known->number = VEC_PUSH(&callees->branches, {.thread = thread});
        union map_value *first = map_at(&callees->first_extras, stack);
        VEC_PUSH(&callees->extras, {stack, (uint32_t)first->number});
        first->number = known->number;
        callees->has_extras[stack] = true;
    }
    return (uint32_t)known->number;
}

/* The next branch of the same stack. The one with the stack's own id comes first. */
static uint32_t next_of_stack(const struct callees *callees, stack_id stack, uint32_t branch)
{
    if (!callees->has_extras[stack])
        return 0;
    return branch == stack ? (uint32_t)map_find(&callees->first_extras, stack)->number
                           : extra_at(callees, branch)->next;
}

static struct walk code_at(const struct callees *callees, struct place place)
{
    const struct tree *tree = callees->tree;
    struct walk code =
        walk_start(tree->store, stack_of(callees, place.branch), tree->view->query.inlines);
    while (place.inlined--)
        walk_next(tree->store, &code);
    return code;
}

static struct place outermost_place(const struct callees *callees, uint32_t branch)
{
    const struct store *store = callees->tree->store;
    struct place place = {branch};
    if (callees->tree->view->query.inlines)
        for (struct walk code = code_at(callees, place); walk_is_inlined(store, &code);
             walk_next(store, &code))
            place.inlined++;
    return place;
}

static void add_call(struct callees *callees, node_id node, struct place place)
{
    VEC_EXTEND(&callees->first_place, (size_t)node + 1);
    place.next = callees->first_place.items[node];
    callees->first_place.items[node] = (uint32_t)VEC_PUSH(&callees->places, place) + 1;
    tree_node(callees->tree, node)->can_grow = true;
}

static void sum_cells(struct callees *callees)
{
    struct tree *tree = callees->tree;
    SCOPED(free) node_id *thread_of = xcalloc(tree->store->tasks.count, sizeof *thread_of);
    for (size_t at = 0; at < tree->selection->cells.count; at++) {
        const struct cell *cell = tree->selection->cells.items[at];
        node_id *thread = &thread_of[cell->task];
        if (!*thread)
            *thread = levels_leaf(tree, &(struct sample_point){tree->store, cell}, false);
        tree_node(tree, *thread)->total += cell->period;
        uint32_t branch = callees->branch_of[at] = branch_for(callees, *thread, cell->stack);
        callees->branches.items[branch].total += cell->period;
    }
}

static void sum_branches(struct callees *callees)
{
    const struct store *store = callees->tree->store;
    for (stack_id stack = (stack_id)store->stacks.count - 1; stack > STACK_ROOT; stack--) {
        if (!callees->branches.items[stack].thread)
            continue;
        stack_id outer = store->stacks.items[stack].parent;
        for (uint32_t id = stack; id; id = next_of_stack(callees, stack, id)) {
            node_id thread = callees->branches.items[id].thread;
            if (outer == STACK_ROOT) {
                callees->branches.items[id].holder = thread;
                add_call(callees, thread, outermost_place(callees, id));
                continue;
            }
            uint32_t parent_id = branch_for(callees, thread, outer);
            struct branch *parent = &callees->branches.items[parent_id];
            parent->total += callees->branches.items[id].total;
            callees->branches.items[id].next_sibling = parent->first_child;
            parent->first_child = id;
        }
    }
}

/* Gives the node a place of its function, and each that this leads to by recursion. */
static void absorb(struct callees *callees, node_id id, struct place first, uint64_t key)
{
    struct node *node = tree_node(callees->tree, id);
    struct branch *branches = callees->branches.items;
    node->total += branches[first.branch].total;
    node->self += branches[first.branch].total;
    VEC_PUSH(&callees->pending, first);
    for (size_t taken = 0; callees->pending.count; taken++) {
        struct place place = callees->pending.items[--callees->pending.count];
        struct branch *branch = &branches[place.branch];
        branch->holder = id;
        if (taken &&
            callees->tree->store->functions.items[code_at(callees, place).function].key != key) {
            node->self -= branch->total;
            add_call(callees, id, place);
            continue;
        }
        node->recursive |= taken > 0;
        if (place.inlined)
            VEC_PUSH(&callees->pending, {place.branch, place.inlined - 1});
        else
            for (uint32_t child = branch->first_child; child; child = branches[child].next_sibling)
                VEC_PUSH(&callees->pending, outermost_place(callees, child));
    }
}

static void grow(struct tree *tree, node_id parent)
{
    struct callees *callees = tree->context;
    for (uint32_t next = callees->first_place.items[parent]; next;) {
        struct place place = callees->places.items[next - 1];
        next = place.next;
        struct walk code = code_at(callees, place);
        uint64_t key = tree->store->functions.items[code.function].key;
        uint64_t id = hash_pair(tree_node(tree, parent)->id + 1, key);
        node_id child = tree_find(tree, id);
        if (!child)
            child = tree_child(tree, parent,
                               &(struct node){.id = id,
                                              .kind = ROW_CALLEE,
                                              .key_count = 1,
                                              .inlined = walk_is_inlined(tree->store, &code),
                                              .point = {tree->store, NULL, code}});
        absorb(callees, child, place, key);
    }
    callees->first_place.items[parent] = 0;
}

/* Samples and trends would make the branches several times larger, so they are counted last, and
 * only for the nodes that came to be. */
static void count_samples(struct callees *callees)
{
    struct tree *tree = callees->tree;
    struct branch *branches = callees->branches.items;
    for (stack_id stack = 1; stack < tree->store->stacks.count; stack++) {
        if (!branches[stack].thread)
            continue;
        for (uint32_t id = stack; id; id = next_of_stack(callees, stack, id))
            if (!branches[id].holder)
                branches[id].holder = branches[branch_for(callees, branches[id].thread,
                                                          tree->store->stacks.items[stack].parent)]
                                          .holder;
    }
    size_t at = 0;
    VEC_FOR_EACH (run, &tree->selection->runs) {
        unsigned point = tree_trend_point(tree, run->slice);
        for (; at < run->cells_end; at++) {
            const struct cell *cell = tree->selection->cells.items[at];
            struct node *node = tree_node(tree, branches[callees->branch_of[at]].holder);
            node->samples += cell->samples;
            node->trend[point] += (float)cell->period;
        }
    }
    for (node_id id = (node_id)tree->nodes.count - 1; id > NODE_ROOT; id--) {
        const struct node *node = tree_node(tree, id);
        struct node *parent = tree_node(tree, node->parent);
        parent->samples += node->samples;
        for (unsigned point = 0; point < TREND_POINTS; point++)
            parent->trend[point] += node->trend[point];
    }
}

void callees_build(struct tree *tree)
{
    size_t stack_count = tree->store->stacks.count;
    SCOPED_VALUE(callees_deinit)
    struct callees callees = {
        tree,
        /* The spare room is not touched, and so costs nothing, unless branches come to fill it. */
        .branches = {xcalloc(2 * stack_count, sizeof(struct branch)), stack_count, 2 * stack_count},
        .has_extras = xcalloc(stack_count, 1),
        .branch_of = xreallocarray(NULL, tree->selection->cells.count, sizeof(uint32_t)),
    };
    sum_cells(&callees);
    sum_branches(&callees);
    tree->grow = grow;
    tree->context = &callees;
    tree->totals_add_up = true;
    tree_lay_out(tree);
    count_samples(&callees);
    tree->view->rows.count = 0;
    tree_lay_out(tree);
    tree->context = NULL;
}
