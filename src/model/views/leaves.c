/* With a million cells, waiting for memory is most of the work. So the cells go by in batches,
 * through short loops whose loads do not depend on each other. */
#include "model/views/leaves.h"

enum { BATCH = 512, MOST_DENSE_SLOTS = 1 << 21 };

node_id leaf_of_point(struct tree *tree, const struct sample_point *point, bool nested)
{
    const struct key_list *keys = &tree->view->keys;
    uint64_t ids[SORT_KEY_COUNT], id = nested;
    for (size_t i = 0; i < keys->count; i++)
        id = ids[i] = hash_pair(id + keys->keys[i], sort_keys[keys->keys[i]].identify(point));
    if (!nested)
        return tree_child(
            tree, NODE_ROOT,
            &(struct node){.id = id, .key_count = (uint8_t)keys->count, .point = *point});
    size_t known = keys->count;
    node_id node = NODE_ROOT;
    while (known && !(node = tree_find(tree, ids[known - 1])))
        known--;
    for (; known < keys->count; known++)
        node = tree_add(
            tree, node,
            &(struct node){
                .id = ids[known], .first_key = (uint8_t)known, .key_count = 1, .point = *point});
    return node;
}

void groups_init(struct groups *groups, const struct tree *tree)
{
    *groups = (struct groups){tree, xcalloc(1, sizeof *groups->memo)};
}

void groups_deinit(struct groups *groups)
{
    free(groups->memo);
    map_deinit(&groups->numbers);
}

uint32_t groups_look_up(struct groups *groups, const struct cell *cell)
{
    const struct key_list *keys = &groups->tree->view->keys;
    uint64_t context = 0;
    for (size_t i = 0; i < keys->count; i++) {
        const struct sort_key_info *key = &sort_keys[keys->keys[i]];
        if (!(key->traits & KEY_OF_CODE))
            context = hash_pair(context,
                                key->identify(&(struct sample_point){groups->tree->store, cell}));
    }
    union map_value *number = map_at(&groups->numbers, context);
    if (!number->number)
        number->number = groups->numbers.count;
    return (uint32_t)number->number - 1;
}

/* Cells of one group and one code have one leaf, and share a slot. A code is a function or, for
 * keys that need lines, a frame. */
struct slot {
    uint32_t cell; /* the index of one, plus one; later the leaf */
    uint32_t code; /* twice the code, plus one if a cell has a caller */
};

struct finder {
    struct tree *tree;
    const struct selection *selection;
    struct groups groups;
    uint32_t *codes; /* by frame: twice the code, plus one if it is inlined; or NULL */
    size_t code_count;
    bool codes_are_frames;
    VEC(struct slot) slots; /* first a row of all codes for each of the first groups */
    size_t dense_groups;
    struct map sparse; /* the slots of the other groups, plus one */
};

static void number_codes(struct finder *finder)
{
    const struct store *store = finder->tree->store;
    const struct view *view = finder->tree->view;
    unsigned traits = key_list_traits(&view->keys);
    finder->code_count = 1;
    if (!(traits & KEY_OF_CODE))
        return;
    finder->codes_are_frames = traits & KEY_NEEDS_LINES;
    finder->code_count = finder->codes_are_frames ? store->frames.count : store->functions.count;
    finder->codes = xreallocarray(NULL, store->frames.count, sizeof *finder->codes);
    for (frame_id frame = 0; frame < store->frames.count; frame++) {
        struct walk code = walk_in_frame(store, frame, view->query.inlines);
        finder->codes[frame] =
            2 * (finder->codes_are_frames ? frame : code.function) + walk_is_inlined(store, &code);
    }
}

static uint32_t slot_for(struct finder *finder, size_t group, uint32_t code)
{
    /* A row must not be much longer than the cells could fill. */
    size_t room = MIN(MOST_DENSE_SLOTS, 4 * finder->selection->cells.count);
    if (group == finder->dense_groups && (group + 1) * finder->code_count <= room) {
        finder->dense_groups++;
        VEC_EXTEND(&finder->slots, finder->dense_groups * finder->code_count);
    }
    if (group < finder->dense_groups)
        return (uint32_t)(group * finder->code_count + code);
    union map_value *slot = map_at(&finder->sparse, (uint64_t)group * finder->code_count + code);
    if (!slot->number)
        slot->number = VEC_PUSH(&finder->slots, {0}) + 1;
    return (uint32_t)slot->number - 1;
}

static void fill_slots(struct finder *finder, size_t first, size_t count, uint32_t *slots)
{
    const struct stack *stacks = finder->tree->store->stacks.items;
    const struct cell *const *cells = &finder->selection->cells.items[first];
    uint32_t codes[BATCH] = {0};
    for (size_t i = 0; finder->codes && i < count; i++) {
        struct stack stack = stacks[cells[i]->stack];
        codes[i] = finder->codes[stack.frame] | (stack.parent != STACK_ROOT);
    }
    for (size_t i = 0; i < count; i++)
        slots[i] = slot_for(finder, groups_number(&finder->groups, cells[i]), codes[i] / 2);
    for (size_t i = 0; i < count; i++) {
        struct slot *slot = &VEC_AT(&finder->slots, slots[i]);
        *slot = (struct slot){(uint32_t)(first + i + 1), slot->code | codes[i]};
    }
}

/* In the order of the codes, so that this and all later work reads the store's tables in order. */
static void add_leaves(struct finder *finder, bool nested)
{
    enum { AHEAD = 16 };
    struct tree *tree = finder->tree;
    const struct cell *const *cells = finder->selection->cells.items;
    bool has_callers = key_list_has(&tree->view->keys, SORT_SYMBOL);
    struct slot *slots = finder->slots.items;
    size_t count = finder->slots.count, used = 0;
    for (size_t at = 0; at < count; at++)
        used += slots[at].cell != 0;
    tree_reserve(tree, used);
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(&cells[slots[MIN(at + (size_t)2 * AHEAD, count - 1)].cell]);
        __builtin_prefetch(cells[MAX(slots[MIN(at + AHEAD, count - 1)].cell, 1) - 1]);
        if (!slots[at].cell)
            continue;
        struct sample_point point = {
            tree->store, cells[slots[at].cell - 1], {.function = slots[at].code / 2}};
        if (finder->codes_are_frames)
            point.code = walk_in_frame(tree->store, slots[at].code / 2, tree->view->query.inlines);
        slots[at].cell = leaf_of_point(tree, &point, nested);
        tree_node(tree, slots[at].cell)->can_grow |= has_callers && slots[at].code % 2;
    }
}

/* A process is named after its first thread, where that was sampled, and by its last name. */
static void prefer_leaders(struct tree *tree, const struct selection *selection,
                           const node_id *leaves)
{
    for (size_t at = 0; at < selection->cells.count; at++) {
        const struct cell *cell = selection->cells.items[at];
        const struct task *task = &tree->store->tasks.items[cell->task];
        for (node_id id = leaves[at]; id && task->pid == task->tid;
             id = tree_node(tree, id)->parent)
            tree_node(tree, id)->point.cell = cell;
    }
}

node_id *leaves_of_cells(struct tree *tree, const struct selection *selection, bool nested)
{
    const struct key_list *keys = &tree->view->keys;
    struct finder finder = {tree, selection};
    groups_init(&finder.groups, tree);
    number_codes(&finder);
    size_t count = selection->cells.count;
    node_id *leaves = xreallocarray(NULL, count, sizeof *leaves);
    for (size_t at = 0; at < count; at += BATCH)
        fill_slots(&finder, at, MIN(BATCH, count - at), &leaves[at]);
    add_leaves(&finder, nested);
    for (size_t at = 0; at < count; at++)
        leaves[at] = finder.slots.items[leaves[at]].cell;
    if (key_list_has(keys, SORT_PID) || key_list_has(keys, SORT_TID))
        prefer_leaders(tree, selection, leaves);
    groups_deinit(&finder.groups);
    free(finder.codes);
    VEC_FREE(&finder.slots);
    map_deinit(&finder.sparse);
    return leaves;
}
