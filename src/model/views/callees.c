/* With the cells in the depth-first order of their stacks, those under any stack are a range, and
 * running sums weigh it at once. A node holds the places that it calls, and shares them out among
 * its children only when it opens. */
#include "model/views/callees.h"

#include "base/sort.h"
#include "model/stack_order.h"
#include "model/views/leaves.h"

enum {
    POINT_BITS = 3,
    CELLS_A_MARK = 64, /* between the running sums of the trend */
    MOST_SKIPS = 32,   /* over stacks with no cells, before it is quicker to walk up from a cell */
    STACKS_TO_SEE = 2048,
};
_Static_assert(TREND_POINTS <= 1 << POINT_BITS, "a sort key must hold a point of the trend");

/* A stack, `inlined` steps out from its innermost function, and the cells of one thread name that
 * lie under it. */
struct place {
    uint32_t position, inlined;
    uint32_t first, end;
    uint32_t next; /* of the same node, plus one */
};

struct sums {
    uint64_t samples, period;
};

struct trend_mark {
    uint64_t periods[TREND_POINTS];
};

struct callees {
    struct tree *tree;
    const struct stack_order *order;
    unsigned position_bits;
    struct sort_item *cells;  /* each key is the thread name, the position and the trend's point */
    struct sums *before;      /* by cell, and one more */
    struct trend_mark *marks; /* NULL where trends are not shown */
    VEC(struct place) places;
    VEC(uint32_t) first_place; /* by node, plus one */
    VEC(struct place) pending;
};

static void callees_deinit(struct callees *callees)
{
    free(callees->cells);
    free(callees->before);
    free(callees->marks);
    VEC_FREE(&callees->places);
    VEC_FREE(&callees->first_place);
    VEC_FREE(&callees->pending);
}

static uint32_t position_of(const struct callees *callees, uint32_t cell)
{
    return (uint32_t)(callees->cells[cell].key >> POINT_BITS &
                      ((UINT64_C(1) << callees->position_bits) - 1));
}

static unsigned point_of(const struct callees *callees, size_t cell)
{
    return callees->cells[cell].key % (1 << POINT_BITS);
}

static void order_cells(struct callees *callees)
{
    struct tree *tree = callees->tree;
    const struct selection *selection = tree->selection;
    size_t count = selection->cells.count, at = 0;
    SCOPED(free) node_id *threads = leaves_of_cells(tree, selection, false);
    struct sort_item *cells = callees->cells = xreallocarray(NULL, count, sizeof *cells);
    VEC_FOR_EACH (run, &selection->runs) {
        unsigned point = tree_trend_point(tree, run->slice);
        for (; at < run->cells_end; at++) {
            const struct cell *cell = selection->cells.items[at];
            __builtin_prefetch(
                &callees->order->positions[selection->cells.items[MIN(at + 32, count - 1)]->stack]);
            uint64_t key = (uint64_t)threads[at] << callees->position_bits |
                           callees->order->positions[cell->stack];
            cells[at] = (struct sort_item){key << POINT_BITS | point, cell};
        }
    }
    sort_by_key(cells, count);

    struct sums sum = {0}, *before = callees->before = xreallocarray(NULL, count + 1, sizeof sum);
    for (at = 0; at < count; at++) {
        const struct cell *cell = cells[at].value;
        __builtin_prefetch(cells[MIN(at + 32, count - 1)].value);
        before[at] = sum;
        sum = (struct sums){sum.samples + cell->samples, sum.period + cell->period};
    }
    before[count] = sum;
}

static uint64_t period_of(const struct callees *callees, size_t first, size_t end)
{
    return callees->before[end].period - callees->before[first].period;
}

static void mark_trends(struct callees *callees)
{
    size_t count = callees->tree->selection->cells.count;
    callees->marks = xcalloc(count / CELLS_A_MARK + 1, sizeof *callees->marks);
    struct trend_mark mark = {0};
    for (size_t at = 0; at < count; at++) {
        mark.periods[point_of(callees, at)] += period_of(callees, at, at + 1);
        if ((at + 1) % CELLS_A_MARK == 0)
            callees->marks[(at + 1) / CELLS_A_MARK] = mark;
    }
}

static void add_weight(const struct callees *callees, struct node *node, size_t first, size_t end)
{
    node->samples += callees->before[end].samples - callees->before[first].samples;
    node->total += period_of(callees, first, end);
    while (callees->marks && first < end) {
        if (first % CELLS_A_MARK || end - first < CELLS_A_MARK) {
            node->trend[point_of(callees, first)] += (float)period_of(callees, first, first + 1);
            first++;
            continue;
        }
        const uint64_t *before = callees->marks[first / CELLS_A_MARK].periods;
        const uint64_t *after = callees->marks[end / CELLS_A_MARK].periods;
        for (size_t point = 0; point < TREND_POINTS; point++)
            node->trend[point] += (float)(after[point] - before[point]);
        first = end - end % CELLS_A_MARK;
    }
}

/* The first of the cells from `first` to `end` that lies at `position` or later. */
static uint32_t find_cell(const struct callees *callees, uint32_t first, uint32_t end,
                          uint32_t position)
{
    uint32_t step = 1;
    for (; step <= end - first && position_of(callees, first + step - 1) < position; step *= 2)
        first += step;
    for (end = first + MIN(step - 1, end - first); first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (position_of(callees, middle) < position)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static struct walk code_at(const struct callees *callees, struct place place)
{
    const struct tree *tree = callees->tree;
    struct walk code = walk_in_frame(tree->store, callees->order->stacks[place.position].frame,
                                     tree->view->query.inlines);
    while (place.inlined--)
        walk_next(tree->store, &code);
    return code;
}

/* The child of `parent` under which the cell lies. It is `child` or one after that. */
static uint32_t find_child(const struct callees *callees, uint32_t parent, uint32_t child,
                           uint32_t cell)
{
    const struct stack_order *order = callees->order;
    for (int skips = 0; skips < MOST_SKIPS; skips++, child = order->stacks[child].end)
        if (position_of(callees, cell) < order->stacks[child].end)
            return child;
    const struct stack *stacks = callees->tree->store->stacks.items;
    stack_id stack = ((const struct cell *)callees->cells[cell].value)->stack;
    while (order->positions[stacks[stack].parent] != parent)
        stack = stacks[stack].parent;
    return order->positions[stack];
}

/* Makes the places right under `place` pending, and returns the period that lands in it. */
static uint64_t step_in(struct callees *callees, struct place place)
{
    if (place.inlined) {
        place.inlined--;
        VEC_PUSH(&callees->pending, place);
        return 0;
    }
    const struct store *store = callees->tree->store;
    uint32_t own_end = find_cell(callees, place.first, place.end, place.position + 1);
    struct place inner = {place.position + 1, .end = own_end};
    for (; inner.end < place.end; inner.position = callees->order->stacks[inner.position].end) {
        inner = (struct place){find_child(callees, place.position, inner.position, inner.end),
                               .first = inner.end};
        inner.end =
            find_cell(callees, inner.first, place.end, callees->order->stacks[inner.position].end);
        if (callees->tree->view->query.inlines)
            for (struct walk code = code_at(callees, inner); walk_is_inlined(store, &code);
                 walk_next(store, &code))
                inner.inlined++;
        VEC_PUSH(&callees->pending, inner);
    }
    return period_of(callees, place.first, own_end);
}

/* Gives the node a place of its function, and each that this leads to by recursion. */
static void absorb(struct callees *callees, node_id id, struct place place)
{
    const struct function *functions = callees->tree->store->functions.items;
    struct node *node = tree_node(callees->tree, id);
    VEC_EXTEND(&callees->first_place, (size_t)id + 1);
    add_weight(callees, node, place.first, place.end);
    node->self += step_in(callees, place);
    while (callees->pending.count) {
        place = callees->pending.items[--callees->pending.count];
        if (node->kind == ROW_CALLEE && functions[code_at(callees, place).function].key ==
                                            functions[node->point.code.function].key) {
            node->recursive = true;
            node->self += step_in(callees, place);
        } else {
            place.next = callees->first_place.items[id];
            callees->first_place.items[id] = (uint32_t)VEC_PUSH(&callees->places, place) + 1;
            node->can_grow = true;
        }
    }
}

static uint64_t id_of_callee(const struct store *store, uint64_t caller, function_id function)
{
    return hash_pair(caller + 1, store->functions.items[function].key);
}

static void grow(struct tree *tree, node_id parent)
{
    struct callees *callees = tree->context;
    for (uint32_t next = callees->first_place.items[parent]; next;) {
        struct place place = callees->places.items[next - 1];
        next = place.next;
        struct walk code = code_at(callees, place);
        uint64_t id = id_of_callee(tree->store, tree_node(tree, parent)->id, code.function);
        node_id child = tree_find(tree, id);
        if (!child)
            child = tree_add(tree, parent,
                             &(struct node){.id = id,
                                            .kind = ROW_CALLEE,
                                            .key_count = 1,
                                            .inlined = walk_is_inlined(tree->store, &code),
                                            .point = {tree->store, NULL, code}});
        absorb(callees, child, place);
    }
    callees->first_place.items[parent] = 0;
}

static void add_threads(struct callees *callees)
{
    uint32_t count = (uint32_t)callees->tree->selection->cells.count;
    unsigned shift = callees->position_bits + POINT_BITS;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        uint64_t thread = callees->cells[first].key >> shift;
        while (end < count && callees->cells[end].key >> shift == thread)
            end++;
        absorb(callees, (node_id)thread, (struct place){.first = first, .end = end});
    }
}

typedef VEC(uint64_t) id_path;

/* Sets `path` to the ids of the nodes down to the query's function, if the cell has that. */
static bool find_path(struct tree *tree, const struct cell *cell, id_path *path)
{
    const struct store *store = tree->store;
    SCOPED(vec) VEC(function_id) steps = {0};
    size_t first = SIZE_MAX;
    for (struct walk code = walk_start(store, cell->stack, tree->view->query.inlines); code.stack;
         walk_next(store, &code)) {
        uint64_t key = store->functions.items[code.function].key;
        if (steps.count && store->functions.items[VEC_LAST(&steps)].key == key)
            continue;
        if (key == tree->view->query.function)
            first = steps.count;
        VEC_PUSH(&steps, code.function);
    }
    if (first == SIZE_MAX)
        return false;
    path->count = 0;
    node_id thread = leaf_of_point(tree, &(struct sample_point){store, cell}, false);
    VEC_PUSH(path, tree_node(tree, thread)->id);
    while (steps.count > first)
        VEC_PUSH(path, id_of_callee(store, VEC_LAST(path), steps.items[--steps.count]));
    return true;
}

/* A sample of the cells is enough to choose the function's largest node. */
static void reveal_function(struct tree *tree)
{
    const struct selection *selection = tree->selection;
    SCOPED_VALUE(map_deinit) struct map votes = {0};
    SCOPED(vec) id_path path = {0};
    const struct cell *best = NULL;
    uint64_t most = 0;
    for (size_t at = 0; at < selection->cells.count;
         at += 1 + selection->cells.count / STACKS_TO_SEE) {
        const struct cell *cell = selection->cells.items[at];
        if (!find_path(tree, cell, &path))
            continue;
        uint64_t period = map_at(&votes, VEC_LAST(&path))->number += cell->period;
        best = period >= most ? cell : best;
        most = MAX(most, period);
    }
    if (best && find_path(tree, best, &path))
        VEC_FOR_EACH (id, &path)
            map_at(&tree->revealed, *id);
}

void callees_build(struct tree *tree)
{
    const struct query *query = &tree->view->query;
    SCOPED_VALUE(callees_deinit) struct callees callees = {tree, stack_order_of(tree->store)};
    callees.position_bits = 64 - (unsigned)__builtin_clzll(callees.order->count);
    order_cells(&callees);
    if (query->view == VIEW_CALLS)
        mark_trends(&callees);
    add_threads(&callees);
    if (query->view == VIEW_CALLS && query->fold_rule == FOLD_HOT && query->function)
        reveal_function(tree);
    tree->grow = grow;
    tree->context = &callees;
    tree->totals_add_up = true;
    tree_lay_out(tree);
    tree->context = NULL;
}
