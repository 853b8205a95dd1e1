#include "model/views/focus.h"

#include "model/subject.h"

enum { BATCH = 256 };

/* What lies on either side of the function on one stack. */
struct sides {
    node_id caller, callee; /* both NODE_ROOT where the function is not on it */
};

struct focus {
    struct tree *tree;
    node_id callers, middle, callees; /* the parents of the three parts, which have no rows */
    node_id itself, own_code;
    node_id *known_callees; /* by function */
    VEC(struct walk) steps;
    VEC(struct sides) sides; /* the first is empty */
};

static bool is_focus(const struct tree *tree, function_id function)
{
    return tree->store->functions.items[function].key == tree->view->query.function;
}

/* `code` is at no stack for a row that stands for no function. */
static node_id node_for(struct tree *tree, node_id part, enum row_kind kind, struct walk code)
{
    uint64_t key = code.stack ? tree->store->functions.items[code.function].key : 0;
    return tree_child(tree, part,
                      &(struct node){.id = hash_pair(tree->view->query.function + kind, key),
                                     .kind = kind,
                                     .key_count = code.stack != STACK_ROOT,
                                     .point = {tree->store, NULL, code}});
}

static node_id callee_for(struct focus *focus, struct walk code)
{
    node_id *known = &focus->known_callees[code.function];
    if (!*known)
        *known = node_for(focus->tree, focus->callees, ROW_CALLEE, code);
    return *known;
}

/* Follows a frame's steps from the outside in. */
static struct sides enter_frame(struct focus *focus, stack_id stack, struct sides sides)
{
    struct tree *tree = focus->tree;
    struct walk outer = walk_start(tree->store, stack, tree->view->query.inlines);
    for (; outer.stack == stack; walk_next(tree->store, &outer))
        VEC_PUSH(&focus->steps, outer);
    while (focus->steps.count) {
        struct walk code = focus->steps.items[--focus->steps.count];
        if (is_focus(tree, code.function)) {
            focus->itself = node_for(tree, focus->middle, ROW_KEYS, code);
            if (!sides.caller)
                sides.caller =
                    node_for(tree, focus->callers, outer.stack ? ROW_CALLER : ROW_NO_CALLER, outer);
            sides.callee = focus->own_code;
        } else if (sides.callee == focus->own_code) {
            sides.callee = callee_for(focus, code);
        }
        outer = code;
    }
    return sides;
}

/* For each stack, twice the index of its sides, plus one if it ends in the function. */
static uint32_t *find_sides(struct focus *focus)
{
    const struct store *store = focus->tree->store;
    const struct query *query = &focus->tree->view->query;
    SCOPED(free) bool *in_frame = xcalloc(store->frames.count, sizeof *in_frame);
    for (size_t id = 0; id < store->frames.count; id++)
        in_frame[id] =
            subject_is_in_frame(store, &store->frames.items[id], query->function, query->inlines);

    const struct stack *stacks = store->stacks.items;
    uint32_t *by_stack = xcalloc(store->stacks.count, sizeof *by_stack);
    VEC_PUSH(&focus->sides, {0});
    for (stack_id id = 1, last = (stack_id)store->stacks.count - 1; id <= last; id++) {
        __builtin_prefetch(&by_stack[walk_parent_ahead(stacks, id, last + 1UL)]);
        __builtin_prefetch(&in_frame[stacks[MIN(id + 32, last)].frame]);
        uint32_t above = by_stack[id] = by_stack[stacks[id].parent];
        if (!in_frame[stacks[id].frame] && above % 2 == 0)
            continue;
        struct sides sides = enter_frame(focus, id, focus->sides.items[above / 2]);
        by_stack[id] =
            2 * (uint32_t)VEC_PUSH(&focus->sides, sides) + (sides.callee == focus->own_code);
    }
    return by_stack;
}

/* In short loops, so that their loads do not wait for each other. */
static void sum_batch(struct focus *focus, const uint32_t *by_stack,
                      const struct cell *const *cells, size_t count, unsigned point)
{
    struct tree *tree = focus->tree;
    const struct cell *inside[BATCH];
    uint32_t indexes[BATCH];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        indexes[i] = by_stack[cells[i]->stack] / 2;
    for (size_t i = 0; i < count; i++) {
        inside[kept] = cells[i];
        indexes[kept] = indexes[i];
        kept += indexes[i] != 0;
    }
    struct sides sides[BATCH];
    for (size_t i = 0; i < kept; i++) {
        sides[i] = focus->sides.items[indexes[i]];
        __builtin_prefetch(&tree_node(tree, sides[i].caller)->self);
        __builtin_prefetch(&tree_node(tree, sides[i].callee)->self);
    }
    for (size_t i = 0; i < kept; i++) {
        node_id ids[] = {sides[i].caller, focus->itself, sides[i].callee};
        for (size_t part = 0; part < ARRAY_LENGTH(ids); part++) {
            struct node *node = tree_node(tree, ids[part]);
            node->samples += inside[i]->samples;
            node->total = node->self += inside[i]->period;
            node->trend[point] += (float)inside[i]->period;
        }
    }
}

static void sum_cells(struct focus *focus, const uint32_t *by_stack)
{
    const struct selection *selection = focus->tree->selection;
    size_t at = 0;
    VEC_FOR_EACH (run, &selection->runs) {
        unsigned point = tree_trend_point(focus->tree, run->slice);
        for (size_t count; (count = MIN(BATCH, run->cells_end - at)); at += count)
            sum_batch(focus, by_stack, &selection->cells.items[at], count, point);
    }
}

static void lay_out_part(struct tree *tree, node_id part)
{
    tree_node(tree, NODE_ROOT)->id = tree_node(tree, part)->id;
    tree_node(tree, NODE_ROOT)->first_child = tree_node(tree, part)->first_child;
    tree_lay_out(tree);
}

static void reverse_rows(struct view *view)
{
    for (size_t first = 0, end = view->rows.count; first + 1 < end; first++, end--) {
        struct row row = view->rows.items[first];
        view->rows.items[first] = view->rows.items[end - 1];
        view->rows.items[end - 1] = row;
    }
}

void focus_build(struct tree *tree)
{
    const struct store *store = tree->store;
    tree->view->keys = (struct key_list){{SORT_SYMBOL}, 1};
    SCOPED(free) node_id *known_callees = xcalloc(store->functions.count, sizeof *known_callees);
    struct focus focus = {tree, .known_callees = known_callees};
    focus.callers = tree_child(tree, NODE_ROOT, &(struct node){.id = 1});
    focus.middle = tree_child(tree, NODE_ROOT, &(struct node){.id = 2});
    focus.callees = tree_child(tree, NODE_ROOT, &(struct node){.id = 3});
    focus.own_code = node_for(tree, focus.callees, ROW_OWN_CODE, (struct walk){0});
    SCOPED(free) uint32_t *by_stack = find_sides(&focus);
    sum_cells(&focus, by_stack);
    VEC_FREE(&focus.steps);
    VEC_FREE(&focus.sides);

    /* The largest on either side stand next to the function. */
    lay_out_part(tree, focus.callers);
    if (tree->order != ORDER_NAME)
        reverse_rows(tree->view);
    lay_out_part(tree, focus.middle);
    lay_out_part(tree, focus.callees);
}
