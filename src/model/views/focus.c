#include "model/views/focus.h"

#include "model/subject.h"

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

static void sum_cells(struct focus *focus, const struct sides *sides)
{
    struct tree *tree = focus->tree;
    size_t at = 0;
    VEC_FOR_EACH (run, &tree->selection->runs) {
        unsigned point = tree_trend_point(tree, run->slice);
        for (; at < run->cells_end; at++) {
            const struct cell *const *cells = tree->selection->cells.items, *cell = cells[at];
            __builtin_prefetch(&sides[cells[MIN(at + 16, run->cells_end - 1)]->stack]);
            node_id ids[] = {sides[cell->stack].caller, focus->itself, sides[cell->stack].callee};
            for (size_t i = 0; ids[0] && i < ARRAY_LENGTH(ids); i++) {
                struct node *node = tree_node(tree, ids[i]);
                node->samples += cell->samples;
                node->total = node->self += cell->period;
                node->trend[point] += (float)cell->period;
            }
        }
    }
}

static void lay_out_part(struct tree *tree, node_id part)
{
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
    SCOPED(free) bool *in_frame = xcalloc(store->frames.count, sizeof *in_frame);
    SCOPED(free) node_id *known_callees = xcalloc(store->functions.count, sizeof *known_callees);
    struct focus focus = {tree, .known_callees = known_callees};
    focus.callers = tree_child(tree, NODE_ROOT, &(struct node){.id = 1});
    focus.middle = tree_child(tree, NODE_ROOT, &(struct node){.id = 2});
    focus.callees = tree_child(tree, NODE_ROOT, &(struct node){.id = 3});
    focus.own_code = node_for(tree, focus.callees, ROW_OWN_CODE, (struct walk){0});
    for (size_t id = 0; id < store->frames.count; id++)
        in_frame[id] = subject_is_in_frame(store, &store->frames.items[id],
                                           tree->view->query.function, tree->view->query.inlines);

    SCOPED(free) struct sides *sides = xcalloc(store->stacks.count, sizeof *sides);
    for (stack_id id = 1, last = (stack_id)store->stacks.count - 1; id <= last; id++) {
        struct stack stack = store->stacks.items[id];
        __builtin_prefetch(&sides[walk_parent_ahead(store->stacks.items, id, store->stacks.count)]);
        __builtin_prefetch(&in_frame[store->stacks.items[MIN(id + 32, last)].frame]);
        sides[id] = sides[stack.parent];
        if (in_frame[stack.frame] || sides[id].callee == focus.own_code)
            sides[id] = enter_frame(&focus, id, sides[id]);
    }
    VEC_FREE(&focus.steps);
    sum_cells(&focus, sides);

    /* The largest on either side stand next to the function. */
    lay_out_part(tree, focus.callers);
    if (tree->order != ORDER_NAME)
        reverse_rows(tree->view);
    lay_out_part(tree, focus.middle);
    lay_out_part(tree, focus.callees);
}
