#include "model/views/focus.h"

/* What lies on either side of the function on one stack. */
struct sides {
    node_id caller, callee; /* both NODE_ROOT where the function is not on it */
};

struct focus {
    struct tree *tree;
    node_id callers, middle, callees; /* the parents of the three parts, which have no rows */
    node_id itself, own_code;
    bool *in_frame; /* whether the function is among a frame's steps */
    VEC(struct walk) steps;
};

static bool is_focus(const struct tree *tree, function_id function)
{
    return tree->store->functions.items[function].key == tree->view->query.function;
}

static void mark_frames(struct focus *focus)
{
    const struct tree *tree = focus->tree;
    const struct store *store = tree->store;
    for (size_t id = 0; id < store->frames.count; id++) {
        const struct frame *frame = &store->frames.items[id];
        location_id location = tree->view->query.inlines ? frame->location : LOCATION_NONE;
        focus->in_frame[id] = !location && is_focus(tree, frame->function);
        for (; location; location = store->locations.items[location].outer)
            focus->in_frame[id] |= is_focus(tree, store->locations.items[location].function);
    }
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
            sides.callee = node_for(tree, focus->callees, ROW_CALLEE, code);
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
            const struct cell *cell = tree->selection->cells.items[at];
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

/* Leaves out the calls that only other samples made. */
static void lay_out_part(struct tree *tree, node_id part)
{
    node_id *link = &tree_node(tree, NODE_ROOT)->first_child;
    for (node_id id = tree_node(tree, part)->first_child; id;
         id = tree_node(tree, id)->next_sibling) {
        if (tree_node(tree, id)->samples || tree_node(tree, id)->self) {
            *link = id;
            link = &tree_node(tree, id)->next_sibling;
        }
    }
    *link = NODE_ROOT;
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
    struct focus focus = {tree, .in_frame = in_frame};
    focus.callers = tree_child(tree, NODE_ROOT, &(struct node){.id = 1});
    focus.middle = tree_child(tree, NODE_ROOT, &(struct node){.id = 2});
    focus.callees = tree_child(tree, NODE_ROOT, &(struct node){.id = 3});
    focus.own_code = node_for(tree, focus.callees, ROW_OWN_CODE, (struct walk){0});
    mark_frames(&focus);

    SCOPED(free) struct sides *sides = xcalloc(store->stacks.count, sizeof *sides);
    for (stack_id id = 1; id < store->stacks.count; id++) {
        struct stack stack = store->stacks.items[id];
        struct sides outer = sides[stack.parent];
        if (in_frame[stack.frame] || outer.callee == focus.own_code)
            sides[id] = enter_frame(&focus, id, outer);
        else if (outer.caller)
            sides[id] = outer;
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
