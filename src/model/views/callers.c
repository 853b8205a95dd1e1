#include "model/views/callers.h"

enum { LONGEST_OPEN_RUN = 8 };

void callers_deinit(struct callers *callers)
{
    VEC_FREE(&callers->callees);
    VEC_FREE(&callers->first);
}

static void link_callee(struct callers *callers, node_id node, uint32_t index)
{
    VEC_EXTEND(&callers->first, (size_t)node + 1);
    callers->callees.items[index].next = callers->first.items[node];
    callers->first.items[node] = index + 1;
}

void callers_offer(struct callers *callers, node_id node, struct callee callee)
{
    link_callee(callers, node, (uint32_t)VEC_PUSH(&callers->callees, callee));
}

static node_id step_out(struct tree *tree, node_id node, struct walk *code)
{
    const struct store *store = tree->store;
    uint64_t own_key = store->functions.items[code->function].key, key;
    bool inlined;
    for (;; tree_node(tree, node)->recursive = true) {
        inlined = walk_is_inlined(store, code);
        walk_next(store, code);
        key = code->stack ? store->functions.items[code->function].key : 0;
        if (!tree->folds_recursion || !code->stack || key != own_key)
            break;
    }
    uint64_t id = hash_pair(tree_node(tree, node)->id - 1, key);
    node_id known = tree_find(tree, id);
    if (known)
        return known;
    return tree_add(tree, node,
                    &(struct node){
                        .id = id,
                        .kind = code->stack ? ROW_CALLER : ROW_NO_CALLER,
                        .key_count = code->stack != STACK_ROOT,
                        .inlined = inlined,
                        .point = {store, NULL, *code},
                    });
}

void callers_grow(struct callers *callers, struct tree *tree, node_id node)
{
    for (uint32_t next = node < callers->first.count ? callers->first.items[node] : 0; next;) {
        uint32_t index = next - 1;
        struct callee *callee = &callers->callees.items[index];
        next = callee->next;
        node_id id = step_out(tree, node, &callee->code);
        struct node *caller = tree_node(tree, id);
        caller->samples += callee->samples;
        caller->total = caller->self += callee->period;
        if (callee->trend_point < TREND_POINTS)
            caller->trend[callee->trend_point] += (float)callee->period;
        caller->can_grow |= walk_has_caller(tree->store, &callee->code);
        link_callee(callers, id, index);
    }
}

bool callers_open_by_themselves(const struct tree *tree, const struct node *node, unsigned run)
{
    (void)node;
    return tree->view->query.fold_rule == FOLD_HOT && run > 0 && run < LONGEST_OPEN_RUN;
}
